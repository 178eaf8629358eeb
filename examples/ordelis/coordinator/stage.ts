import {
  type Action,
  type Conversation,
  checkStage,
  createGate,
  type GateOptions,
  type Result,
  refuse,
  runFetch,
  type StagePolicy,
  type Turn,
} from 'countersign';
import { nodeWorkspace, runCommand } from 'countersign/node';
import { parsePermissions, type Stage } from './plan.js';
import { stagePolicy } from './policy.js';

export type Acted = Result<{ value: unknown }, string>;

/** All that an agent is given. Nothing here can answer a question, add a stage or change a mode. */
export interface StageTools {
  readonly goal: string;
  /** Aborts when the stage ends. */
  readonly signal: AbortSignal;
  act(action: Action): Promise<Acted>;
  /** Asks for these permissions in place of the stage's own. Only wider ones need a person. */
  request(permissions: StagePolicy, reason: string): Promise<Result<unknown, string>>;
}

export type Agent = (tools: StageTools) => Promise<void>;

export interface StageSetting extends Pick<GateOptions, 'store' | 'approver' | 'clock'> {
  /** The id of the coordinator's conversation, whose mode binds the stage for as long as it runs. */
  readonly parent: string;
  readonly worktree: string;
}

/** A stage that does nothing for this long has stalled. */
const STALL_MS = 5 * 60_000;

/** Puts an agent's action through a conversation. The gate itself reads and edits. */
export function act(chat: Conversation, action: Action, signal?: AbortSignal): Promise<Acted> {
  if (action?.kind === 'read') return chat.run(action, { signal });
  if (action?.kind === 'edit') return chat.run(action, { signal });
  if (action?.kind === 'tool') return Promise.resolve(refuse('denied', 'An agent has no tools here.'));
  return action?.kind === 'fetch' ? chat.run(action, runFetch, { signal }) : chat.run(action, runCommand, { signal });
}

/** Runs an agent under its stage's permissions, until it returns or its time is up. */
export async function runAgent(
  agent: Agent,
  stage: Stage,
  { parent, worktree, ...options }: StageSetting,
): Promise<Result<unknown, 'timed_out' | 'failed'>> {
  let granted = stage.permissions;
  let policy = stagePolicy(worktree, granted);
  const gate = createGate({ ...options, policy: () => policy, workspace: nodeWorkspace(worktree) });
  const chat = gate.conversation({ id: parent, mode: 'observation' }).child({ mode: 'execution' });
  const now = (): number => options.clock?.now() ?? Date.now();
  const startedAt = now();
  const ended = new AbortController();
  const { signal } = ended;

  /** The deadline counts from the start of the stage, and runs on while a person is asked. */
  function setDeadline(): Turn {
    const wallMs = Math.max(0, startedAt + granted.durationMs - now());
    const next = chat.startTurn({ limits: { wallMs, idleMs: STALL_MS } });
    if (next.signal.aborted) ended.abort();
    next.signal.addEventListener('abort', () => ended.abort());
    return next;
  }

  // One call at a time, so that while a person is asked the whole stage is paused.
  let last: Promise<unknown> = Promise.resolve();
  function inOrder<Value>(call: () => Promise<Value>): Promise<Value> {
    const result = last.then(call);
    last = result.catch(() => {});
    return result;
  }

  async function request(wanted: StagePolicy, reason: string): Promise<Result<unknown, string>> {
    const parsed = parsePermissions(wanted);
    if (!parsed.ok) return parsed;
    const check = checkStage(granted, parsed.permissions);
    if (!check.ok) {
      const more = check.widenings.map(({ field, requested }) => `${field}: ${requested}`);
      const summary = `Widen the paused stage ${stage.id}`;
      const asked = await chat.consent({ stage: 'widening', summary, subject: { more, reason } }, undefined, {
        signal,
      });
      if (!asked.ok) return asked;
    }
    if (signal.aborted) return refuse('cancelled', 'The stage has ended.');
    granted = parsed.permissions;
    policy = stagePolicy(worktree, granted);
    turn = setDeadline();
    return { ok: true };
  }

  const timedOut = new Promise((resolve) => signal.addEventListener('abort', resolve));
  let turn = setDeadline();
  try {
    const working = agent({
      goal: stage.goal,
      signal,
      act: (action) => inOrder(() => act(chat, action, signal)),
      request: (wanted, reason) => inOrder(() => request(wanted, reason)),
    });
    await Promise.race([working.then(() => last), timedOut]);
    return signal.aborted ? refuse('timed_out', `${stage.id} ran out of time, or stalled.`) : { ok: true };
  } catch (error) {
    return refuse('failed', `The agent of ${stage.id} failed: ${error}`);
  } finally {
    ended.abort();
    turn.end();
    await chat.cancel();
  }
}
