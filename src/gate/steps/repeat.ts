import { type Refusal, type Result, refuse } from '../../core/result.js';
import type { Redactor } from '../../redaction/redactor.js';
import type { CallContext, Request } from '../call.js';
import type { GateContext } from '../context.js';
import type { ConversationState } from '../conversation-state.js';
import { type LoadedProposal, loadProposal } from '../settle.js';
import type { Fingerprinted, StoredCall } from '../state/call-ids.js';
import { recallConversation } from '../state/conversations.js';
import { type Retry, stops } from '../state/ledger.js';
import { mayAssume } from './assume.js';
import { concealAction } from './explain.js';

const REUSED = refuse(
  'call_id_reused',
  'This call id was already used for another action, so nothing ran. Make a new call.',
);
const FORGOTTEN = refuse(
  'already_applied',
  'This call was dealt with earlier, and its outcome is no longer kept. It does not run again.',
);

/** A call that has not been made before. */
export interface NewCall {
  readonly ok: true;
  readonly conversation: ConversationState;
  readonly request: Request;
  /** Set if it is only assumed to be new, and its conversation may be outdated. */
  readonly isAssumed?: boolean;
}

/** All that a repeat of a call must equal. */
export function fingerprinted(
  { redactors, secrets }: Pick<GateContext, 'redactors' | 'secrets'>,
  { conversation, request: { asked, bound } }: NewCall,
  after: string | undefined,
): Fingerprinted {
  const shownBy = (redactor: Redactor): unknown => concealAction(redactor, conversation.engine, asked).shown;
  return {
    asked,
    shown: shownBy(redactors.storage),
    shownByPattern: () => shownBy(secrets.storageByPattern),
    after,
    bound,
  };
}

/** What was stored for a call id that has been used: its proposal, or the refusal that it got. */
export async function earlierOutcome(
  gate: GateContext,
  used: StoredCall,
  given: Fingerprinted,
): Promise<LoadedProposal> {
  // Erasing leaves nothing to compare. The call may well have run, so it must not be told to try under a new id.
  if (used.data.request === '') return FORGOTTEN;
  if (!gate.callIds.isRepeat(used, given)) return REUSED;
  if (used.data.refusal) return used.data.refusal;
  const loaded = await loadProposal(gate, used.scope, used.data.proposal ?? '');
  return loaded.ok ? loaded : FORGOTTEN;
}

/** Finds the proposal that a call already has, or that it repeats under the same call id. Otherwise the call is new. */
export async function findProposal(
  call: CallContext,
  request: Result<Request> | undefined,
  claimsNext = false,
): Promise<LoadedProposal | NewCall | Refusal | Retry> {
  const { gate, scope, handle, proposalId, options } = call;
  if (proposalId !== undefined || !handle || !request) return loadProposal(gate, scope, proposalId as string);
  if (!request.ok) return request;
  const isAssumed = claimsNext && !call.hasAssumed && mayAssume(call, request);
  const loaded = await handle.load(isAssumed ? recallConversation : undefined);
  if (stops(loaded)) return loaded;
  call.hasAssumed = true;
  const fresh: NewCall = { ok: true, conversation: loaded.conversation, request, isAssumed };
  if (isAssumed || options.callId === undefined) return fresh;
  const used = await gate.callIds.get(handle, options.callId);
  return used ? earlierOutcome(gate, used, fingerprinted(gate, fresh, options.after)) : fresh;
}
