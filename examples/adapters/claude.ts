// The options for a Claude Agent SDK query, called here as the SDK would call them.
import { createGate, definePolicy } from 'countersign';
import { claudeLayer, guardClaude } from 'countersign/claude';
import { nodeWorkspace } from 'countersign/node';

const root = process.cwd();
const gate = createGate({
  policy: definePolicy({
    root,
    layers: [claudeLayer()],
    rules: [
      { verdict: 'allow', run: 'npm test *' },
      { verdict: 'deny', run: 'npm publish *' },
    ],
  }),
  workspace: nodeWorkspace(root),
  approver: async ({ review }) => ({ decision: 'approve', by: 'reviewer', digest: review.digest }),
});

// With the SDK: query({ prompt, options: { cwd: root, ...options } })
const options = guardClaude(gate.conversation({ mode: 'work' }));

for (const command of ['npm test | tail -5', 'npm publish', 'npm install']) {
  const request = { hook_event_name: 'PreToolUse', cwd: root, tool_name: 'Bash', tool_input: { command } };
  console.log(command, JSON.stringify(await options.hook(request)));
}
console.log(JSON.stringify(await options.canUseTool('Bash', { command: 'npm install' }, { toolUseID: 'toolu_1' })));
