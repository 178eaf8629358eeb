import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Approver } from 'countersign';
import { terminalApprover } from 'countersign/node';
import { renderText } from 'countersign/ui';
import { hasTerminal, storyFolder } from '../storytelling.js';
import { openHost } from './core/host.js';
import { tellAgents } from './story/agents.js';
import { tellRelease, tellServers, tellWindow } from './story/app.js';
import { signInForm, throwawayKeystore } from './story/stand-ins.js';

const scriptedReviewer: Approver = async ({ review }) => {
  const by = 'scripted reviewer';
  const writes = review.title.startsWith('Call Write');
  console.log(`\n${renderText(review)}\nScripted reviewer (there is no terminal): ${writes ? 'reject' : 'approve'}.\n`);
  return writes
    ? { decision: 'reject', by, reason: 'Stay in the project.' }
    : { decision: 'approve', by, digest: review.digest };
};

const folder = storyFolder('openorc');
const [project, elsewhere] = [join(folder, 'project'), join(folder, 'elsewhere')];
for (const path of [project, elsewhere]) mkdirSync(path);

const host = await openHost({
  project,
  profile: join(folder, 'profile'),
  preview: signInForm(),
  keystore: throwawayKeystore(),
  approver: hasTerminal ? terminalApprover() : scriptedReviewer,
});
try {
  await tellAgents(host, project, elsewhere);
  await tellWindow(host);
  await tellServers(host, folder);
  await tellRelease(folder);
} finally {
  await host.close();
}
