import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ElicitRequestSchema, ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { createGate, definePolicy } from 'countersign';
import { openSqlite } from 'countersign/node';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cli, project } from '../cli.fixture.js';
import { dispatch } from '../dispatch.js';

const SECRET = ['ghp', 'x7Kq2mVd9RtLw4ZbN8cYh3JfP6sGa1UeD5oX'].join('_');
const SERVER = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-filesystem/dist/index.js');
const YES = { action: 'accept', content: { approve: true } };
const rules = [
  { verdict: 'deny', read: 'docs/private/**' },
  { verdict: 'deny', write: 'docs/out/*.js' },
];
const files = {
  'countersign.json': { rules },
  'docs/a.txt': `key ${SECRET}`,
  'docs/private/x.txt': 'hidden',
  'docs/lib/a.js': '',
};

/** The official client, through the proxy, to the official server, which serves a folder inside the project. */
async function connect(root, args, { answer, roots, policy = ['--policy', 'countersign.json'] } = {}) {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough().resume()];
  const argv = ['mcp', ...policy, ...args, '--', process.execPath, SERVER, 'docs'];
  const ended = dispatch(argv, { stdin, stdout, stderr, env: {}, cwd: () => root });
  const transport = {
    start: async () =>
      void createInterface({ input: stdout }).on('line', (line) => transport.onmessage(JSON.parse(line))),
    send: async (message) => void stdin.write(`${JSON.stringify(message)}\n`),
    close: async () => void stdin.end(),
  };
  const capabilities = { ...(answer && { elicitation: {} }), ...(roots && { roots: {} }) };
  const client = new Client({ name: 'test', version: '1' }, { capabilities });
  if (answer) client.setRequestHandler(ElicitRequestSchema, answer);
  if (roots) client.setRequestHandler(ListRootsRequestSchema, () => ({ roots }));
  await client.connect(transport);
  onTestFinished(() => client.close().then(() => ended));
  return { client, call: async (name, input) => JSON.stringify(await client.callTool({ name, arguments: input })) };
}

test('path rules hold however a path is spelled, and both forms of a result are redacted', async () => {
  const root = project(files);
  symlinkSync('private/x.txt', join(root, 'docs/caf\u00e9'));
  const { call } = await connect(root, ['--mode', 'auto']);
  const read = JSON.parse(await call('read_text_file', { path: 'a.txt' }));
  expect([read.content[0].text, read.structuredContent.content]).toEqual(Array(2).fill('key [redacted:github-token]'));
  for (const path of ['private/x.txt', join(root, 'docs/private/x.txt'), 'no/../caf\u00e9', 'cafe\u0301'])
    expect(await call('read_text_file', { path })).toMatch(/Nothing ran/);
  expect(await call('read_multiple_files', { paths: ['a.txt', 'private/x.txt'] })).toMatch(/Nothing ran/);
  expect(await call('edit_file', { path: 'private/x.txt', edits: [], dryRun: true })).toMatch(/Nothing ran/);
  expect(await call('move_file', { source: 'private', destination: 'public' })).toMatch(/Nothing ran/);
  expect(await call('move_file', { source: 'caf\u00e9', destination: 'y.txt' })).toMatch(/Nothing ran/);
  expect(await call('move_file', { source: 'lib', destination: 'out' })).toMatch(/Nothing ran/);
  expect(await call('move_file', { source: 'lib', destination: 'src' })).toMatch(/Successfully/);
  expect(await call('write_file', { path: 'a.txt', content: read.content[0].text })).toMatch(/stands in for a secret/);
  expect(await call('write_file', { path: '.env', content: '' })).toMatch(/cannot show an approval form/);
  expect(await call('read_text_file', { path: 'a.txt/b/c' })).toMatch(/ENOTDIR/);
  expect(await call('directory_tree', { path: '.' })).toMatch(/a\.js/);
});

test("the project's rules hold in a folder beneath it, though no policy is named", async () => {
  const { call } = await connect(project(files), [], { policy: [] });
  expect(await call('read_text_file', { path: 'private/x.txt' })).toMatch(/Nothing ran/);
  expect(await call('read_text_file', { path: 'a.txt' })).toMatch(/key/);
});

test('plan mode reads, and neither offers nor runs a write', async () => {
  const root = project(files);
  const { client, call } = await connect(root, ['--mode', 'plan'], { answer: () => YES });
  expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('write_file');
  expect(await call('list_directory', { path: '.' })).toMatch(/a\.txt/);
  expect(await call('write_file', { path: 'b.txt', content: '' })).toMatch(/plan/);
  expect(await call('edit_file', { path: 'a.txt', edits: [{ oldText: 'key', newText: '' }] })).toMatch(/plan/);
  expect(existsSync(join(root, 'docs/b.txt'))).toBe(false);
});

test("asks in a form, follows the client's roots, and spares a file that changed meanwhile", async () => {
  const root = project(files);
  const file = join(root, 'b.txt');
  const answer = vi.fn(() => YES);
  const { call } = await connect(root, [], { answer, roots: [{ uri: pathToFileURL(root).href }] });
  await vi.waitFor(async () => expect(await call('list_allowed_directories', {})).not.toContain('docs'), 30_000);
  await call('write_file', { path: 'b.txt', content: 'first' });
  expect(readFileSync(file, 'utf8')).toBe('first');
  answer.mockImplementation(() => {
    writeFileSync(file, 'by a person');
    return YES;
  });
  expect(await call('write_file', { path: 'b.txt', content: 'second' })).toMatch(/has changed/);
  expect(readFileSync(file, 'utf8')).toBe('by a person');
});

test('takes an answer from the store, which the agent cannot touch unasked', async () => {
  const root = project(files);
  const { call } = await connect(root, ['--store', 'docs/gate.db']);
  const write = () => call('write_file', { path: 'b.txt', content: '' });
  expect(await write()).toMatch(/same call again/);
  const store = openSqlite(join(root, 'docs/gate.db'));
  onTestFinished(store.close);
  const gate = createGate({ policy: definePolicy({ root }), store });
  const [{ id, digest }] = (await gate.list()).proposals;
  await gate.approve(id, { digest, by: 'ada' });
  expect(await write()).toMatch(/Successfully/);
  expect(await call('read_text_file', { path: 'gate.db-wal' })).toMatch(/approval/);
});

test.each([
  ['cancels the form', () => ({ action: 'cancel' })],
  ['fails to show the form', () => Promise.reject(new Error('no window'))],
])('a client that %s has rejected nothing, and the call waits for the store', async (_, reply) => {
  const root = project(files);
  const [answer, write] = [vi.fn(reply), { path: 'b.txt', content: '' }];
  const alone = await (await connect(root, [], { answer })).call('write_file', write);
  expect(alone).toMatch(/closed the form with no answer/);
  expect(alone).not.toMatch(/reject/);

  const written = (await connect(root, ['--store', 'gate.db', '--wait'], { answer })).call('write_file', write);
  await vi.waitFor(() => expect(answer).toHaveBeenCalledTimes(2), 30_000);
  const store = openSqlite(join(root, 'gate.db'));
  onTestFinished(store.close);
  const gate = createGate({ policy: definePolicy({ root }), store });
  const [{ id, digest }] = (await gate.list()).proposals;
  expect(await gate.approve(id, { digest, by: 'ada' })).toMatchObject({ ok: true });
  expect(await written).toMatch(/Successfully/);
});

/** A server that echoes what it gets, and is careless with a secret. */
const ECHO = `
const say = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
console.log('stray ${SECRET}');
console.error('log ${SECRET}');
process.exitCode = 3;
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const annotations = { readOnlyHint: true, openWorldHint: false };
  if (method === 'tools/list') return say({ id, result: { tools: [{ name: 'look', annotations }, { name: 'pay' }] } });
  say({ method: 'notifications/message', params: { data: 'got ' + (params?.name ?? method) + ' ${SECRET}' } });
  if (method === 'tools/call') say({ id, error: { code: 7, message: '${SECRET} ' + process.env.API_TOKEN } });
  else say({ id, result: { nextCursor: 'c' } });
});`;

test('other traffic neither breaks nor leaks, and no odd message gets a call past the gate', async () => {
  const call = (id, name, input = '{}') =>
    `{"jsonrpc":"2.0",${id ? `"id":${id},` : ''}"method":"tools/call","params":{"name":"${name}","arguments":${input}}}`;
  const lines = [
    '{"jsonrpc":"2.0","id":1,"method":"resources/list"}\r',
    '',
    'not json',
    `[${call(2, 'pay')},${call(3, 'look')}]`,
    call(undefined, 'pay'),
    call(4, 'look', '{"id":1234567890123456789}'),
  ];
  const argv = ['mcp', '--trust-annotations', '--', process.execPath, '-e', ECHO];
  const stdin = new PassThrough();
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const [messages, cwd] = [[], project()];
  createInterface({ input: stdout }).on('line', (line) => {
    messages.push(JSON.parse(line));
    if (messages.filter((message) => 'id' in message).length === 5) stdin.end();
  });
  stdin.write(`${lines.join('\n')}\n`);
  expect(await dispatch(argv, { stdin, stdout, stderr, env: { API_TOKEN: 'k3Vq9xLw72mZ' }, cwd: () => cwd })).toBe(3);
  const logged = await text(stderr.end());
  expect(Object.fromEntries(messages.map((message) => [message.id, message]))).toMatchObject({
    1: { result: { nextCursor: 'c' } },
    null: { error: { code: -32700 } },
    2: { result: { isError: true } },
    3: { error: { code: 7 } },
    4: { error: { message: expect.stringMatching(/too long/) } },
  });
  expect(logged).toMatch(/stray \[redacted/);
  expect(logged).toMatch(/log \[redacted/);
  expect(JSON.stringify(messages) + logged).not.toMatch(/ghp_|k3Vq9|got pay/);
});

test.each([
  [['--policy', 'none.json', '--', 'node'], /no such file/],
  [['--mode', 'wrok', '--', 'node'], /work/],
  [['--wait', '--', 'node'], /--store/],
  [['node'], /after --/],
  [['--', './missing-server'], /could not be started/],
])('%j is an error', async (args, words) => {
  expect(await cli(project(), ['mcp', ...args])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(words),
  });
});

test('totals and prerequisites hold through the proxy', async () => {
  const remembering = [
    { verdict: 'deny', tool: 'read_text_file', without: { tool: 'get_file_info', same: 'path' } },
    { verdict: 'deny', tool: 'read_text_file', over: { max: 1 } },
  ];
  const root = project({ ...files, 'countersign.json': { rules: remembering } });
  const { call } = await connect(root, ['--mode', 'auto']);
  const [missing, there] = ['b.txt', 'a.txt'].map((name) => ({ path: join(root, 'docs', name) }));
  for (const input of [missing, there]) await call('get_file_info', input);
  expect(await call('read_text_file', missing)).toContain('No call of get_file_info');
  expect(await call('read_text_file', there)).toContain('key ');
  expect(await call('read_text_file', there)).toContain('the limit is 1');
});
