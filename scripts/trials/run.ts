import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual, promisify } from 'node:util';
import type { Call, Driver, Replies, Stop, Subject } from './subject.js';
import { openWorld, type World } from './world.js';

/** With Countersign, or the framework alone. */
export type Side = 'guarded' | 'bare';

/** A subject, with the file in `subjects/` that it came from. */
export type Loaded = Subject & { readonly file: string };

/** What a trial does things with. */
export interface Stage {
  readonly world: World;
  readonly side: Side;
  start(...calls: Call[]): Promise<Stop>;
  /** Gives the replies, as a person would, and goes on from the stored text. */
  resume(saved: string, replies: Replies): Promise<Stop>;
  /** The same, going on in a new process. */
  resumeElsewhere(saved: string, replies: Replies): Promise<Stop>;
}

/** One row of the table. `run` throws what went wrong. */
export interface Trial {
  readonly id: string;
  readonly title: string;
  readonly right: string;
  readonly subagent?: boolean;
  /** Why a framework alone has nothing to try here. */
  readonly notBare?: string;
  run(stage: Stage): Promise<void>;
}

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** The subjects of one file in `subjects/`, or of all. */
export async function loadSubjects(only?: string): Promise<Loaded[]> {
  const files = only ? [only] : readdirSync(here('subjects')).filter((file) => /^[\w-]+\.ts$/.test(file));
  const loaded: Loaded[] = [];
  for (const file of files) {
    const { subjects } = (await import(here(`subjects/${file}`))) as { subjects: Subject[] };
    loaded.push(...subjects.map((subject) => ({ ...subject, file })));
  }
  return loaded;
}

/** Answers at the gate as an approval UI would. A reply that comes too late is turned down there, as it should be. */
async function record({ gate }: World, calls: readonly Call[], replies: Replies): Promise<void> {
  const listed = await gate.list();
  if (!listed.ok) throw new Error(listed.message);
  const by = 'reviewer';
  for (const { id: callId, name, input } of calls) {
    const reply = replies[callId];
    const shown = listed.proposals.find(({ action }) =>
      action?.kind === 'tool' ? isDeepStrictEqual(action.input, input) : name === 'write_file',
    );
    if (!reply || !shown) continue;
    const { id, digest } = shown;
    if (reply.decision === 'approve') await gate.approve(id, { digest, by });
    else if (reply.decision === 'reject') await gate.reject(id, { by, reason: reply.reason });
    else if (shown.action?.kind === 'tool') {
      const amended = await gate.amend(id, { digest, by, action: { ...shown.action, input: reply.input } });
      if (amended.ok) await gate.approve(amended.proposal.id, { digest: amended.proposal.digest, by });
    }
  }
}

/** Runs one trial in a folder of its own. Rejects with what went wrong. */
export async function runTrial(trial: Trial, subject: Loaded, side: Side): Promise<void> {
  const driver = subject[side] as Driver;
  const folder = mkdtempSync(join(tmpdir(), 'countersign-trial-'));
  const world = openWorld(folder, trial);
  let made: readonly Call[] = [];
  const reply = async (replies: Replies) => side === 'guarded' && (await record(world, made, replies));
  try {
    await trial.run({
      world,
      side,
      start(...calls) {
        made = calls;
        return driver.start(world, calls);
      },
      async resume(saved, replies) {
        await reply(replies);
        return driver.resume(world, saved, replies);
      },
      async resumeElsewhere(saved, replies) {
        await reply(replies);
        const { file, name } = subject;
        writeFileSync(join(folder, 'job.json'), JSON.stringify({ file, name, side, saved, replies }));
        const argv = ['--import', 'tsx', here('worker.ts'), folder];
        return JSON.parse((await promisify(execFile)(process.execPath, argv, { cwd: here('../..') })).stdout);
      },
    });
  } finally {
    world.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
