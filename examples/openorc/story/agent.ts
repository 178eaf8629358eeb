// A scripted stand-in for an agent's CLI, on the official MCP client. Each line of its input is a call,
// { tool, input }, and it answers each with a line, { ok, text }. With --print it names what it is given.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { text as readAll } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

type Input = Record<string, string>;
export interface Reply {
  readonly ok: boolean;
  readonly text: string;
}

const { values } = parseArgs({
  options: { 'mcp-config': { type: 'string' }, settings: { type: 'string' }, print: { type: 'boolean' } },
});
const client = new Client({ name: 'scripted agent', version: '1.0.0' });

async function callApp(name: string, input: object): Promise<Reply> {
  // A person may take a while.
  const { content, isError } = await client.callTool({ name, arguments: { ...input } }, undefined, {
    timeout: 86_400_000,
  });
  return { ok: !isError, text: (content as { text: string }[]).map(({ text }) => text).join('\n') };
}

/** The CLI's own Write tool: the hook first, and the permission prompt unless the hook has decided. */
async function write(input: Input): Promise<Reply> {
  const { command } = JSON.parse(values.settings ?? '').hooks.PreToolUse[0].hooks[0];
  const event = { hook_event_name: 'PreToolUse', cwd: process.cwd(), tool_name: 'Write', tool_input: input };
  const hook = spawnSync('bash', ['-c', command], { input: JSON.stringify(event), encoding: 'utf8' });
  if (hook.status !== 0) return { ok: false, text: `The hook blocked this: ${hook.stderr.trim()}` };
  const { permissionDecision, permissionDecisionReason } = JSON.parse(hook.stdout).hookSpecificOutput;
  if (permissionDecision === 'deny') return { ok: false, text: permissionDecisionReason };
  let allowed = input;
  if (permissionDecision !== 'allow') {
    const answer = JSON.parse((await callApp('approve', { tool_name: 'Write', input })).text);
    if (answer.behavior !== 'allow') return { ok: false, text: answer.message };
    allowed = answer.updatedInput;
  }
  writeFileSync(String(allowed.file_path), String(allowed.content));
  return { ok: true, text: 'Written.' };
}

async function work(): Promise<void> {
  const lines = createInterface(process.stdin)[Symbol.asyncIterator]();
  const file = values['mcp-config'];
  const { mcpServers } = JSON.parse(file ? readFileSync(file, 'utf8') : (await lines.next()).value);
  for (const { url } of Object.values<{ url: string }>(mcpServers))
    await client.connect(new StreamableHTTPClientTransport(new URL(url)));
  for await (const line of lines) {
    const { tool, input } = JSON.parse(line);
    const replying = tool === 'Write' ? write(input) : callApp(tool, input);
    console.log(JSON.stringify(await replying.catch(({ message }: Error): Reply => ({ ok: false, text: message }))));
  }
  await client.close();
}

if (values.print) console.log((await readAll(process.stdin)).split('\n\n')[1]?.split(' ').slice(0, 4).join(' '));
else await work();
