import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished } from 'vitest';
import { openHost } from './core/host.js';
import { signInForm, throwawayKeystore } from './story/stand-ins.js';

export const eventually = (read) => expect.poll(read, { timeout: 20_000 });

export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'openorc-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Unlike fetch, this sends any header. */
export async function statusOf(url, headers, body = '{}') {
  const [response] = await once(request(url, { method: 'POST', headers, agent: false }).end(body), 'response');
  return response.resume().statusCode;
}

/** A tool that the mode hides is an error of the protocol, and not of the tool. */
function unknownTool(error) {
  if (!/Tool \w+ not found/.test(error.message)) throw error;
  return { isError: true, content: [{ text: error.message }] };
}

/** Agents that only print the configuration that they were given, so that a test can act as them. */
const ECHOING = { codex: ['cat'], claude: ['bash', '-c', 'cat "$2"; exec cat', 'claude'] };

/** A host on a temporary project. `answer` gives 'approve' or 'reject'; without it, requests wait. */
export async function startHost({ answer, ...options } = {}) {
  const folder = tempFolder();
  const [project, profile] = [join(folder, 'project'), join(folder, 'profile')];
  mkdirSync(project);
  const asked = [];
  const approver = async ({ review }) => {
    asked.push(review);
    const decision = (await answer?.(review)) ?? 'defer';
    return { decision, by: 'tester', ...(decision === 'approve' && { digest: review.digest }) };
  };
  const { preview = signInForm() } = options;
  const host = await openHost({ project, profile, keystore: throwawayKeystore(), approver, ...options, preview });
  onTestFinished(() => host.close());

  async function runIn(
    mode,
    { kind = 'codex', owner, thread = host.threads.open(`Work in ${mode}`, mode, owner) } = {},
  ) {
    const run = host.start(thread, { kind, argv: ECHOING[kind] });
    const [line] = await once(createInterface(run.process.stdout), 'line');
    const [{ url }] = Object.values(JSON.parse(line).mcpServers);
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StreamableHTTPClientTransport(new URL(url)));
    onTestFinished(() => client.close());
    const call = async (name, input = {}) => {
      const { content, isError } = await client.callTool({ name, arguments: input }).catch(unknownTool);
      return { ok: !isError, text: content[0].text };
    };
    const hook = async (tool_name, tool_input) => {
      const body = JSON.stringify({ hook_event_name: 'PreToolUse', cwd: project, tool_name, tool_input });
      const answered = await (await fetch(`${url}/file-boundary`, { method: 'POST', body })).json();
      return answered.hookSpecificOutput.permissionDecision ?? 'allow';
    };
    return { ...run, thread, url, client, call, hook };
  }

  // In another process, since closing the file here would drop SQLite's locks on it.
  const databaseBytes = () =>
    execFileSync('bash', ['-c', 'cat openorc.db*'], { cwd: profile, encoding: 'latin1', maxBuffer: 1 << 26 });
  return { host, folder, project, profile, preview, asked, runIn, databaseBytes };
}
