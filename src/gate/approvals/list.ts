import { anything, aString, type Checks, checkOptions, listOf, oneOf } from '../../core/options.js';
import { refuse } from '../../core/result.js';
import { STATUSES, type Status } from '../../proposals/proposal.js';
import type { GateContext } from '../context.js';
import type { Gate, ListOptions } from '../gate-api.js';
import { settle } from '../settle.js';
import { asOf, type StoredProposal } from '../state/proposal-row.js';
import { isClockBelieved } from '../upkeep/schedule.js';
import { proposalView } from './views.js';

const MAX_PAGE = 1000;
export const BAD_PAGE = refuse(
  'invalid',
  `limit is a whole number from 1 to ${MAX_PAGE}, and cursor is the next of an earlier page.`,
);
export const isPageSize = (limit: number): boolean => Number.isInteger(limit) && limit >= 1 && limit <= MAX_PAGE;

const aStatus = /* @__PURE__ */ oneOf(...STATUSES);
const OPTIONS: Checks<ListOptions> = {
  scope: aString,
  status: (given, place) => (Array.isArray(given) ? listOf(aStatus) : aStatus)(given, place),
  conversation: aString,
  limit: anything,
  cursor: anything,
};

/** `gate.list`. It shows a proposal as expired when this gate's clock says so, but records that only if the clock is believed. */
export async function list(gate: GateContext, options: ListOptions): ReturnType<Gate['list']> {
  checkOptions('list', options, OPTIONS);
  const { scope = '', status, conversation: owner, limit = 100, cursor } = options;
  const { ledger } = gate;
  const [, created, id] = /^(-?[\d.]+) (.+)$/s.exec(cursor ?? '') ?? [];
  if (!isPageSize(limit) || (cursor !== undefined && id === undefined)) return BAD_PAGE;
  const now = ledger.clock.now();
  const settled = ['running', 'reverting', ...(isClockBelieved(gate) ? ['pending', 'approved'] : [])];
  const due = { kind: 'proposal', scope, status: settled, dueBy: now, limit: MAX_PAGE };
  for (const proposal of await ledger.list<StoredProposal>(due)) await settle(gate, proposal);

  const wanted: readonly Status[] | undefined = typeof status === 'string' ? [status] : status;
  const stored = wanted?.includes('expired') ? [...wanted, 'pending', 'approved'] : wanted;
  const query = { kind: 'proposal', scope, status: stored, owner, newestFirst: true, limit };
  const found: StoredProposal[] = [];
  let after = id === undefined ? undefined : { created: Number(created), id };
  for (let full = true; full && found.length < limit; ) {
    const rows = await ledger.list<StoredProposal>({ ...query, after });
    found.push(...rows.map((row) => asOf(row, now)).filter((row) => wanted?.includes(row.status) ?? true));
    full = rows.length === limit;
    after = rows.at(-1);
  }
  const last = found[limit - 1];
  const proposals = found.slice(0, limit).map((proposal) => proposalView(gate, proposal));
  return { ok: true, proposals, ...(last && { next: `${last.created} ${last.id}` }) };
}
