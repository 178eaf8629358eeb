import { CountersignError } from '../core/errors.js';
import { type Refusal, type Result, refuse } from '../core/result.js';
import { guarded } from './boundary.js';
import { openConversation } from './conversation.js';
import type { GateEvent } from './events.js';
import type { ApplyOptions, Gate, InScope, ListOptions, ProposalResult } from './gate-api.js';
import type { GateOptions } from './options.js';
import { createRuntime, type Runtime } from './runtime.js';
import type { HeldGrant } from './state/grants.js';
import { attempt, RETRY, type Retry } from './state/ledger.js';
import type { HeldProposal } from './state/proposals.js';
import { type Answered, answer, resolve } from './steps/answer.js';
import { apply } from './steps/apply.js';
import { ask } from './steps/ask.js';
import type { AnyHandler } from './steps/execute.js';
import { revert } from './steps/revert.js';
import { load, settle } from './steps/settle.js';
import { proposalView, revealedReviewOf, reviewOf } from './steps/views.js';

const MAX_PAGE = 1000;
const BAD_PAGE = refuse(
  'invalid',
  `limit is a whole number from 1 to ${MAX_PAGE}, and cursor is the next of an earlier page.`,
);
const isPageSize = (limit: number): boolean => Number.isInteger(limit) && limit >= 1 && limit <= MAX_PAGE;

async function list(
  runtime: Runtime,
  { scope = '', status, conversation, limit = 100, cursor }: ListOptions,
): ReturnType<Gate['list']> {
  const [, created, id] = /^(-?[\d.]+) (.+)$/s.exec(cursor ?? '') ?? [];
  if (!isPageSize(limit) || (cursor !== undefined && id === undefined)) return BAD_PAGE;
  const wanted = typeof status === 'string' ? [status] : status;
  // What time has changed must be listed under its new status.
  for (const held of await runtime.ledger.list<HeldProposal>({
    kind: 'proposal',
    scope,
    dueBy: runtime.clock.now(),
    limit: MAX_PAGE,
  }))
    await settle(runtime, held);
  const after = id === undefined ? undefined : { created: Number(created), id };
  const rows = await runtime.ledger.list<HeldProposal>({
    kind: 'proposal',
    scope,
    status: wanted,
    owner: conversation,
    newestFirst: true,
    after,
    limit,
  });
  const last = rows.length === limit ? rows.at(-1) : undefined;
  return {
    ok: true,
    proposals: rows.map((held) => proposalView(runtime, held)),
    ...(last && { next: `${last.created} ${last.id}` }),
  };
}

async function revoke(runtime: Runtime, scope: string, id: string, by: string | undefined): Promise<Result | Retry> {
  const held = await runtime.ledger.get<HeldGrant>('grant', scope, id);
  if (held === undefined) return refuse('not_found', 'There is no such grant in this scope.');
  const { label: title, conversation } = held.data;
  const events = [{ type: 'revoked', at: runtime.clock.now(), conversation, title, by, grant: id } as const];
  return (await runtime.ledger.commit(scope, { remove: [held], events })) ? { ok: true } : RETRY;
}

/**
 * Creates a gate.
 * @throws `invalid_option` for options that are not valid, and `root_mismatch` where policy and workspace disagree.
 * @example
 * const gate = createGate({ policy, workspace: nodeWorkspace(root), approver: terminalApprover() });
 * await gate.conversation({ mode: 'work' }).run({ kind: 'shell', command: 'npm test' }, runCommand);
 */
export function createGate(options: GateOptions): Gate {
  const runtime = createRuntime(options);

  /** Runs a step on a proposal as it stands, and again if another writer gets in first. */
  const withProposal = <T extends { readonly ok: boolean }>(
    id: string,
    { scope = '' }: InScope,
    step: (held: HeldProposal) => Promise<T | Retry> | T,
  ): Promise<T | Refusal> =>
    guarded(runtime, () =>
      attempt<T | Refusal>(async () => {
        const loaded = await load(runtime, scope, id);
        return loaded.ok ? step(loaded.held) : loaded;
      }),
    );

  const answering = (step: () => Promise<Answered>): ProposalResult =>
    guarded(runtime, async () => {
      const answered = await step();
      return answered.ok ? { ok: true, proposal: proposalView(runtime, answered.held) } : answered;
    });

  const gate: Gate = {
    conversation: (conversationOptions) => openConversation(runtime, conversationOptions),

    list: (query = {}) => guarded(runtime, () => list(runtime, query)),
    get: (id, where = {}) => answering(() => load(runtime, where.scope ?? '', id)),
    review: (id, how = {}) =>
      withProposal(id, how, async (held) =>
        how.reveal ? revealedReviewOf(runtime, held, how.by) : reviewOf(runtime, held),
      ),
    subscribe: (listener, { scope = '' } = {}) => runtime.feed.listen(scope, undefined, listener).stop,

    ask: (id, { scope = '', approver = runtime.options.approver } = {}) =>
      answering(async () => {
        if (!approver)
          throw new CountersignError(
            'invalid_option',
            'approver',
            'there is nobody to ask',
            'Pass one here or to createGate.',
          );
        const loaded = await load(runtime, scope, id);
        return loaded.ok ? ask(runtime, loaded.held, approver) : loaded;
      }),
    approve: (id, given) =>
      answering(() =>
        answer(runtime, given?.scope ?? '', id, {
          decision: 'approve',
          by: given?.by,
          digest: given?.digest,
          always: given?.always,
        }),
      ),
    reject: (id, given) =>
      answering(() =>
        answer(runtime, given?.scope ?? '', id, { decision: 'reject', by: given?.by, reason: given?.reason }),
      ),
    amend: (id, given) =>
      answering(() =>
        answer(runtime, given?.scope ?? '', id, {
          decision: 'amend',
          by: given?.by,
          digest: given?.digest,
          action: given?.action,
        }),
      ),
    resolve: (id, given) =>
      answering(() => resolve(runtime, given?.scope ?? '', id, { by: given?.by, outcome: given?.outcome })),

    apply: ((id: string, second?: AnyHandler | ApplyOptions, third?: ApplyOptions) => {
      const [handler, how = {}] = typeof second === 'function' ? [second, third] : [undefined, second ?? third];
      return withProposal(id, how, (held) => apply(runtime, held, { handler, signal: how.signal }, how.context));
    }) as Gate['apply'],
    revert: (id, how = {}) => withProposal(id, how, (held) => revert(runtime, held, how.by)),

    grants: ({ scope = '' } = {}) =>
      guarded(runtime, async () => {
        const rows = await runtime.ledger.all<HeldGrant>({ kind: 'grant', scope });
        return { ok: true, grants: rows.filter(({ trusted }) => trusted).map(({ data }) => data) } as const;
      }),
    revoke: (id, { scope = '', by } = {}) => guarded(runtime, () => attempt(() => revoke(runtime, scope, id, by))),
    audit: ({ scope = '', after, newestFirst, limit = 100 } = {}) =>
      guarded(runtime, async () => {
        if (!isPageSize(limit)) return BAD_PAGE;
        return {
          ok: true,
          events: (await runtime.ledger.records(scope, { after, newestFirst, limit })) as unknown as GateEvent[],
        } as const;
      }),
  };
  return Object.freeze(gate);
}
