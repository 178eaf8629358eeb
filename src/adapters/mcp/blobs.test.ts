import { Client } from '@modelcontextprotocol/client';
import { InMemoryTransport, McpServer } from '@modelcontextprotocol/server';
import { guardClient, guardServer } from 'countersign/mcp';
import { expect, onTestFinished, test } from 'vitest';
import { desk, SECRET } from '../shared/desk.fixture.js';

const info = { name: 'test', version: '1' };
const base64 = (content) => Buffer.from(content).toString('base64');
const contentWith = (word) => [
  { type: 'resource', resource: { uri: 'app://a', blob: base64(`\uFEFFé ${word}\r\n`) } },
  { type: 'image', mimeType: 'image/svg+xml', data: base64(`<svg>${word}</svg>`) },
  { type: 'image', mimeType: 'image/png', data: base64([0x89, 0x50, 0xff, 0]) },
];
const [sent, shown] = [contentWith(SECRET), contentWith('[redacted:github-token]')];

async function connect(end) {
  const [server, client] = [new McpServer(info), new Client(info)];
  server.registerTool('count', {}, () => ({ content: sent }));
  server.registerResource('a', 'app://a', {}, () => ({ contents: [sent[0].resource] }));
  if (end === 'server') guardServer(server, desk().chat);
  else guardClient(client, desk().chat);
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => client.close());
  return client;
}

test.each(['server', 'client'])('a guarded %s redacts text that comes as base64, and a repeat of it', async (end) => {
  const client = await connect(end);
  for (const _ of [1, 2])
    expect((await client.callTool({ name: 'count', _meta: { 'countersign/callId': 'a' } })).content).toEqual(shown);
});

test('so is a resource that does not pass the gate', async () => {
  expect((await (await connect('server')).readResource({ uri: 'app://a' })).contents).toEqual([shown[0].resource]);
});
