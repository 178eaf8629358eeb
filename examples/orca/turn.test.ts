import { expect, test } from 'vitest';
import { setUp } from './orca.fixture.js';

const search = (query) => ['search_files', { query: String(query) }];

test('after 12 rounds there is one request without tools, whose calls are dropped', async () => {
  const desk = await setUp();
  const codes = await desk.turn(
    ...Array.from({ length: 12 }, (_, round) => search(round)),
    desk.patch('player.gd', 1, ''),
  );
  expect([codes.length, desk.server.requests.length, desk.server.requests[12].tools, desk.cards]).toEqual([
    12,
    13,
    undefined,
    [],
  ]);
});

test('a loop and a 17th call are refused, and each call gets one result', async () => {
  const desk = await setUp();
  expect(await desk.turn(...Array(4).fill(search('a')))).toEqual(['ok', 'ok', 'ok', 'over_budget']);
  desk.server.steps.push(Array.from({ length: 17 }, (_, index) => search(index)));
  expect(await desk.turn()).toEqual([...Array(16).fill('ok'), 'over_budget']);
  expect(desk.server.requests.at(-1).messages.filter(({ role }) => role === 'tool')).toHaveLength(17);
});

test('a malformed call is refused, and the turn goes on', async () => {
  const desk = await setUp();
  const calls = [
    ['read_file', '{"path":'],
    ['read_file', { file: 'a' }],
    ['toString', {}],
    ['apply_patch', { path: 'res://a.gd' }],
  ];
  expect(await desk.turn(...calls)).toEqual(['invalid', 'invalid', 'denied', 'invalid']);
});

test('a turn keeps its endpoint and model', async () => {
  const [desk, other] = [await setUp(), await setUp()];
  desk.decide = () => void Object.assign(desk.provider, { endpoint: other.server.endpoint, model: 'other' });
  await desk.turn(desk.patch('player.gd', 3, 'var speed = 9'), search('a'));
  expect([desk.server.requests.map(({ model }) => model), other.server.requests]).toEqual([
    Array(3).fill('scripted'),
    [],
  ]);
  await desk.orca.ask('And now?');
  expect(other.server.requests).toMatchObject([{ model: 'other' }]);
});

test('editor context is bounded, and lasts one turn', async () => {
  const desk = await setUp();
  desk.editor = {
    selectedNodes: Array.from({ length: 30 }, (_, index) => `Node${index}`),
    selection: `${'ab '.repeat(4100)}END`,
  };
  await desk.turn();
  desk.editor = {};
  await desk.turn();
  const [first, second] = desk.server.requests.map((request) => JSON.stringify(request.messages));
  expect(first).toMatch(/Node19.*ab ab/);
  expect(first).not.toMatch(/Node20|END/);
  expect(second).not.toMatch(/Node19|ab ab/);
});
