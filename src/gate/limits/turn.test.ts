import { afterEach, expect, test, vi } from 'vitest';
import { inAnotherProcess } from '../store/rows.fixture.js';
import { createTurn } from './turn.js';

afterEach(() => vi.useRealTimers());

const OVER = { ok: false, code: 'over_budget' };
const tool = (name) => ({ kind: 'tool', name, input: {} });

function call(turn, name, value = 'same') {
  const admitted = turn.admit(tool(name));
  if (admitted.ok) turn.record(tool(name), { ok: true, value, proposal: { id: Math.random() } });
  return admitted.ok;
}

test('counts rounds, calls, and calls in a round', () => {
  const turn = createTurn({ limits: { rounds: 2, calls: 3, callsPerRound: 2 } });
  expect([turn.round().ok, call(turn, 'a'), call(turn, 'b'), call(turn, 'c')]).toEqual([true, true, true, false]);
  expect([turn.round().ok, call(turn, 'c'), call(turn, 'd')]).toEqual([true, true, false]);
  expect(turn.round()).toMatchObject(OVER);
  expect(turn.usage()).toMatchObject({ rounds: 2, calls: 3 });
});

test('counts actions and results in UTF-8 bytes', () => {
  const turn = createTurn({ limits: { bytes: 300 } });
  expect(turn.admit(tool('é'.repeat(150)))).toMatchObject(OVER);
  expect([call(turn, 'a', 'é'.repeat(150)), call(turn, 'b')]).toEqual([true, false]);
});

test.each([
  ['aaaa', false],
  ['abababa', false],
  ['xabcabcabca', false],
  ['aaab', true],
  ['aaaba', true],
  ['abababc', true],
])('with three repeats, the last call of %s is admitted: %s', (names, admitted) => {
  const turn = createTurn({ limits: { repeats: 3 } });
  expect([...names].map((name) => call(turn, name))).toEqual([...Array(names.length - 1).fill(true), admitted]);
});

test('a repeated call whose result changes is no loop, and no result makes record throw', () => {
  const turn = createTurn({ limits: { repeats: 2 } });
  expect([1, 2, new Date(3), new Date(4), 5n, 6].map((value) => call(turn, 'poll', value))).not.toContain(false);
});

test('aborts at its wall time, however active it is', () => {
  vi.useFakeTimers();
  const turn = createTurn({ limits: { wallMs: 100, idleMs: 30 } });
  turn.admit(tool('slow'));
  vi.advanceTimersByTime(99);
  expect(turn.signal.aborted).toBe(false);
  vi.advanceTimersByTime(1);
  expect(turn.signal.reason.name).toBe('TimeoutError');
  expect(turn.admit(tool('a'))).toMatchObject({ ...OVER, message: expect.stringContaining('100 ms') });
});

test('aborts when idle, but not while a call waits for a person', () => {
  vi.useFakeTimers();
  const turn = createTurn({ limits: { idleMs: 30 } });
  turn.admit(tool('slow'));
  vi.advanceTimersByTime(1000);
  turn.record(tool('slow'), { ok: true });
  vi.advanceTimersByTime(29);
  turn.touch();
  vi.advanceTimersByTime(29);
  expect(turn.signal.aborted).toBe(false);
  vi.advanceTimersByTime(1);
  expect(turn.signal.aborted).toBe(true);
});

test.each([100, Number.NaN])('refuses at time %d even if the timer never fired', (later) => {
  let now = 0;
  const turn = createTurn({ limits: { wallMs: 100 }, clock: { now: () => now, after: () => () => {} } });
  now = later;
  expect(turn.round()).toMatchObject(OVER);
});

test('an ended turn refuses, and leaves no timer', () => {
  vi.useFakeTimers();
  const turn = createTurn();
  turn.end();
  expect([turn.admit(tool('a')).ok, vi.getTimerCount(), turn.signal.aborted]).toEqual([false, 0, false]);
});

test('a turn that is never ended does not keep a process alive', async () => {
  const code = `const { createTurn } = await import('${new URL('./turn.ts', import.meta.url)}'); console.log(createTurn().round().ok)`;
  expect(await inAnotherProcess(code)).toContain('true');
});

test("holds the settings still, and leaves the host's own alone", () => {
  const settings = { provider: { endpoint: 'https://a.example' } };
  const turn = createTurn({ settings });
  settings.provider.endpoint = 'https://b.example';
  expect(turn.settings.provider.endpoint).toBe('https://a.example');
  expect(() => Object.assign(turn.settings.provider, settings.provider)).toThrow(TypeError);
  expect(() => Object.assign(turn, { settings })).toThrow(TypeError);
  expect(() => createTurn({ settings: { url: new URL('https://a.example') } })).toThrow('settings.url: is a URL');
});

test.each([{ calls: -1 }, { calls: '5' }, { maxCalls: 5 }])('refuses the limits %o', (limits) => {
  expect(() => createTurn({ limits })).toThrow(expect.objectContaining({ code: 'invalid_option' }));
});
