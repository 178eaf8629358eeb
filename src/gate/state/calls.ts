import { digestOf, sha256 } from '../../core/digest.js';
import type { Refusal } from '../../core/result.js';
import type { Runtime } from '../runtime.js';
import { IDLE_MS, type Seat } from './conversations.js';
import { fresh, type Held } from './ledger.js';

/** What a call id was used for. It outlives its proposal, so that a late repeat still runs nothing. */
export interface CallData {
  /** The digest of the request, redacted. */
  readonly request: string;
  readonly proposal?: string;
  /** Where no proposal was made: why. */
  readonly refusal?: Refusal;
}

export type HeldCall = Held<CallData>;

const idOf = (seat: Seat, callId: string): string => sha256(JSON.stringify([seat.id, callId]));

/** What a repeat under the same call id must equal. */
export function requestDigest(action: unknown, after: string | undefined): string {
  return digestOf({ action, after });
}

export function getCall(runtime: Runtime, seat: Seat, callId: string): Promise<HeldCall | undefined> {
  return runtime.ledger.get<HeldCall>('call', seat.scope, idOf(seat, callId));
}

/** The row that takes a call id. Writing it fails if another call took the id first. */
export function newCall(runtime: Runtime, seat: Seat, callId: string, data: CallData): HeldCall {
  const now = runtime.clock.now();
  return fresh({
    kind: 'call',
    scope: seat.scope,
    id: idOf(seat, callId),
    status: 'used',
    owner: seat.id,
    created: now,
    due: now + IDLE_MS,
    data,
  });
}
