// Both sides of a permission request in the Agent Client Protocol. Each works without the other.
import { agent, client, methods } from '@agentclientprotocol/sdk';
import { createGate, definePolicy } from 'countersign';
import { acpApprover, acpLayer, guardAgent } from 'countersign/acp';

const root = '/project';

// The editor answers by its own policy.
const policy = definePolicy({
  root,
  layers: [acpLayer()],
  rules: [
    { verdict: 'allow', run: 'npm test *' },
    { verdict: 'deny', run: 'npm publish *' },
  ],
});
const guard = guardAgent(createGate({ policy }).conversation({ mode: 'work' }));
const editor = client({ name: 'editor' })
  .onNotification(methods.client.session.update, guard.sessionUpdate)
  .onRequest(methods.client.session.requestPermission, guard.requestPermission);

// The agent asks the editor about whatever its own policy does not settle.
const chat = createGate({ policy: definePolicy({ root }) }).conversation({ mode: 'work' });
await agent({ name: 'agent' }).connectWith(editor, async (peer) => {
  const approver = acpApprover(peer, { sessionId: 'session-1', by: 'reviewer' });
  for (const command of ['npm test', 'npm publish']) {
    const outcome = await chat.run({ kind: 'shell', command }, (action) => `Ran ${action.command}`, { approver });
    console.log(outcome.ok ? outcome.value : outcome.message);
  }
});
