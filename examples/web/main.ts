import { serveInbox } from 'countersign/node';
import { demoGate, runAgent } from './agent.js';

const gate = demoGate();
const inbox = await serveInbox(gate);
console.log(`Open ${inbox.link('you')}`);

await runAgent(gate);
