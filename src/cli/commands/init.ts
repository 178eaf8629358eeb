import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { type ClaudeImport, importClaudeSettings } from '../../policy/file/claude.js';
import { coveringPathPattern } from '../../policy/file/literal.js';
import { readTextFile } from '../../policy/file/load.node.js';
import type { Rule } from '../../policy/rule.js';
import { counted, type Io, print, printJson, readArguments, UsageError } from '../command.js';
import { policyFileIn, projectAround } from '../policy-options.js';

export const help = `Usage: countersign init [options]

Writes countersign.json in this folder. It never replaces a policy file.

  --from-claude <file>  Take the rules from the permissions of a Claude Code settings file
  --json                Print { file, rules, skipped }

Exit codes: 0 written, 2 error.`;

const FILE = 'countersign.json';

/** Only rules that tighten, so the file means the same whether a host trusts it or not. */
const STARTER: readonly Rule[] = [
  { verdict: 'ask', run: 'git push *' },
  { verdict: 'deny', run: 'sudo *', reason: 'Ask the user to run it.' },
];

/** Where the settings' paths with one leading slash start. */
function baseOf(file: string): string {
  const folder = dirname(file);
  if (folder === join(homedir(), '.claude')) return '~/.claude';
  return basename(folder) === '.claude' ? '.' : coveringPathPattern(folder.replaceAll('\\', '/'));
}

function render(rules: readonly Rule[]): string {
  const lines = rules.map((rule) => `    ${JSON.stringify(rule, null, 1).replace(/\n */g, ' ')}`);
  const schema = './node_modules/countersign/schema/policy.schema.json';
  return `{\n  "$schema": "${schema}",\n  "rules": [\n${lines.join(',\n')}\n  ]\n}\n`;
}

export function run(args: readonly string[], io: Io): number {
  const { values } = readArguments(args, { 'from-claude': { type: 'string' } }, 0);
  const existing = policyFileIn(io.cwd());
  if (existing) throw new UsageError(`${basename(existing)} already exists. Edit it, or move it away first.`);
  const name = values['from-claude'];
  let imported: ClaudeImport = { rules: STARTER, skipped: [] };
  if (name !== undefined) {
    const source = resolve(io.cwd(), name);
    imported = importClaudeSettings(readTextFile(source, name), {
      name,
      base: dirname(source) === io.cwd() ? '.' : baseOf(source),
    });
  }
  const outer = projectAround(io.cwd());
  writeFileSync(join(io.cwd(), FILE), render(imported.rules), { flag: 'wx' });
  if (outer) print(io.stderr, `In this folder, the new file takes the place of ${policyFileIn(outer)}.`);
  if (values.json) printJson(io.stdout, { file: FILE, ...imported });
  else {
    const done = `Wrote ${FILE} with ${counted(imported.rules.length, 'rule')}. Try: countersign check 'git push'`;
    print(io.stdout, ...imported.skipped, done);
  }
  return 0;
}
