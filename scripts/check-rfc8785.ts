// Usage: tsx scripts/check-rfc8785.ts <folder>, for the `testdata` folder of cyberphone/json-canonicalization.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { canonicalJson } from 'countersign';

const folder = process.argv[2];
if (folder === undefined) throw new Error('Give the folder that holds input/ and output/.');
const read = (side: string, name: string): string => readFileSync(join(folder, side, name), 'utf8');
const names = readdirSync(join(folder, 'input'));
const wrong = names.filter((name) => canonicalJson(JSON.parse(read('input', name))) !== read('output', name));
for (const name of wrong) console.error(`${name} differs`);
console.log(`${names.length - wrong.length} passed, ${wrong.length} failed`);
process.exitCode = wrong.length > 0 ? 1 : 0;
