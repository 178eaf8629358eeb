// Every size here is a number of seconds, which pass on fake timers.
import { createGate, definePolicy, type GateOptions, memoryStore, memoryWorkspace, type Store } from 'countersign';
import { connectModel } from 'countersign/chat-completions';
import { guardedFetch, httpApprovals } from 'countersign/transport';
import { createInbox } from 'countersign/ui';
import { fetchRunner } from '../../../../src/adapters/tools/run-fetch.js';
import { messageOf } from '../../../../src/core/errors.js';
import { ADDRESS, chatOn, type Limits, outcome, policy, root, toolCall } from '../limit.js';
import { after, DAY, HOUR, MINUTE, wait } from '../wait.js';

const silent =
  (seconds: number, body = '{"ok":true,"value":{"reviews":[]}}', type = 'application/json'): typeof fetch =>
  (_, init) =>
    after(seconds, new Response(body, { headers: { 'content-type': type } }), init?.signal);

/** Sends a blank line every second, and then `end`. */
const dripping =
  (seconds: number, end = ''): typeof fetch =>
  async () => {
    let left = seconds;
    async function pull(controller: ReadableStreamDefaultController): Promise<void> {
      controller.enqueue(Buffer.from(await after(1, --left > 0 ? '\n' : end)));
      if (left <= 0) controller.close();
    }
    return new Response(new ReadableStream({ pull }), { headers: { 'content-type': 'text/event-stream' } });
  };

async function readEndpoint(fetch: typeof globalThis.fetch): Promise<unknown> {
  const guarded = guardedFetch(ADDRESS, { consented: [ADDRESS], fetch });
  if (!guarded.ok) throw new Error(guarded.message);
  return guarded
    .fetch('/')
    .then((response) => response.text())
    .catch(messageOf);
}

async function hearModel(fetch: typeof globalThis.fetch): Promise<unknown> {
  const model = await connectModel(chatOn(), ADDRESS, { consented: [ADDRESS], fetch });
  return model.ok ? model.converse({ model: 'a', messages: [], tools: {} }) : model;
}

const create = (options: Partial<GateOptions>): Promise<unknown> =>
  outcome(
    createGate({ policy, workspace: memoryWorkspace({}, { root }), ...options })
      .conversation({ mode: 'auto' })
      .propose({ kind: 'edit', changes: [{ path: 'a', base: null, content: '' }] }),
  );

/** Approves a request, a while after it was made. */
async function approve(seconds: number, options: Partial<GateOptions> = {}): Promise<unknown> {
  const gate = createGate({ policy, ...options });
  const asked = await gate.conversation({ mode: 'work' }).propose(toolCall({}));
  if (!asked.ok) throw new Error(asked.message);
  const { id, digest } = await after(seconds, asked.proposal);
  return outcome(gate.approve(id, { by: 'kim', digest }));
}

/** Starts a round of a turn after a while, with a sign of life at intervals. */
async function roundAfter(seconds: number, interval: number): Promise<unknown> {
  const turn = chatOn().startTurn();
  for (let left = seconds; left > 0; left -= interval) await after(Math.min(left, interval), turn).then(turn.touch);
  const round = turn.round();
  turn.end();
  return round;
}

/** Whether a handler that asks for a delay is kept waiting that long. */
async function retryAfter(seconds: number): Promise<unknown> {
  const gate = createGate({ policy });
  const tries: number[] = [];
  function fail(): never {
    tries.push(Date.now());
    throw Object.assign(new Error('Not now.'), { retryAfterMs: seconds * 1000 });
  }
  const consumer = await gate.consume('a', fail, { onlyAsked: true });
  await gate.conversation({ mode: 'work' }).propose(toolCall({}));
  while (tries.length < 2) await after(MINUTE, null);
  await consumer.stop();
  return { hours: Math.round(((tries[1] as number) - (tries[0] as number)) / 1000 / HOUR) };
}

/** How often an inbox has opened a watch on a server that never answers. */
async function watches(seconds: number): Promise<unknown> {
  let count = 0;
  function fetch(url: string | URL, init: RequestInit): Promise<Response> {
    count += Number(String(init.body).includes('"watch"'));
    return silent(DAY)(url, init);
  }
  const stop = createInbox(httpApprovals(ADDRESS, { fetch })).subscribe(() => {});
  await after(seconds + 1, null);
  stop();
  return { reconnected: count > 1 };
}

/** Runs a handler for a while. As it starts, another server cancels its conversation. */
function runCancelled(seconds: number): Promise<unknown> {
  const store = { ...memoryStore(), durable: true };
  const open = () => createGate({ policy, store }).conversation({ id: 'a', mode: 'auto' });
  return open().run(toolCall({}), async (_, { signal }) => {
    await open().cancel();
    return after(seconds, 'done', signal);
  });
}

function slowStore(seconds: number): Store {
  const store = memoryStore();
  return { ...store, durable: true, list: async (query) => after(seconds, await store.list(query)) };
}

const REPLY = 'data: {"choices":[{"delta":{"content":"Hello."},"finish_reason":"stop"}]}\n\n';
const HOOKS = ['docs/limits.md', '`rolesOf` | 2 minutes'] as const;
const TURN = 'src/gate/limits/turn.ts';
const GUARDED = 'src/transport/endpoints/guarded-fetch.ts';
const MODEL = 'docs/adapters/chat-completions.md';
const forFinance = definePolicy({ rules: [{ verdict: 'ask', tool: 'a', approvers: { role: 'finance' } }] });

export const LIMITS: Limits = {
  'a validator': wait(2 * MINUTE, HOOKS, /no answer in two minutes/, (seconds) =>
    create({ validators: [() => after(seconds, true as const)] }),
  ),
  isUnsaved: wait(2 * MINUTE, HOOKS, /editor could not say/, (seconds) =>
    create({ isUnsaved: () => after(seconds, false) }),
  ),
  rolesOf: wait(2 * MINUTE, HOOKS, /no answer in two minutes/, (seconds) =>
    approve(0, { policy: forFinance, rolesOf: () => after(seconds, ['finance']) }),
  ),
  'an unanswered request': wait(DAY, ['docs/approvals.md', '(24 hours)'], /expired/, approve),
  "a store's answer": wait(45, ['docs/stores.md', '45 seconds'], /no answer within 45000 ms/, (seconds) =>
    createGate({ policy, store: slowStore(seconds) }).list(),
  ),
  "a handler's delay": wait(DAY, ['docs/limits.md', '`retryAfterMs` | One day'], /:24\}/, retryAfter),
  "a cancelled conversation's handler": wait(20, ['docs/approvals.md', 'within 20 seconds'], /"unknown"/, runCancelled),
  'a turn': wait(DAY, [TURN, 'Defaults to 24 hours'], /has run for its limit/, (seconds) => roundAfter(seconds, 600)),
  'an idle turn': wait(30 * MINUTE, [TURN, '30 minutes'], /was idle/, (seconds) => roundAfter(seconds, seconds)),
  "an endpoint's silence": wait(MINUTE, [GUARDED, '60 seconds by default'], /nothing for 60000 ms/, (seconds) =>
    readEndpoint(silent(seconds)),
  ),
  "an endpoint's whole answer": wait(10 * MINUTE, [GUARDED, '10 minutes by default'], /600000 ms/, (seconds) =>
    readEndpoint(dripping(seconds)),
  ),
  "a model's silence": wait(4 * MINUTE, [MODEL, '4 minutes of silence'], /nothing for 240000 ms/, (seconds) =>
    hearModel(silent(seconds, REPLY, 'text/event-stream')),
  ),
  "a model's whole answer": wait(10 * MINUTE, [MODEL, '10 minutes in all'], /600000 ms/, (seconds) =>
    hearModel(dripping(seconds, REPLY)),
  ),
  'a fetched page': wait(2 * MINUTE, ['docs/adapters.md', 'two minutes'], /120000 ms/, (seconds) =>
    fetchRunner(dripping(seconds))({ kind: 'fetch', url: ADDRESS }).catch(messageOf),
  ),
  'a call of httpApprovals': wait(35, ['docs/transports.md', '35 s'], /no answer in 35 seconds/, (seconds) =>
    httpApprovals(ADDRESS, { fetch: silent(seconds) }).call('list', { of: 'waiting' }),
  ),
  'a silent watch': wait(45, ['docs/transports.md', '45 s'], /true/, watches),
};
