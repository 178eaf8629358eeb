import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { setUp } from './orca.fixture.js';
import { Orca } from './orca.js';

const faster = (desk) => desk.patch('player.gd', 3, 'var speed = 9');
const switchToWork = ['request_work_mode', { reason: 'To change the speed.' }];
const offered = (request) => request.tools.map((tool) => tool.function.name);
const create = (path) => ['apply_patch', { path, content: 'text\n' }];

test('Plan neither offers nor runs a change or a game', async () => {
  const desk = await setUp({ mode: 'Plan' });
  const before = desk.read('player.gd');
  const calls = [faster(desk), desk.scene({ op: 'remove_node', node: 'Player' }), ['run_main_scene', {}]];
  expect(await desk.turn(['read_file', { path: 'res://player.gd' }], ...calls)).toEqual([
    'ok',
    'denied',
    'denied',
    'denied',
  ]);
  expect(offered(desk.server.requests[0]).join(' ')).toBe(
    'list_directory read_file search_files read_project_skill request_work_mode verify_game_run',
  );
  expect([desk.cards, desk.read('player.gd')]).toEqual([[], before]);
});

test('a turn may ask for Work once', async () => {
  const desk = await setUp({ mode: 'Plan' });
  desk.decide = () => 'reject';
  expect(await desk.turn(switchToWork, switchToWork, faster(desk))).toEqual(['rejected', 'denied', 'denied']);
  expect(await desk.turn(switchToWork)).toEqual(['rejected']);
  expect(desk.cards).toHaveLength(2);
});

test('a switch approves no change, and counts from the next request', async () => {
  const desk = await setUp({ mode: 'Plan' });
  const before = desk.read('player.gd');
  desk.decide = ({ kind }) => kind === 'edit' && 'reject';
  desk.server.steps.push([switchToWork, faster(desk)]);
  expect(await desk.turn(faster(desk))).toEqual(['ok', 'denied', 'rejected']);
  expect([desk.cards.map(({ kind }) => kind), desk.read('player.gd')]).toEqual([['mode', 'edit'], before]);
});

test('a change waits for Apply, and the card shows what is written', async () => {
  const desk = await setUp({ files: { 'a.gd': 'var a = 1\r\nvar b = 2\r\n' } });
  let whileWaiting;
  desk.decide = async () => {
    whileWaiting = [desk.read('a.gd'), (await desk.orca.setMode('Plan')).code];
  };
  expect(await desk.turn(desk.patch('a.gd', 2, 'var b = 3'))).toEqual(['ok']);
  expect(whileWaiting).toEqual(['var a = 1\r\nvar b = 2\r\n', 'busy']);
  expect(desk.cards[0].files[0].hunks[0].lines.at(-1).text).toBe('var b = 3');
  expect(desk.read('a.gd')).toBe('var a = 1\r\nvar b = 3\r\n');
});

test('no card offers to allow later changes unseen', async () => {
  const desk = await setUp();
  await desk.turn(create('res://lib/a.txt'), desk.scene({ op: 'remove_node', node: 'Player' }));
  expect(desk.cards.map(({ offers }) => offers)).toEqual([[], []]);
});

test('a file that exists needs the hash that read_file gave', async () => {
  const desk = await setUp();
  const [name, input] = faster(desk);
  const calls = [[name, { ...input, base_hash: desk.hash('main.tscn') }], create('res://AGENTS.md')];
  expect(await desk.turn(['read_file', { path: 'res://player.gd', end_line: 1 }], ...calls)).toEqual([
    'ok',
    'stale',
    'stale',
  ]);
  expect([desk.outcomes[0].sha256, desk.cards]).toEqual([input.base_hash, []]);
});

test.each([
  ['stale', (desk) => desk.write('player.gd', 'extends Node\n')],
  ['unsaved', (desk) => void Object.assign(desk.editor, { unsaved: ['res://player.gd'] })],
])('Apply checks again, and finds the file %s', async (code, meanwhile) => {
  const desk = await setUp();
  desk.decide = () => meanwhile(desk);
  expect(await desk.turn(faster(desk))).toEqual([code]);
  expect(desk.read('player.gd')).not.toContain('= 9');
});

test('an unsaved script and an open scene are refused under any spelling', async () => {
  const desk = await setUp();
  desk.editor = { unsaved: ['res://player.gd'], openScenes: ['res://main.tscn'] };
  const alias = desk.patch('skills/../player.gd', 3, 'var speed = 9');
  const scene = desk.scene({ op: 'remove_node', node: 'Player' });
  expect(await desk.turn(faster(desk), alias, scene)).toEqual(['unsaved', 'unsaved', 'unsaved']);
  expect(desk.cards).toEqual([]);
});

test('nothing outside res://, behind a link or in the add-on is reached', async () => {
  const desk = await setUp({ files: { '../outside.txt': 'needle', 'addons/orca/a.txt': 'needle' } });
  symlinkSync('../outside.txt', join(desk.root, 'link.txt'));
  symlinkSync('skills', join(desk.root, 'inner'));
  for (const path of [
    '../outside.txt',
    join(desk.root, '../outside.txt'),
    'link.txt',
    'inner/a.txt',
    'addons/orca/a.txt',
  ])
    expect(await desk.turn(['read_file', { path: `res://${path}` }], create(`res://${path}`))).toEqual([
      'denied',
      'denied',
    ]);
  const looks = [
    ['search_files', { query: 'needle' }],
    ['list_directory', { path: 'res://addons' }],
  ];
  expect(await desk.turn(...looks, ['read_file', { path: 'user://a' }])).toEqual(['ok', 'ok', 'invalid']);
  expect([desk.outcomes[0].matches, desk.outcomes[1].entries, desk.cards]).toEqual([[], [], []]);
});

test('reads, listings and searches are bounded', async () => {
  const many = Object.fromEntries(Array.from({ length: 501 }, (_, index) => [`many/${index}`, '']));
  const desk = await setUp({ files: { ...many, 'long.txt': 'line\n'.repeat(1000), 'wide.txt': 'a '.repeat(70_000) } });
  await desk.turn(
    ['read_file', { path: 'res://long.txt', start_line: 11 }],
    ['read_file', { path: 'res://wide.txt' }],
    ['list_directory', { path: 'res://many' }],
    ['search_files', { query: 'LINE', path: 'res://' }],
  );
  expect(desk.outcomes).toMatchObject([
    { endLine: 410, cut: true },
    { code: 'too_large' },
    { entries: { length: 500 }, cut: true },
    { matches: { length: 100 }, cut: true },
  ]);
});

test('Revert needs Work, and a saved file that nobody has changed', async () => {
  const desk = await setUp();
  await desk.turn(create('res://new.txt'));
  const [{ id }] = await desk.orca.revertible();
  await desk.orca.setMode('Plan');
  expect((await desk.orca.revert(id)).code).toBe('denied');
  await desk.orca.setMode('Work');
  desk.write('new.txt', 'mine\n');
  expect([(await desk.orca.revert(id)).code, desk.read('new.txt')]).toEqual(['stale', 'mine\n']);
  desk.write('new.txt', 'text\n');
  desk.editor = { unsaved: ['res://new.txt'] };
  expect((await desk.orca.revert(id)).code).toBe('unsaved');
  desk.editor = {};
  expect([(await desk.orca.revert(id)).ok, existsSync(join(desk.root, 'new.txt'))]).toEqual([true, false]);
});

test('a waiting card and Revert survive a restart', async () => {
  const desk = await setUp();
  const before = desk.read('player.gd');
  desk.decide = () => 'defer';
  expect(await desk.turn(faster(desk))).toEqual(['pending']);
  await desk.restart();
  desk.decide = () => 'approve';
  expect(await desk.orca.resume()).toMatchObject([{ ok: true }]);
  expect([desk.cards[1].digest, desk.read('player.gd')]).toEqual([
    desk.cards[0].digest,
    expect.stringContaining('= 9'),
  ]);
  await desk.restart();
  expect(await desk.orca.resume()).toEqual([]);
  await desk.orca.revert(desk.cards[0].id);
  expect(desk.read('player.gd')).toBe(before);
});

test.each([
  ['approve', true],
  ['reject', false],
])('a change that a buffer held up can be answered again: %s', async (answer, ok) => {
  const desk = await setUp();
  desk.decide = () => void Object.assign(desk.editor, { unsaved: ['res://player.gd'] });
  await desk.turn(faster(desk));
  Object.assign(desk, { editor: {}, decide: () => answer });
  expect(await desk.orca.resume()).toMatchObject([{ ok }]);
  expect([desk.read('player.gd').includes('= 9'), await desk.orca.resume()]).toEqual([ok, []]);
});

test('a card may wait for an hour, and the turn goes on', async () => {
  const desk = await setUp();
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  desk.decide = () => void vi.setSystemTime(Date.now() + 3_600_000);
  expect(await desk.turn(faster(desk), ['read_file', { path: 'res://player.gd' }])).toEqual(['ok', 'ok']);
});

test('Stop cancels the card that is up', async () => {
  const desk = await setUp();
  const stop = new AbortController();
  desk.decide = () => new Promise(() => stop.abort());
  desk.server.steps.push([faster(desk)]);
  expect(await desk.orca.ask('Go on.', stop.signal)).toMatchObject({ code: 'cancelled' });
  expect([await desk.orca.resume(), desk.read('player.gd').includes('= 9')]).toEqual([[], false]);
});

test('a session is not kept inside the project', async () => {
  const { root, provider } = await setUp();
  expect(() => new Orca({ root, provider, storage: join(root, 'user/a') })).toThrow('inside the project');
  expect(existsSync(join(root, 'user'))).toBe(false);
});
