import { type Result, refuse } from '../../core/result.js';
import type { ConfinedCommand, ConfinedProcess, ConfinedResult, Sandbox } from '../../proposals/sandbox.js';
import type { CallContext, Claim, RunCall } from '../call.js';
import type { GateContext } from '../context.js';
import type { CommandOutcome, StartedProcess } from '../results.js';
import { connectionsOf, localPorts } from '../sandbox/network.js';
import { explainOutside } from '../sandbox/outside.js';
import { allowsWrites, type Command, clearedPaths, directWrites, removesOnlyEmptyFolders } from '../sandbox/reach.js';
import { viewOf } from '../sandbox/view.js';
import { sessionOf } from '../state/conversations.js';
import { callHandler, handlerKind } from './handler.js';
import type { ActionKind, Executed } from './kind.js';

const STOPPED = refuse('cancelled', 'The command was stopped before it ended, and none of its changes were applied.');

const WRITES_ANYWHERE =
  'Its writes cannot be held back for review, so it will be able to change any file in the project that is not protected.';

function writesOf({ checked, proposal }: Claim<Command>): ConfinedCommand['writes'] {
  if (checked.conversation.confinement === 'holds-writes') return 'held';
  const direct = directWrites(checked);
  return direct === 'yes' || (direct === 'if-approved' && proposal?.data.approvals.length) ? 'direct' : 'none';
}

/** The command, with all that it may reach. */
function confine(call: CallContext, claim: Claim<Command>, runCall: RunCall): ConfinedCommand {
  const { conversation, action, judgement } = claim.checked;
  const { paths } = conversation.engine;
  const view = viewOf(call.gate, conversation);
  return {
    action,
    root: paths.root as string,
    session: sessionOf(conversation),
    writes: writesOf(claim),
    mayTouch: allowsWrites(conversation),
    keepsHidden: removesOnlyEmptyFolders(claim.checked),
    view,
    ...clearedPaths(judgement.effects, paths, view),
    ports: localPorts(conversation, judgement.effects),
    connect: connectionsOf(call, claim, runCall),
  };
}

function outcomeOf(
  { proposal, checked }: Claim<Command>,
  result: Result<ConfinedResult>,
  command: ConfinedCommand,
): Result<{ value: CommandOutcome }> {
  if (!result.ok) return result;
  const { ok, held, ...output } = result;
  const blocked = [...output.blocked, ...explainOutside(checked.judgement.effects, output)];
  const changes = command.writes !== 'direct' && { changes: [] };
  return { ok, value: { ...output, blocked, proposalId: proposal?.id ?? '', confined: true, ...changes } };
}

async function runConfined(
  call: CallContext,
  claim: Claim<Command>,
  sandbox: Sandbox,
  runCall: RunCall,
): Promise<Executed> {
  const command = confine(call, claim, runCall);
  let actsOutside = command.writes === 'direct' || command.write.length > 0 || command.ports.length > 0;
  const connect: ConfinedCommand['connect'] = async (request, signal) => {
    const verdict = await command.connect(request, signal);
    actsOutside ||= verdict.ok;
    return verdict;
  };
  const executed = await callHandler(call, claim, async (_, { signal }) => {
    const result = await sandbox.run({ ...command, connect, signal });
    if (signal.aborted && result.ok && result.held) await sandbox.changes.discard(result.held.id);
    return result;
  });
  // A command whose only effects were held back has no unknown outcome.
  if (!executed.outcome.ok)
    return executed.status === 'unknown' && !actsOutside ? { outcome: STOPPED, status: 'cancelled' } : executed;
  const result = executed.outcome.value as Result<ConfinedResult>;
  const held = result.ok ? result.held : undefined;
  const outcome = outcomeOf(claim, result, command);
  return { outcome, held };
}

/** A long-running process, with all that it gives redacted. */
function redacted(
  gate: GateContext,
  claim: Claim<Command>,
  command: ConfinedCommand,
  process: ConfinedProcess,
): StartedProcess {
  const { echoes } = claim.checked;
  async function hide<T>(value: T): Promise<T> {
    await gate.secrets.refresh();
    return gate.redactors.model.value(echoes ? echoes.value(value).value : value).value;
  }
  const done = process.done.then((result) => hide(outcomeOf(claim, result, command)));
  return { done, output: () => hide(process.output()), stop: () => process.stop().then(() => done) };
}

async function startConfined(
  call: CallContext,
  claim: Claim<Command>,
  sandbox: Sandbox,
  runCall: RunCall,
): Promise<Executed> {
  const command = confine(call, claim, runCall);
  const executed = await callHandler(call, claim, async (_, { signal }) => {
    const started = await sandbox.start(command);
    // Nobody is left to stop it later.
    if (signal.aborted && started.ok) await started.process.stop();
    return started;
  });
  if (!executed.outcome.ok) return executed;
  const started = executed.outcome.value as Awaited<ReturnType<Sandbox['start']>>;
  if (!started.ok) return { outcome: started };
  // Only the caller's own signal stops it from here on. It is meant to outlast the turn that started it.
  const { signal } = call.options;
  const stop = (): void => void started.process.stop();
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  started.process.done.then(() => signal?.removeEventListener('abort', stop));
  const value = redacted(call.gate, claim, command, started.process);
  return { outcome: { ok: true, value }, isRedacted: true, data: { valueForm: 'dropped' } };
}

/** A `shell` or `exec` action. Without a handler it goes to the sandbox, which confines it if it was judged so. */
export const commandKind: ActionKind<Command> = {
  checkCanRun(gate, kind, handler) {
    if (handler !== undefined || gate.options.sandbox === undefined) handlerKind.checkCanRun(gate, kind, handler);
  },

  reasonsToAsk: (_, checked) =>
    checked.conversation.confinement === 'confines' && directWrites(checked) === 'if-approved' ? [WRITES_ANYWHERE] : [],

  execute(call, claim, runCall) {
    // Without a handler, `checkCanRun` has made sure of a sandbox.
    const sandbox = call.gate.options.sandbox as Sandbox;
    if (claim.checked.conversation.confinement !== undefined)
      return (call.longRunning ? startConfined : runConfined)(call, claim, sandbox, runCall);
    if (call.handler) return handlerKind.execute(call, claim, runCall);
    return callHandler(call, claim, async (action, { proposalId, signal }) => {
      const output = await sandbox.runUnconfined(action, signal);
      return { ...output, proposalId, confined: false, blocked: [] };
    });
  },

  recover: handlerKind.recover,
};
