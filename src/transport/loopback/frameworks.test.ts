import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { expect, onTestFinished, test } from 'vitest';
import { closing } from './http.fixture.js';
import { isRunRequest } from './index.js';
import { listenLoopback } from './index.node.js';

test('an MCP server runs behind a run address, until the run ends', async () => {
  const server = await closing(
    listenLoopback(async (request, { runId }) => {
      const mcp = new McpServer({ name: 'host', version: '1' });
      mcp.registerTool('whoami', {}, () => ({ content: [{ type: 'text', text: runId }] }));
      const transport = new WebStandardStreamableHTTPServerTransport({});
      await mcp.connect(transport);
      return transport.handleRequest(request);
    }),
  );
  const address = server.open('run-1');
  const client = new Client({ name: 'agent', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(address.url)));
  onTestFinished(() => client.close());
  expect(await client.callTool({ name: 'whoami' })).toEqual({ content: [{ type: 'text', text: 'run-1' }] });
  address.close();
  await expect(client.callTool({ name: 'whoami' })).rejects.toThrow('unknown run');
});

test('a Hono app runs behind one, with middleware that rebuilds the request', async () => {
  const app = new Hono()
    .use(bodyLimit({ maxSize: 1000 }))
    .post('/form', async (context) => context.json(await context.req.parseBody()))
    .mount('/inner', async (request) => Response.json([await request.text(), isRunRequest(request)]));
  const { url } = (await closing(listenLoopback(app.fetch))).open('run-1');
  const post = async (path, body) => (await fetch(url + path, { method: 'POST', body, duplex: 'half' })).json();
  const form = new FormData();
  form.set('a', 'é');
  expect(await post('/form', form)).toEqual({ a: 'é' });
  expect(await post('/inner/x', new Blob(['chunked']).stream())).toEqual(['chunked', true]);
});
