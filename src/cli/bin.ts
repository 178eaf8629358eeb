#!/usr/bin/env node
import { join } from 'node:path';
import { runBundle } from './run-bundle.js';

/** The build defines this as the file names of the bundles of main.ts and hook-main.ts. */
declare const BUNDLES: { readonly main: string; readonly hook: string };

// Claude Code runs a call whose hook exits with anything but 2, so that is the code until a command gives its own.
process.exitCode = 2;
process.on('uncaughtException', (error) => {
  // Only the message: what else was thrown may hold a secret.
  process.stderr.write(`countersign: ${error instanceof Error ? error.message : 'it failed.'}\n`);
  process.exit(2);
});

runBundle(join(import.meta.dirname, process.argv[2] === 'hook' ? BUNDLES.hook : BUNDLES.main));
