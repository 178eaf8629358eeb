import type { Action } from '../core/action.js';
import { CountersignError } from '../core/errors.js';
import { mustBe, oneOf, required } from '../core/options.js';
import type { Result } from '../core/result.js';
import type { Engine } from '../policy/engine.js';
import { isHidden } from '../policy/hidden-tools.js';
import type { Tool } from '../policy/tool.js';
import type { LookAction } from '../proposals/look.js';
import { cancelConversation } from './approvals/cancel.js';
import { guarded, withConversation } from './boundary.js';
import type { AnyHandler } from './call.js';
import type { Conversation, RunOptions, RunResult } from './conversation-api.js';
import { exclusive } from './exclusive.js';
import { ConversationHandle } from './handle.js';
import { setMode } from './kinds/mode.js';
import type { Handler } from './options.js';
import { runCall } from './pipeline.js';
import { RESUMING, resuming } from './resuming.js';
import { SECRETS } from './secrets/secrets.js';
import { startStage } from './stage.js';
import { type Take, takeAction, takeHostRequest, takeLook } from './steps/intake.js';
import { mark, report, vouch } from './steps/remember.js';
import { traced } from './telemetry.js';
import { decide, peek, proposeOnly } from './without-running.js';

/** Any process must be able to judge a call afresh from the policy alone, so that is where a tool is described. */
function checkRegistered(engine: Engine, tool: Tool): void {
  const known = engine.tools.get(tool.name);
  if (known !== undefined && known.input === tool.input && known.effects === tool.effects) return;
  throw new CountersignError(
    'invalid_option',
    'guard',
    `the policy does not have this tool ${tool.name}`,
    'Add it to definePolicy({ tools }).',
  );
}

/** Builds the object through which a host uses a conversation. Nothing is read or stored until its first call. */
export function openConversation(handle: ConversationHandle): Conversation {
  const { gate, id, scope } = handle;
  const { context } = handle.options;
  const { telemetry } = gate.ledger;

  const callWith = (options: RunOptions = {}, handler?: AnyHandler) => {
    return { gate, scope, handle, options, handler, context, signal: options.signal };
  };
  const run = (take: Take, options?: RunOptions, handler?: AnyHandler) => runCall(callWith(options, handler), take);

  /** Reads, lists or searches, and gives the fields of what it finds beside `ok`. */
  async function look(path: string, query: LookAction['look'], options: RunOptions): Promise<Result> {
    const result = await run((engine) => takeLook(engine, { kind: 'read', path, look: query }), options);
    return result.ok ? { ok: true, ...(result.value as object) } : result;
  }

  const chat: Conversation = {
    id,
    scope,
    hasSandbox: gate.options.sandbox !== undefined,

    run: ((action: Action, second?: AnyHandler | RunOptions, third?: RunOptions) => {
      const take: Take = (engine) => takeAction(engine, action);
      return typeof second === 'function' ? run(take, third, second) : run(take, second ?? third);
    }) as Conversation['run'],
    start: (action, options) =>
      runCall({ ...callWith(options), longRunning: true }, (engine) => takeAction(engine, action)) as ReturnType<
        Conversation['start']
      >,
    propose: (action, options) =>
      traced(telemetry, { name: 'propose', scope, conversation: id, callId: options?.callId }, () =>
        proposeOnly(callWith(options), action),
      ),
    peek: (action, options) => peek(handle, action, options),
    decide: (action, options) =>
      traced(telemetry, { name: 'decide', scope, conversation: id }, () => decide(handle, action, options)),
    report: (action, result) => withConversation(handle, (conversation) => report(gate, conversation, action, result)),

    read: (path, { startLine, endLine, ...options } = {}) =>
      look(path, { as: 'lines', startLine, endLine }, options) as ReturnType<Conversation['read']>,
    list: (path = '.', { glob, recursive, limit, ...options } = {}) =>
      look(path, { as: 'list', glob, recursive, limit }, options) as ReturnType<Conversation['list']>,
    async search(given) {
      required(mustBe('an object, as in { query }', (value) => typeof value === 'object'))(given, 'search');
      const { path = '.', query, ignoreCase, glob, limit, ...options } = given;
      return look(path, { as: 'search', query, ignoreCase, glob, limit }, options) as ReturnType<
        Conversation['search']
      >;
    },

    guard<Input, Raw, Value>(tool: Tool<Input, Raw> | string, execute: Handler<Input, Value>) {
      if (typeof tool !== 'string') checkRegistered(gate.engine(), tool);
      const name = typeof tool === 'string' ? tool : tool.name;
      const handler: AnyHandler = (action, call) => execute(action.input, call);
      return (input: Raw, options?: RunOptions) =>
        chat.run({ kind: 'tool', name, input }, handler, options) as Promise<RunResult<Value>>;
    },
    visibleTools: (names) =>
      withConversation(handle, ({ engine, modes, rules }) => ({
        ok: true,
        names: names.filter((name) => !modes.some((mode) => isHidden(engine, name, mode, rules))),
      })),

    consent: ((consent, prepare, options) =>
      run(
        (engine) => takeHostRequest(engine, { ...consent, kind: 'consent' }),
        options,
        prepare,
      )) as Conversation['consent'],

    mode: () => withConversation(handle, ({ mode }) => ({ ok: true, mode })),
    setMode: (mode, { by } = {}) =>
      withConversation(handle, (conversation) => setMode(gate.ledger, conversation, mode, by)),
    requestMode: (mode, { reason, ...options }) =>
      run((engine) => takeHostRequest(engine, { kind: 'mode', mode, reason }), options) as Promise<RunResult<string>>,
    mark(given) {
      required(oneOf('untrusted', 'private'))(given, 'mark');
      return withConversation(handle, (conversation) => mark(gate, conversation, given));
    },
    vouch: (destination) => withConversation(handle, (conversation) => vouch(gate, conversation, destination)),
    startTurn: (options) => handle.meter.start(options),
    exclusive: (work, { signal } = {}) => exclusive(handle, work, signal),

    child: (options) => openConversation(new ConversationHandle(gate, options, handle)),
    startStage: (options) =>
      startStage(gate, options, (own) => openConversation(new ConversationHandle(gate, own, handle, true))),
    cancel: ({ by } = {}) =>
      guarded(gate, async () => {
        await handle.open();
        await cancelConversation(gate, handle, by);
        return { ok: true } as const;
      }),
  };
  return Object.freeze(Object.assign(chat, { [SECRETS]: gate.secrets, [RESUMING]: resuming(handle) }));
}
