#!/usr/bin/env node
// Runs the TypeScript sources from any folder. A packaged host would ship them built.
import { fileURLToPath } from 'node:url';
import { register } from 'tsx/esm/api';

register({ tsconfig: fileURLToPath(new URL('../../tsconfig.json', import.meta.url)) });
await import(process.argv[2] === 'scripted-agent' ? './scripted-agent.ts' : './client/cli.ts');
