import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { showInvisible } from 'countersign';
import { replay } from './replay.js';
import { tellStory } from './story.js';

const USAGE = `Usage: npm start                                        a short story on a sample project
       npm start -- <dir> <calls.jsonl> [--mode work]   your own calls, on a real folder

Each line of the file is an action, or {"kind": "mode", "mode": …, "reason": …}, or {"kind": "revert"}.
See examples/quickstart/calls.jsonl.`;

try {
  const options = { mode: { type: 'string', default: 'work' }, help: { type: 'boolean', short: 'h' } } as const;
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  // npm runs scripts in the package's folder, and INIT_CWD is where the user typed the command.
  const [root, file, ...rest] = positionals.map((path) => resolve(process.env.INIT_CWD ?? '.', path));
  if (values.help) console.log(USAGE);
  else if (root === undefined) await tellStory();
  else if (file === undefined || rest.length > 0) throw new Error(USAGE);
  else await replay(root, file, values.mode);
} catch (error) {
  console.error(showInvisible((error as Error).message));
  process.exitCode = 2;
}
