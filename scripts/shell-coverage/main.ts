// Usage: npx tsx scripts/shell-coverage/main.ts [--list] <corpus.jsonl>...
// Reports how many commands plan mode allows with no rules. `--list` also prints each one that it does not, and why.
import { parseArgs } from 'node:util';
import { type Decision, definePolicy } from '../../src/policy/index.js';
import { CORPUS_ROOT, readCorpus } from './corpus.js';

const { values, positionals } = parseArgs({ options: { list: { type: 'boolean' } }, allowPositionals: true });
if (positionals.length === 0) {
  console.error('Give one or more corpus files, each with a JSON object such as {"command": "ls"} on every line.');
  process.exit(2);
}

/** The weightiest reason why a command was not allowed. */
function obstacle({ effects }: Decision): string {
  const paths = effects.filter((effect) => 'path' in effect);
  if (paths.some((effect) => effect.kind === 'write')) return 'writes';
  if (effects.some((effect) => effect.kind === 'net')) return 'uses the network';
  if (paths.some(({ path }) => path?.startsWith('/'))) return 'reads outside the root';
  const doubted = effects.find((effect) => effect.kind === 'run' && effect.status !== 'understood');
  if (doubted?.kind === 'run') return `not understood: ${doubted.why}`;
  return paths.some(({ path }) => path === null) ? 'reads a path that cannot be told' : 'reads a secret';
}

const policy = definePolicy({ root: CORPUS_ROOT, home: '/home/user' });
for (const file of positionals) {
  const groups = new Map<string, Map<string, number>>();
  for (const { command, label = 'unlabelled', outside } of readCorpus(file)) {
    const decision = policy.decide({ kind: 'shell', command }, { mode: 'plan' });
    const outcome = decision.verdict === 'allow' ? 'allowed' : obstacle(decision);
    if (values.list && outcome !== 'allowed') console.log(`${label}\t${outcome}\t${JSON.stringify(command)}`);
    const name = outside ? `${label}, outside the root` : label;
    const counts = groups.get(name) ?? new Map<string, number>();
    const kind = outcome.replace(/:.*/s, '');
    groups.set(name, counts.set(kind, (counts.get(kind) ?? 0) + 1));
  }
  console.log(`\n${file}`);
  for (const [name, counts] of groups) {
    const total = [...counts.values()].reduce((sum, count) => sum + count);
    console.log(`  ${name}: ${total}`);
    for (const [kind, count] of [...counts].sort((a, b) => b[1] - a[1]))
      console.log(`    ${kind}: ${count} (${((100 * count) / total).toFixed(1)}%)`);
  }
}
