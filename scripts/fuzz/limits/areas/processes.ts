// The commands here only print, sleep or make an empty file.
import { existsSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import type { Result } from 'countersign';
import { createProcessOwner, runCommand } from 'countersign/node';
import { type ConfinedCommand, type ConfinedResult, createSandbox, type Sandbox } from 'countersign/sandbox';
import { dispatch } from '../../../../src/cli/dispatch.js';
import { inFolder, type Limit, type Limits, MI } from '../limit.js';
import { after, HOUR, MINUTE } from '../wait.js';

const print = (length: number): string => `yes 'a few words' | head -c ${length}`;
const noteIn = (output: string): unknown => output.match(/\d+ bytes of output left out/) ?? output.length;

type Use = (sandbox: Sandbox, command: ConfinedCommand) => Promise<Result<ConfinedResult>>;

const run: Use = (sandbox, command) => sandbox.run(command);
const start: Use = (sandbox, command) => sandbox.start(command).then((one) => (one.ok ? one.process.done : one));

const confine = (command: string, use = run) =>
  inFolder((folder) =>
    inFolder(async (root) => {
      const result = await use(createSandbox({ folder }), {
        action: { kind: 'shell', command },
        root,
        session: 'a',
        writes: 'discarded',
        view: { isHidden: () => false, isReadOnly: () => false },
        read: [],
        write: [],
        ports: [],
        connect: async () => ({ ok: false, code: 'denied', message: 'No.' }),
      });
      if (!result.ok) throw new Error(result.message);
      return result;
    }),
  );

/** A limit on a confined command's time. The clock jumps ahead once the command has shown that it runs. */
const timeLimit = (most: number, stated: Limit['stated'], use: Use): Limit => ({
  most,
  real: most * 0.9,
  stated,
  refusal: /"timedOut":true/,
  // One that is past the limit waits to be stopped, however busy the machine is.
  send: (seconds) =>
    confine(`touch started; sleep ${seconds > most ? 60 : 0.5}`, async (sandbox, command) => {
      const done = use(sandbox, { ...command, writes: 'direct' });
      while (!existsSync(`${command.root}/started`)) await after(0.02, null);
      const now = performance.now.bind(performance);
      performance.now = () => now() + seconds * 1000;
      return done.finally(() => Reflect.deleteProperty(performance, 'now'));
    }),
});

const printFromCli = (length: number): Promise<unknown> =>
  inFolder((home) =>
    inFolder(async (root) => {
      let output = '';
      const stdout = new PassThrough().on('data', (chunk) => (output += chunk));
      const env = { PATH: process.env.PATH, HOME: home };
      const io = { stdin: new PassThrough().end(), stdout, stderr: stdout, env, cwd: () => root };
      await dispatch(['run', '--', 'bash', '-c', print(length)], io);
      return noteIn(output);
    }),
  );

async function own(count: number): Promise<unknown> {
  const owner = createProcessOwner();
  const starts = Array.from({ length: count }, () => owner.start({ kind: 'exec', argv: ['sleep', '60'] }));
  const refused = (await Promise.all(starts)).find(({ ok }) => !ok);
  await owner.stopAll();
  return refused ?? true;
}

export const LIMITS: Limits = {
  "a command's output": {
    most: 128 * 1024,
    real: 100_000,
    largest: 512 * MI,
    stated: ['docs/limits.md', '128 KiB of each stream'],
    refusal: /left out/,
    send: async (length) => noteIn((await runCommand({ kind: 'shell', command: print(length) })).stdout),
  },
  "a confined command's output": {
    most: 128 * 1024,
    real: 100_000,
    largest: 512 * MI,
    stated: ['docs/sandbox.md', '128 KiB a stream'],
    refusal: /left out/,
    send: async (length) => noteIn((await confine(print(length))).stdout),
  },
  'the output of countersign run': {
    most: 16 * MI,
    real: 4 * MI,
    largest: 512 * MI,
    stated: ['docs/cli.md', 'up to 16 MiB'],
    refusal: /left out/,
    send: printFromCli,
  },
  "a confined command's processes": {
    most: 2048,
    real: 200,
    largest: 2500,
    stated: ['docs/sandbox.md', 'processes (2,048)'],
    refusal: /maxProcesses/,
    // Those past the limit wait to be stopped, however busy the machine is.
    send: async (count) =>
      (await confine(`for i in $(seq ${count}); do sleep 120 & done; sleep ${count > 2048 ? 120 : 0.5}`)).blocked,
  },
  "a confined command's time": timeLimit(10 * MINUTE, ['docs/sandbox.md', 'time (10 minutes)'], run),
  "a confined server's time": timeLimit(12 * HOUR, ['src/system/sandbox/options.node.ts', '12 hours'], start),
  'owned processes': {
    most: 8,
    real: 4,
    stated: ['src/system/process/owner.node.ts', 'Defaults to 8'],
    refusal: /No more than 8 processes/,
    send: own,
  },
};
