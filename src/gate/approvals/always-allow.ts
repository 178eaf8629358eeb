import { canonicalJson } from '../../core/canonical.js';
import { type Result, refuse } from '../../core/result.js';
import { conversationOf, type GateContext } from '../context.js';
import type { Always } from '../options.js';
import { replayWindowOf } from '../replay/keep.js';
import { REVOKED_GRANT_ROW } from '../replay/rows.js';
import { asUsed, type Grant } from '../state/grants.js';
import { RETRY, type Retry, stops, type Writes } from '../state/ledger.js';
import { checkIntact, hasExpired, type StoredProposal, standingOffers } from '../state/proposal-row.js';
import { assess } from '../steps/assess.js';

/** The grant that takes up one of a proposal's offers, and the writes that make it. */
export async function takeOffer(
  gate: GateContext,
  proposal: StoredProposal,
  by: string,
  { offer, lasts }: Always,
): Promise<Result<{ readonly grant: Grant; readonly writes: Writes }> | Retry> {
  const { root, conversation: givenIn } = proposal.data.terms;
  const chosen = standingOffers(proposal.data).find(({ id }) => id === offer);
  if (chosen === undefined) return refuse('invalid', 'This proposal has no such offer.');
  const loaded = await conversationOf(gate, proposal);
  if (stops(loaded)) return loaded;
  // A child is never looser than its parent, so a grant for a child has to cover the whole family.
  const conversation = lasts === 'saved' ? undefined : loaded.conversation.familyId;
  const { label, rules } = chosen;
  const grant: Grant = { id: gate.newId(), label, rules, conversation, root, by, at: gate.ledger.clock.now() };
  return { ok: true, grant, writes: await gate.grants.writesFor(proposal.scope, givenIn, grant) };
}

async function isCoveredBy(gate: GateContext, grant: Grant, proposal: StoredProposal): Promise<boolean> {
  const { root, policy, action, bound } = proposal.data.terms;
  const offers = standingOffers(proposal.data);
  // A proposal has offers only if a grant could answer it.
  if (offers.length === 0 || !action || root !== grant.root || checkIntact(proposal)) return false;
  const loaded = await conversationOf(gate, proposal);
  if (stops(loaded)) return false;
  const { conversation } = loaded;
  if (grant.conversation !== undefined && grant.conversation !== conversation.familyId) return false;
  // A gate that only answers, such as that of the command line, may not have the policy.
  if (policy !== conversation.engine.digest)
    return offers.some(({ rules }) => canonicalJson(rules) === canonicalJson(grant.rules));
  const assessed = await assess(gate, conversation, action, { bound });
  return assessed.ok && assessed.judgement.verdict === 'allow';
}

/** Lets the other waiting proposals that a new grant covers go on. Each is judged again, with the grants, before it runs. */
export async function releaseCovered(gate: GateContext, scope: string, grant: Grant): Promise<void> {
  const { ledger, proposals } = gate;
  for (const proposal of await ledger.all<StoredProposal>({ kind: 'proposal', scope, status: ['pending'] })) {
    if (hasExpired(proposal, ledger.clock.now()) || !(await isCoveredBy(gate, grant, proposal))) continue;
    const event = { message: `Allowed by "${grant.label}".` };
    await proposals.move(proposal, 'approved', {
      by: grant.by,
      data: { granted: true, allowedBy: [asUsed(grant)] },
      event,
    });
  }
}

/** `gate.revoke`. */
export async function revoke(
  { grants, ledger, options }: Pick<GateContext, 'grants' | 'ledger' | 'options'>,
  scope: string,
  id: string,
  by: string | undefined,
): Promise<Result | Retry> {
  const row = await grants.get(scope, id);
  if (row === undefined) return refuse('not_found', 'There is no such grant in this scope.');
  const { label: title, conversation } = row.data;
  const events = [{ type: 'revoked', at: ledger.clock.now(), conversation, title, by, grant: id } as const];
  // A replay needs it for the calls that it covered.
  const keptMs = row.trusted ? replayWindowOf({ options }) : 0;
  const put =
    keptMs > 0 ? [{ ...row, kind: REVOKED_GRANT_ROW, version: 1, due: ledger.clock.now() + keptMs, spare: true }] : [];
  return (await ledger.commit(scope, { remove: [row], put, events })) ? { ok: true } : RETRY;
}
