import type { Redactor } from 'countersign';
import { type AgentProcess, createCommandRunner, type RunAddress, spawnWithAddress } from 'countersign/node';
import type { Mode } from './vocabulary.js';

/** An agent's CLI. */
export interface Agent {
  readonly kind: 'claude' | 'codex' | 'opencode';
  readonly argv: readonly string[];
}

/** Enough for a CLI to find its own login, and nothing that loads code, such as `NODE_OPTIONS`. */
const INHERITED = ['PATH', 'HOME', 'USER', 'LANG', 'TMPDIR'];
const environment = (): Record<string, string | undefined> =>
  Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));

/** `-q` must come first for curl to skip `.curlrc`. Any failure becomes exit code 2, which blocks the tool. */
function hookCommand(config: string): string {
  const quoted = `'${config.replaceAll("'", `'\\''`)}'`;
  return `curl -q -sS --fail --noproxy '*' --max-time 10 --config ${quoted} --data-binary @- || exit 2`;
}

/** Starts an agent, and tells it its address in private. Throws where the CLI cannot be held to the mode. */
export function launch(agent: Agent, mode: Mode, open: () => RunAddress, cwd: string): AgentProcess {
  if (agent.kind === 'opencode' && (mode === 'review' || mode === 'trusted'))
    throw new Error(`OpenCode cannot be made to ask, so it does not start in ${mode} mode.`);
  const address = open();
  // A name of its own, so that no other server's tools can pass for the app's.
  const server = `openorc_${crypto.randomUUID().slice(0, 8)}`;
  const config = `${JSON.stringify({ mcpServers: { [server]: { type: 'http', url: address.url } } })}\n`;
  const place = { cwd, env: environment() };
  if (agent.kind !== 'claude') return spawnWithAddress(address, { ...place, argv: agent.argv, stdin: config });
  return spawnWithAddress(address, {
    ...place,
    files: { config, curl: `url = "${address.url}/file-boundary"\n` },
    argv({ config, curl }) {
      const hook = { matcher: `^(?!mcp__${server}__)`, hooks: [{ type: 'command', command: hookCommand(curl) }] };
      return [...agent.argv, '--mcp-config', config, '--settings', JSON.stringify({ hooks: { PreToolUse: [hook] } })];
    },
  });
}

const PROMPTS = {
  title: { ask: 'Give this conversation a short title.', limit: 1500 },
  memory: { ask: 'Say what is worth remembering from this run.', limit: 12_000 },
};

/** Has an agent write a title or a memory. The prompt goes over standard input, whichever agent it is. */
export async function askInBackground(
  agent: Agent,
  purpose: keyof typeof PROMPTS,
  texts: readonly string[],
  redactor: Redactor,
): Promise<string> {
  const { ask, limit } = PROMPTS[purpose];
  // Redacted before the cut, which could leave half a secret that nothing recognises.
  const stdin = [ask, ...texts.map((text) => redactor.text(text).text.slice(0, limit).toWellFormed())].join('\n\n');
  const run = createCommandRunner({ env: environment(), timeoutMs: 60_000 });
  const { exitCode, stdout } = await run({ kind: 'exec', argv: [...agent.argv, '--print'], stdin });
  if (exitCode !== 0) throw new Error(`${agent.kind} could not write the ${purpose}: it ended with ${exitCode}.`);
  return stdout.trim();
}
