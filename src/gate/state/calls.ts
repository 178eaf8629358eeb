import { digestOf, sha256 } from '../../core/digest.js';
import type { Refusal } from '../../core/result.js';
import type { Runtime } from '../runtime.js';
import { IDLE_MS, type Seat } from './conversations.js';
import { fresh, type Held } from './ledger.js';

/** What a call id was used for. It outlives its proposal, so that a late repeat still runs nothing. */
export interface CallData {
  /** The digest of the request, redacted. */
  readonly request: string;
  /** Where it held a secret: a keyed digest of the exact request, which only whoever has that key can compare. */
  readonly exact?: { readonly key: string; readonly digest: string } | undefined;
  readonly proposal?: string;
  /** Where no proposal was made: why. */
  readonly refusal?: Refusal;
}

export type HeldCall = Held<CallData>;

const idOf = (seat: Seat, callId: string): string => sha256(JSON.stringify([seat.id, callId]));

/** A request as it was made, and redacted. */
export interface Request {
  readonly asked: unknown;
  readonly shown: unknown;
  readonly after: string | undefined;
  readonly bound: unknown;
}

/** What a repeat under the same call id must equal. A plain digest of a password could be guessed at, so that is keyed. */
export function fingerprint(
  runtime: Runtime,
  { asked, shown, after, bound }: Request,
): Pick<CallData, 'request' | 'exact'> {
  const request = digestOf({ action: shown, after, bound });
  if (shown === asked) return { request };
  runtime.pepper ??= crypto.randomUUID();
  const sign = (value: unknown): string => runtime.keyring?.sign(value) ?? digestOf([runtime.pepper, value]);
  return { request, exact: { key: sign('call'), digest: sign(asked) } };
}

/** Whether a request is the one that a call id was used for. */
export function isRepeat(runtime: Runtime, { data }: HeldCall, given: Request): boolean {
  const { request, exact } = fingerprint(runtime, given);
  if (exact && exact.key === data.exact?.key) return request === data.request && exact.digest === data.exact.digest;
  const { asked, after, bound } = given;
  // A later release may find a secret where the first found none.
  return request === data.request || digestOf({ action: asked, after, bound }) === data.request;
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
