// A server whose tools are behind a policy, and a client whose user approves in a form.
import { Client } from '@modelcontextprotocol/client';
import { InMemoryTransport, McpServer } from '@modelcontextprotocol/server';
import { createGate, definePolicy } from 'countersign';
import { guardServer } from 'countersign/mcp';
import * as z from 'zod';

const policy = definePolicy({
  rules: [
    { verdict: 'allow', tool: 'refund', when: { amount: { lt: 50 } } },
    { verdict: 'deny', tool: 'refund', when: { amount: { gt: 1000 } } },
  ],
});
const chat = createGate({ policy }).conversation({ mode: 'work' });

const server = guardServer(new McpServer({ name: 'shop', version: '1.0.0' }), chat, { elicitAs: 'reviewer' });
server.registerTool('refund', { inputSchema: z.object({ amount: z.number() }) }, ({ amount }) => ({
  content: [{ type: 'text', text: `Refunded ${amount.toFixed(2)}` }],
}));

const client = new Client({ name: 'desk', version: '1.0.0' }, { capabilities: { elicitation: { form: {} } } });
client.setRequestHandler('elicitation/create', ({ params }) => {
  console.log(params.message);
  return { action: 'accept', content: { approve: true } };
});
const [near, far] = InMemoryTransport.createLinkedPair();
await Promise.all([server.connect(far), client.connect(near)]);

for (const amount of [20, 200, 2000]) {
  const { content } = await client.callTool({ name: 'refund', arguments: { amount } });
  console.log(JSON.stringify(content));
}
await client.close();
