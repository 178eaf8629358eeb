import { digestOf } from '../../core/digest.js';
import type { Engine } from '../../policy/engine.js';
import type { Rule } from '../../policy/rule.js';
import type { NamedRule, Rules } from '../../policy/rule-set.js';
import type { ConsentAction, Terms } from '../../proposals/proposal.js';
import type { GrantEvent } from '../events.js';
import type { Runtime } from '../runtime.js';
import { IDLE_MS, type Seat } from './conversations.js';
import { fresh, type Held } from './ledger.js';
import type { HeldProposal } from './proposals.js';

/** An "always allow" that a person chose, or a consent that is `saved`. It never lifts an `ask` or `deny` rule, nor anything that a mode denies. */
export interface Grant {
  /** What `gate.revoke` takes. */
  readonly id: string;
  /** What it allows, in words. */
  readonly label: string;
  /** The same, as rules that could stand in a policy file. */
  readonly rules: readonly Rule[];
  /** For a saved consent, which has no rules: the digest of that consent. */
  readonly consent?: string | undefined;
  /** The topmost conversation of the family that it covers. Absent for a saved grant, which covers the scope. */
  readonly conversation?: string | undefined;
  /** The root that its paths are relative to. It holds under no other. */
  readonly root?: string | undefined;
  /** Who chose it. */
  readonly by: string;
  /** When, in milliseconds since the epoch. */
  readonly at: number;
}

export type HeldGrant = Held<Grant>;

const CACHED = 256;
const caches = new WeakMap<Engine, Map<string, Rules>>();

/** Indexes rules that came from the store, and remembers the latest few sets, since they seldom change. */
export function compiled(engine: Engine, rules: readonly NamedRule[]): Rules {
  const cache = caches.get(engine) ?? new Map<string, Rules>();
  caches.set(engine, cache);
  const key = digestOf(rules);
  const known = cache.get(key) ?? engine.compile(rules);
  if (cache.size === CACHED) cache.clear();
  cache.set(key, known);
  return known;
}

/** The row and the event that make a grant. */
export interface Granting {
  readonly row: HeldGrant;
  readonly event: GrantEvent;
}

export function granting(
  runtime: Runtime,
  held: HeldProposal,
  what: Pick<Grant, 'label' | 'rules' | 'consent' | 'conversation' | 'by'>,
): Granting {
  const { root, conversation } = held.data.terms;
  const [id, at, owner] = [runtime.newId(), runtime.clock.now(), what.conversation];
  const data: Grant = { ...what, id, root, at };
  const row = fresh({
    kind: 'grant',
    scope: held.scope,
    id,
    status: 'granted',
    owner: owner ?? '',
    created: at,
    due: owner ? at + IDLE_MS : null,
    data,
  });
  return { row, event: { type: 'granted', at, conversation, title: what.label, by: what.by, grant: id } };
}

/** Where a consent is given. */
interface Venue {
  readonly runtime: Runtime;
  readonly engine: Engine;
  readonly seat: Seat;
}

/** Whether a person gave this very consent before, to be kept. */
export async function isSaved(
  { runtime, engine, seat }: Venue,
  action: ConsentAction,
  bound: Terms['bound'],
): Promise<boolean> {
  if (!action.saved) return false;
  const digest = digestOf({ action, bound });
  const rows = await runtime.ledger.all<HeldGrant>({ kind: 'grant', scope: seat.scope, owner: '' });
  return rows.some(({ trusted, data }) => trusted && data.root === engine.paths.root && data.consent === digest);
}

/** The grant that keeps a consent which a person gave. A grant is stored in clear, so none is made for one with a secret. */
export async function saveConsent(venue: Venue, held: HeldProposal): Promise<Granting | undefined> {
  const { action, bound, secret, title } = held.data.terms;
  const by = held.data.approvals.at(-1)?.by;
  if (action?.kind !== 'consent' || !action.saved || secret || by === undefined) return undefined;
  // A second grant would outlast the revoking of the first.
  if (await isSaved(venue, action, bound)) return undefined;
  return granting(venue.runtime, held, { label: title, rules: [], consent: digestOf({ action, bound }), by });
}

/** The rules of the grants that cover a conversation, if it has any. */
export async function grantedRules(
  runtime: Runtime,
  engine: Engine,
  { scope, lineage }: Seat,
): Promise<Rules | undefined> {
  const owners = ['', (lineage.at(-1) ?? lineage[0]).id];
  const rows = await Promise.all(owners.map((owner) => runtime.ledger.all<HeldGrant>({ kind: 'grant', scope, owner })));
  const rules = rows
    .flat()
    .filter(({ trusted, data }) => trusted && data.root === engine.paths.root)
    .flatMap(({ id, data }) =>
      data.rules.map((rule): NamedRule => ({ id: `grant ${id}`, rule: { ...rule, modes: undefined }, grant: true })),
    );
  return rules.length > 0 ? compiled(engine, rules) : undefined;
}
