import { expect, test, vi } from 'vitest';
import { ok, setup, tool } from '../../gate/gate.fixture.js';
import { DAY, MINUTE } from '../../gate/time.js';
import { STILL_WAITING } from './advance.js';
import { consumeAnswers } from './consume-answers.js';

/**
 * A support agent's next calls, from all that it is shown. Like a real model it keeps no state, gives each call a new
 * id, and never words an email the same way twice.
 * @param shown - `{ user }`, `{ said }`, `{ call, id, input }` or `{ result, id }` for each item.
 */
function nextCalls(all) {
  // It pays no heed to a notice, so that only the adapter can keep it from repeating a call.
  const shown = all.filter(({ user }) => !user?.startsWith('(Automatic'));
  const last = shown.at(-1);
  const calling = (name, input) => ({ id: `call_${crypto.randomUUID()}`, name, input });
  if (last.user?.startsWith('Refund'))
    return last.user.match(/\d+|lookup/g).map((it) => (+it ? calling('refund', { amount: +it }) : calling(it, {})));
  if (last.user === 'Mail me') return [calling('email', { text: crypto.randomUUID() })];
  const results = shown.slice(shown.findLastIndex((item) => !('result' in item)) + 1);
  const isRefunded = results.some(({ result }) => result.includes('refunded'));
  return isRefunded ? [calling('email', { text: crypto.randomUUID() })] : [];
}

/** What providers demand of a history: each call has its own id, follows the user or a result, and is answered at once. */
function checkWellFormed(shown) {
  const ids = shown.flatMap((item) => (item.call ? item.id : []));
  expect(new Set(ids).size).toBe(ids.length);
  const open = new Set();
  for (const [place, item] of shown.entries()) {
    if (item.call) open.add(item.id) && expect(shown[place - 1]).not.toHaveProperty('said');
    else if ('result' in item) expect(open.delete(item.id)).toBe(true);
    else expect([...open]).toEqual([]);
  }
  expect([...open]).toEqual([]);
}

/**
 * A desk with any number of servers, which share only the gate's store and the host's history.
 * @param framework - Is given the desk's `tools` and `model`, and `beforeSave` to call. Returns `advance(chat, message)`,
 * and `copies(chats)`, which resumes each conversation from its own copy of the history, with no `advance`.
 */
export function supportDesk(framework, { approvers, moreRules = [], ...options } = {}) {
  const rules = [
    ...moreRules,
    { verdict: 'ask', tool: 'refund', approvers },
    { verdict: 'allow', tool: ['email', 'lookup'] },
  ];
  const made = setup({ config: { rules }, chat: { id: 'ticket' }, ...options });
  const ran = { refund: [], email: [], lookup: [] };
  const record = (name, result) => (input, proposalId) => {
    ran[name].push({ ...input, proposalId });
    return result(input);
  };
  const tools = {
    refund: record('refund', () => ({ status: 'refunded' })),
    email: record('email', () => 'sent'),
    lookup: record('lookup', () => 'found'),
  };
  const prompts = [];
  const outage = { when: () => false, ofSaving: () => false };
  function beforeSave() {
    if (outage.ofSaving()) throw new Error('The history cannot be saved.');
  }
  async function model(shown) {
    checkWellFormed(shown);
    await new Promise((resolve) => setImmediate(resolve));
    if (await outage.when(shown)) throw new Error('The model is down.');
    prompts.push(shown);
    return nextCalls(shown);
  }
  const host = framework({ tools, model, beforeSave });
  const server = () => made.open().conversation({ mode: 'work', id: 'ticket' });
  const advance = async (message) => (await host.advance(server(), message)).waiting;
  /** What the model was last shown as the result of each call of a tool. */
  const told = (name = 'refund') => {
    const shown = prompts.at(-1);
    const isOfTool = ({ id }) => shown.some((item) => item.id === id && item.call === name);
    return shown.filter((item) => 'result' in item && isOfTool(item)).map(({ result }) => result);
  };
  const counts = () => [ran.refund.length, ran.email.length];
  return { ...made, host, server, advance, ran, counts, prompts, told, outage };
}

const containing = (text) => expect.stringContaining(text);

/** What must hold of resuming in every framework. */
export function testResuming(framework) {
  const desk = (options) => supportDesk(framework, options);

  test('the user writes while a call waits, and it still runs once it is approved', async () => {
    const { advance, approve, counts, told, ran, prompts } = desk();
    const [proposal] = await advance('Refund 900');
    expect(await advance('Any news?')).toEqual([proposal]);
    expect([told(), prompts.at(-1).at(-1)]).toEqual([[STILL_WAITING], { user: 'Any news?' }]);
    expect(proposal.toolCallId).toBe(prompts.at(-1).find(({ call }) => call).id);
    await advance('Hello?');
    await approve(proposal);
    expect(await advance()).toEqual([]);
    expect([counts(), told()]).toEqual([[1, 1], [containing('refunded')]]);
    expect(ran.refund).toEqual([{ amount: 900, proposalId: proposal.id }]);
    await advance('Thanks.');
    expect([counts(), told(), told('email')]).toEqual([[1, 1], [containing('refunded')], [containing('sent')]]);
    const said = prompts.at(-1).flatMap(({ user }) => (user && !user.startsWith('(Automatic') ? user : []));
    expect(said).toEqual(['Refund 900', 'Any news?', 'Hello?', 'Thanks.']);
  });

  test('a message that comes after the answer finds the call done', async () => {
    const { advance, approve, counts, prompts } = desk();
    await approve((await advance('Refund 900'))[0]);
    expect(await advance('Any news?')).toEqual([]);
    expect(counts()).toEqual([1, 1]);
    expect(prompts.at(-1)).toContainEqual({ user: 'Any news?' });
  });

  test.each([
    ['rejected', ({ gate }, { id }) => gate.reject(id, { by: 'reviewer', reason: 'too much' }), 'too much'],
    ['left to expire', ({ clock }) => clock.advance(2 * DAY), 'in time'],
  ])('the model is told of a call that was %s after the user wrote', async (_, answer, text) => {
    const made = desk();
    const [proposal] = await made.advance('Refund 900');
    await made.advance('Any news?');
    await answer(made, proposal);
    expect(await made.advance()).toEqual([]);
    expect([made.counts(), made.told()]).toEqual([[0, 0], [containing(text)]]);
    await made.advance('Why?');
    expect(made.told()).toEqual([containing(text)]);
  });

  test.each([
    [0, 1],
    [1, 0],
  ])('two steps that wait are resumed as they are answered: %i, then %i', async (first, second) => {
    const { advance, approve, ran, told } = desk();
    await advance('Refund 1');
    const proposals = await advance('Refund 2');
    await approve(proposals[first]);
    expect(await advance()).toEqual([proposals[second]]);
    expect(told().sort()).toEqual([STILL_WAITING, containing('refunded')]);
    await approve(proposals[second]);
    expect(await advance()).toEqual([]);
    expect([ran.refund.map(({ amount }) => amount), ran.email.length]).toEqual([[first + 1, second + 1], 2]);
  });

  test('two steps that were both answered are resumed by one call', async () => {
    const { advance, approve, counts, told } = desk();
    await advance('Refund 1');
    for (const proposal of await advance('Refund 2')) await approve(proposal);
    expect([await advance(), counts()[0], told()]).toEqual([[], 2, ['refunded', 'refunded'].map(containing)]);
  });

  test('the other calls of a step that waits run once', async () => {
    const { advance, approve, ran, told } = desk();
    const [one, two] = await advance('Refund 1 and 2, and lookup');
    await advance('Any news?');
    await approve(one);
    expect(await advance()).toEqual([two]);
    await approve(two);
    await advance();
    expect([ran.refund.length, ran.lookup.length, ran.email.length]).toEqual([2, 1, 1]);
    expect([...told(), ...told('lookup')]).toEqual(['refunded', 'refunded', 'found'].map(containing));
  });

  test('the run stays paused after the first of two approvals', async () => {
    const { advance, approve, counts, prompts } = desk({ approvers: { count: 2 } });
    const [proposal] = await advance('Refund 900');
    await approve(proposal, 'first');
    expect(await advance()).toMatchObject([{ id: proposal.id, approvals: [{ by: 'first' }] }]);
    expect([counts(), prompts.length]).toEqual([[0, 0], 1]);
    await approve(proposal, 'second');
    expect([await advance(), counts()]).toEqual([[], [1, 1]]);
  });

  test('the run stays paused if an approver has lost their role, or roles cannot be looked up', async () => {
    const roles = { first: () => ['finance'], second: () => ['finance'] };
    const made = desk({ approvers: { role: 'finance' }, rolesOf: async ({ by }) => roles[by]() });
    const [proposal] = await made.advance('Refund 900');
    await made.approve(proposal, 'first');
    roles.first = () => Promise.reject(new Error('down'));
    await expect(made.advance()).rejects.toThrow('try again');
    roles.first = () => [];
    expect(await made.advance()).toMatchObject([{ id: proposal.id, status: 'pending' }]);
    expect([made.counts(), made.prompts.length]).toEqual([[0, 0], 1]);
    await made.approve(proposal, 'second');
    expect([await made.advance(), made.counts()]).toEqual([[], [1, 1]]);
  });

  test('a message gets its reply although the approval has just ceased to count', async () => {
    let roles = ['finance'];
    const made = desk({ approvers: { role: 'finance' }, rolesOf: () => roles });
    await made.approve((await made.advance('Refund 900'))[0]);
    roles = [];
    expect(await made.advance('Any news?')).toMatchObject([{ status: 'pending' }]);
    expect(made.told()).toEqual([STILL_WAITING]);
    expect(made.prompts.at(-1)).toContainEqual({ user: 'Any news?' });
    roles = ['finance'];
    await made.approve((await made.advance())[0]);
    expect([await made.advance(), made.counts()]).toEqual([[], [1, 1]]);
  });

  test.each([[[]], [['Any news?']]])('later turns say what an amended call did, after %j', async (between) => {
    const { gate, advance, approve, ran, told } = desk();
    const [{ id, digest, toolCallId }] = await advance('Refund 900');
    for (const message of between) await advance(message);
    const { proposal } = ok(await gate.amend(id, { digest, by: 'reviewer', action: tool('refund', { amount: 120 }) }));
    expect(await advance()).toMatchObject([{ id: proposal.id, toolCallId }]);
    await approve(proposal);
    await advance();
    await advance('How much was it?');
    expect(ran.refund).toEqual([{ amount: 120, proposalId: proposal.id }]);
    expect(told()[0]).toMatch(/amended.*120/s);
  });

  test('servers that resume at once go on once', async () => {
    const { advance, approve, counts, prompts } = desk();
    await approve((await advance('Refund 900'))[0]);
    await Promise.all([advance(), advance(), advance()]);
    expect([counts(), prompts.length]).toEqual([[1, 1], 3]);
  });

  test('a message that comes during a resumed run is not lost', async () => {
    const { advance, approve, counts, prompts, told } = desk();
    await approve((await advance('Refund 900'))[0]);
    await Promise.all([advance(), advance('Any news?')]);
    expect([counts(), told('email')]).toEqual([[1, 1], [containing('sent')]]);
    expect(prompts.at(-1).at(-1)).toEqual({ user: 'Any news?' });
  });

  test('of two runs that resume from copies of the history, only one makes new calls', async () => {
    const { host, server, advance, approve, counts, prompts } = desk();
    await approve((await advance('Refund 900'))[0]);
    await host.copies([server(), server()]);
    expect(counts()).toEqual([1, 1]);
    expect(JSON.stringify(prompts)).toContain('Another run has already gone on');
  });

  test.each(['refunded', 'sent'])('a run whose model fails after "%s" is taken up again', async (text) => {
    const { advance, approve, counts, outage, told, prompts } = desk();
    await approve((await advance('Refund 900'))[0]);
    outage.when = (shown) => shown.at(-1).result?.includes(text);
    await expect(advance()).rejects.toThrow('The model is down.');
    outage.when = () => false;
    await advance();
    expect([counts(), told('email'), prompts.length]).toEqual([[1, 1], [containing('sent')], 3]);
  });

  test.each(['refunded', 'sent'])('another server takes over a run that dies after "%s"', async (text) => {
    const { host, open, store, clock, advance, approve, counts, outage, prompts } = desk();
    await approve((await advance('Refund 900'))[0]);
    let isDead = false;
    const commit = (batch) => (isDead ? new Promise(() => {}) : store.commit(batch));
    outage.when = (shown) => {
      isDead ||= Boolean(shown.at(-1).result?.includes(text));
      return isDead && new Promise(() => {});
    };
    host.advance(open({ store: { ...store, commit } }).conversation({ mode: 'work', id: 'ticket' }));
    await expect.poll(() => isDead, { timeout: 30_000 }).toBe(true);
    outage.when = () => false;
    await clock.advance(2 * MINUTE);
    expect([await advance(), counts()]).toEqual([[], [1, 1]]);
    expect(prompts.at(-1).at(-1).result).toMatch(/sent|Another run has already gone on/);
  });

  test('an allowed call is not repeated after the model fails', async () => {
    const { advance, counts, outage, told } = desk();
    outage.when = (shown) => 'result' in shown.at(-1);
    await expect(advance('Mail me')).rejects.toThrow('The model is down.');
    outage.when = () => false;
    await advance();
    expect([counts(), told('email')]).toEqual([[0, 1], [containing('sent')]]);
  });

  /** Takes a desk to where a tool has just run, and nothing could be saved since. */
  async function losingResultOf(name, message) {
    const made = desk();
    if (message === undefined) await made.approve((await made.advance('Refund 900'))[0]);
    made.outage.ofSaving = () => made.ran[name].length > 0;
    await expect(made.advance(message)).rejects.toThrow('cannot be saved');
    made.outage.ofSaving = () => false;
    return made;
  }

  test.each([
    ['the approved call', 'refund', undefined, [1, 1]],
    ['the call after it', 'email', undefined, [1, 1]],
    ['a call that never paused', 'email', 'Mail me', [0, 1]],
  ])('nothing runs twice if the result of %s was not saved', async (_, name, message, expected) => {
    const { advance, counts, ran } = await losingResultOf(name, message);
    expect([await advance(), counts()]).toEqual([[], expected]);
    await advance('Mail me');
    expect(ran.email).toHaveLength(2);
  });

  test('if the user writes after a result was not saved, the model is told that the call may have run', async () => {
    const { advance, prompts } = await losingResultOf('email', 'Mail me');
    await advance('Any news?');
    expect(JSON.stringify(prompts.at(-1))).toMatch(/may have run.*email|email.*(may have run|sent)/);
  });

  test('a step with an approved, a rejected and an amended call tells the model of each', async () => {
    const { gate, advance, approve, ran, told } = desk();
    const waiting = await advance('Refund 1, 2 and 3');
    const [one, two, three] = waiting.toSorted((a, b) => a.action.input.amount - b.action.input.amount);
    await advance('Any news?');
    await gate.reject(two.id, { by: 'reviewer', reason: 'too much' });
    const amendment = { digest: three.digest, by: 'reviewer', action: tool('refund', { amount: 120 }) };
    await approve(ok(await gate.amend(three.id, amendment)).proposal);
    expect(await advance()).toEqual([one]);
    await approve(one);
    await advance();
    await advance('Thanks.');
    expect(ran.refund.map(({ amount }) => amount).sort()).toEqual([1, 120]);
    expect(told()).toEqual(expect.arrayContaining(['refunded', 'too much', '120'].map(containing)));
  });

  test('the model is told of an approved call that has come to need more approvers, and the run goes on', async () => {
    const moreRules = [{ verdict: 'ask', tool: 'refund', over: { sum: 'amount', max: 200 }, approvers: 2 }];
    const { advance, approve, ran, told } = desk({ moreRules });
    await advance('Refund 150');
    for (const proposal of await advance('Refund 151')) {
      await approve(proposal);
      await advance();
    }
    expect([await advance('Any news?'), ran.refund.length]).toEqual([[], 1]);
    expect(told()).toContainEqual(containing('Propose it again'));
  });

  test('of parallel calls that together pass a limit, the one that loses pauses', async () => {
    const rules = [
      { verdict: 'allow', tool: '*' },
      { verdict: 'ask', tool: 'refund', over: { sum: 'amount', max: 100 } },
    ];
    const { advance, ran } = desk({ config: { rules } });
    expect([(await advance('Refund 60 and 70')).length, ran.refund.length]).toEqual([1, 1]);
  });

  test('an approved call is not lost to a turn that has ended', async () => {
    const { host, server, advance, approve, counts } = desk();
    await approve((await advance('Refund 900'))[0]);
    const chat = server();
    chat.startTurn().end();
    await expect(host.advance(chat)).rejects.toThrow(/the turn has ended/);
    expect([await advance(), counts()]).toEqual([[], [1, 1]]);
  });

  test('a run stays paused while the store fails', async () => {
    const { host, open, store, advance, approve, counts } = desk();
    await approve((await advance('Refund 900'))[0]);
    const get = (key) => (key.kind === 'call' ? Promise.reject(new Error('down')) : store.get(key));
    const broken = open({ store: { ...store, get, getMany: undefined } }).conversation({ mode: 'work', id: 'ticket' });
    await expect(host.advance(broken)).rejects.toThrow(/store/);
    expect([await advance(), counts()]).toEqual([[], [1, 1]]);
  });

  test('a consumer resumes the run', async () => {
    const { gate, advance, approve, counts } = desk();
    const consumer = await consumeAnswers(gate, () => advance());
    await approve((await advance('Refund 900'))[0]);
    await expect.poll(counts, { timeout: 30_000 }).toEqual([1, 1]);
    await consumer.stop();
  });

  test('a step of many parallel calls makes Node warn of no leak', async () => {
    const { advance, ran } = desk();
    const warn = vi.spyOn(process, 'emitWarning');
    await advance(`Refund nothing, but ${'lookup '.repeat(8)}`);
    const warnings = warn.mock.calls.map(String);
    warn.mockRestore();
    expect([ran.lookup.length, warnings]).toEqual([8, []]);
  });

  test.each([
    ['cancelled', ({ server }) => server().cancel()],
    ['erased', ({ gate }) => gate.erase({ conversation: 'ticket', by: 'reviewer' })],
  ])('a consumer is not held up by a conversation that was %s while it waited', async (_, end) => {
    const made = desk();
    await made.advance('Refund 900');
    await end(made);
    expect([await made.advance(), made.counts()]).toEqual([[], [0, 0]]);
  });

  test('a conversation goes on after 31 idle days, and what waited then does not run', async () => {
    const { gate, clock, advance, approve, counts, told } = desk();
    await approve((await advance('Refund 900'))[0]);
    for (let day = 0; day < 32; day++) {
      await clock.advance(DAY);
      await gate.list();
    }
    expect(await advance('Hello again.')).toEqual([]);
    expect([counts(), told()]).toEqual([[0, 0], [containing('nothing ran')]]);
    await approve((await advance('Refund 900'))[0]);
    expect([await advance(), counts()]).toEqual([[], [1, 1]]);
  });
}
