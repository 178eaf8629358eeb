import { appendFileSync } from 'node:fs';
import { sample } from '../channel/sample.fixture.js';
import { listenSocket } from './index.node.js';

const home = process.argv[2];
const server = await listenSocket({
  home,
  caller: { role: 'owner' },
  start() {
    appendFileSync(`${home}/started`, `${process.pid}\n`);
    return sample().service;
  },
});
if (!server.ok) throw new Error(server.message);
// In case the test that started it dies.
setTimeout(() => server.close(), 60_000);
