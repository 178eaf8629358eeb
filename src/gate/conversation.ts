import type { Action } from '../core/action.js';
import { CountersignError } from '../core/errors.js';
import type { Refusal } from '../core/result.js';
import { isHidden } from '../policy/hidden-tools.js';
import type { Tool } from '../policy/tool.js';
import { guarded } from './boundary.js';
import { Calls, type Take } from './calls.js';
import type { Conversation, ConversationOptions, RunOptions, RunResult } from './conversation-api.js';
import { Meter } from './limits/meter.js';
import type { Handler } from './options.js';
import type { Runtime } from './runtime.js';
import { Seating } from './seating.js';
import { startStage } from './stage.js';
import type { Retry } from './state/ledger.js';
import type { Court } from './steps/assess.js';
import { cancelConversation } from './steps/cancel.js';
import { decide } from './steps/decide.js';
import type { AnyHandler } from './steps/execute.js';
import { takeAction, takeRequest } from './steps/intake.js';
import { setMode, spendModeRequest } from './steps/modes.js';

/** Any process must be able to judge a call afresh from the policy alone, so that is where a tool is described. */
function checkRegistered(runtime: Runtime, tool: Tool): void {
  const known = runtime.engine().tools.get(tool.name);
  if (known !== undefined && known.input === tool.input && known.effects === tool.effects) return;
  throw new CountersignError(
    'invalid_option',
    'guard',
    `the policy does not have this tool ${tool.name}`,
    'Add it to definePolicy({ tools }).',
  );
}

/** Opens a host's handle on a conversation. Nothing is read or stored until its first call. */
export function openConversation(
  runtime: Runtime,
  options: ConversationOptions,
  parent?: { readonly seating: Seating; readonly meter: Meter; readonly staged?: true },
): Conversation {
  const seating = new Seating(runtime, options, parent?.seating, parent?.staged);
  const meter = new Meter(runtime, seating, options.id !== undefined, parent?.meter);
  const calls = new Calls(runtime, seating, meter);
  const { id, scope } = seating;
  const seated = <T extends { readonly ok: boolean }>(
    step: (court: Court) => Promise<T | Retry>,
  ): Promise<T | Refusal> => guarded(runtime, () => seating.sit(step));

  const chat: Conversation = {
    id,
    scope,

    run: ((action: Action, second?: AnyHandler | RunOptions, third?: RunOptions) => {
      const take: Take = (engine) => takeAction(engine, action);
      return typeof second === 'function'
        ? calls.run(take, second, third)
        : calls.run(take, undefined, second ?? third);
    }) as Conversation['run'],

    propose: (action, how = {}) => calls.propose(action, how),

    peek: (action, how) => calls.peek(action, how),

    decide: (action, how) => seated((court) => decide(court, action, how?.signal)),

    read: (path, { startLine, endLine, ...how } = {}) =>
      calls.look(path, { as: 'lines', startLine, endLine }, how) as ReturnType<Conversation['read']>,
    list: (path = '.', { glob, recursive, limit, ...how } = {}) =>
      calls.look(path, { as: 'list', glob, recursive, limit }, how) as ReturnType<Conversation['list']>,
    search: ({ path = '.', query, ignoreCase, glob, limit, ...how }) =>
      calls.look(path, { as: 'search', query, ignoreCase, glob, limit }, how) as ReturnType<Conversation['search']>,

    guard<Input, Raw, Value>(tool: Tool<Input, Raw> | string, execute: Handler<Input, Value>) {
      if (typeof tool !== 'string') checkRegistered(runtime, tool);
      const name = typeof tool === 'string' ? tool : tool.name;
      const handler: AnyHandler = (action, call) => execute(action.input, call);
      return (input: Raw, how?: RunOptions) =>
        chat.run({ kind: 'tool', name, input }, handler, how) as Promise<RunResult<Value>>;
    },

    visibleTools: (names) =>
      seated(async ({ engine, modes, rules }) => ({
        ok: true,
        names: names.filter((name) => !modes.some((mode) => isHidden(engine, name, mode, rules))),
      })),

    consent: ((consent, prepare, how) =>
      calls.run(
        (engine) => takeRequest(engine, { ...consent, kind: 'consent' }),
        prepare,
        how,
      )) as Conversation['consent'],

    mode: () => seated(async ({ seat }) => ({ ok: true, mode: seat.mode })),
    setMode: (mode, { by } = {}) => seated((court) => setMode(court, mode, by)),
    requestMode(mode, { reason, ...how }) {
      const turn = meter.turnId;
      const take: Take = (engine) => takeRequest(engine, { kind: 'mode', mode, reason });
      return calls.run(take, undefined, how, (court) => spendModeRequest(court, mode, turn)) as Promise<
        RunResult<string>
      >;
    },

    startTurn: (turnOptions) => meter.start(turnOptions),

    child: (childOptions) => openConversation(runtime, childOptions, { seating, meter }),
    startStage: (stageOptions) =>
      startStage(runtime, stageOptions, (own) => openConversation(runtime, own, { seating, meter, staged: true })),

    cancel: ({ by } = {}) =>
      guarded(runtime, async () => {
        await seating.open();
        await cancelConversation(runtime, scope, id, by);
        return { ok: true } as const;
      }),
  };
  return Object.freeze(chat);
}
