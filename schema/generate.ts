// Writes policy.schema.json again: npx tsx schema/generate.ts && npx biome format --write schema
import { writeFileSync } from 'node:fs';
import { policyJsonSchema } from '../src/policy/file/json-schema.js';

writeFileSync(new URL('policy.schema.json', import.meta.url), `${JSON.stringify(policyJsonSchema(), null, 2)}\n`);
