// The app's core as a process: entry.ts <project> <profile>. The window's channel is its standard input and output.
import { userInfo } from 'node:os';
import { streamPort } from 'countersign/node';
import { findDebugSwitch } from 'countersign/transport';
import { openHost } from '../core/host.js';
import { serveWindow } from '../desktop/channel.js';

/** Set by the build, and by nothing at run time. */
declare const DEVELOPMENT: boolean | undefined;

const debugSwitch = findDebugSwitch([...process.execArgv, ...process.argv]);
if (debugSwitch && !(typeof DEVELOPMENT === 'boolean' && DEVELOPMENT)) {
  console.error(`OpenOrc does not start with ${debugSwitch}.`);
  process.exit(1);
}

const [project, profile] = process.argv.slice(2);
if (!project || !profile) throw new Error('Name the project folder and the profile folder.');
const host = await openHost({ project, profile });
if (typeof DEVELOPMENT === 'boolean' && DEVELOPMENT) (await import('./automation.js')).automate(host.gate);
await serveWindow(host, streamPort(process.stdin, process.stdout), userInfo().username).closed;
await host.close();
