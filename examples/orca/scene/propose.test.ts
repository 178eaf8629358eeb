import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from '../orca.fixture.js';

const script = (desk, op = 'attach_script') => desk.scene({ op, node: 'Player', file: desk.file('player.gd') });
const child = (desk, path) =>
  desk.scene({ op: 'instantiate_child_scene', parent: '.', name: 'Child', file: desk.file(path) });
const stages = (desk) => desk.cards.splice(0).map(({ stage }) => stage);
const PLAIN = '[gd_scene format=3]\n\n[node name="B" type="Node"]\n';

test('attach and detach each take Trust, then Apply', async () => {
  const desk = await setUp();
  const before = desk.read('main.tscn');
  desk.decide = ({ stage }) => stage === 'apply' && 'reject';
  expect(await desk.turn(script(desk))).toEqual(['rejected']);
  expect(JSON.stringify(desk.cards[0].details)).toContain('not a sandbox');
  expect([stages(desk), desk.read('main.tscn')]).toEqual([['script_trust', 'apply'], before]);
  desk.decide = () => 'approve';
  await desk.turn(script(desk));
  expect(desk.read('main.tscn')).toContain('script = ExtResource("1")');
  await desk.turn(script(desk, 'detach_script'));
  expect([stages(desk), desk.read('main.tscn')]).toEqual([['script_trust', 'apply', 'script_trust', 'apply'], before]);
});

test('Godot is not started before Trust', async () => {
  const desk = await setUp({ godot: ['bash', '-c', 'echo >> "$3/started"', 'godot'], files: { started: '' } });
  desk.decide = () => 'reject';
  await desk.turn(script(desk));
  expect(desk.read('started')).toBe('');
  desk.decide = () => 'approve';
  await desk.turn(script(desk));
  expect(desk.read('started')).toBe('\n');
});

test.each(['script_trust', 'apply'])('a script that changes while the %s card waits is not attached', async (when) => {
  const desk = await setUp();
  desk.decide = ({ stage }) => stage === when && desk.write('player.gd', 'extends Node2D\n');
  expect(await desk.turn(script(desk))).toEqual(['stale']);
  expect(desk.read('main.tscn')).not.toContain('script');
});

test('a raw patch cannot attach a script', async () => {
  const desk = await setUp();
  const created = ['a.tscn', 'a.TSCN', 'a.tres', 'a.escn', 'override.cfg', 'player.gd.uid', 'player.gd.remap'].map(
    (path) => ['apply_patch', { path: `res://${path}`, content: PLAIN }],
  );
  const patched = [desk.patch('main.tscn', 6, 'script = null'), desk.patch('project.godot', 2, '[autoload]')];
  expect([await desk.turn(...created, ...patched), desk.cards]).toEqual([Array(9).fill('denied'), []]);
  expect(existsSync(join(desk.root, 'a.tscn'))).toBe(false);
});

test('a child scene needs Trust only if it can carry a script, and is never the scene itself', async () => {
  const scripted = PLAIN.replace('[node', '[ext_resource type="Script" path="res://player.gd" id="1"]\n\n[node');
  const desk = await setUp({ files: { 'plain.tscn': PLAIN, 'scripted.tscn': scripted } });
  desk.decide = () => 'reject';
  const calls = ['plain.tscn', 'scripted.tscn', 'skills/../main.tscn'].map((path) => child(desk, path));
  expect([await desk.turn(...calls), stages(desk)]).toEqual([
    ['rejected', 'rejected', 'invalid'],
    ['apply', 'script_trust'],
  ]);
});

test('a changed child scene blocks Apply, also after a restart, and does not block Revert', async () => {
  const desk = await setUp({ files: { 'b.tscn': PLAIN } });
  desk.decide = () => 'defer';
  await desk.turn(child(desk, 'b.tscn'));
  await desk.restart();
  desk.write('b.tscn', `${PLAIN}\n`);
  desk.decide = () => 'approve';
  expect(await desk.orca.resume()).toMatchObject([{ code: 'stale' }]);
  expect(await desk.turn(child(desk, 'b.tscn'))).toEqual(['ok']);
  desk.write('b.tscn', PLAIN);
  expect(await desk.orca.revert(desk.cards.at(-1).id)).toMatchObject({ ok: true });
});

test('an open scene gets no Trust card, and an open child scene is no obstacle', async () => {
  const desk = await setUp({ files: { 'b.tscn': PLAIN } });
  desk.editor = { openScenes: ['res://main.tscn'] };
  expect([await desk.turn(script(desk)), desk.cards]).toEqual([['unsaved'], []]);
  desk.editor = { openScenes: ['res://b.tscn'] };
  expect(await desk.turn(child(desk, 'b.tscn'))).toEqual(['ok']);
});

test('Trust that is given after a restart still leads to Apply', async () => {
  const desk = await setUp();
  desk.decide = () => 'defer';
  await desk.turn(script(desk));
  await desk.restart();
  desk.decide = () => 'approve';
  expect(await desk.orca.resume()).toMatchObject([{ ok: true }]);
  expect(stages(desk)).toEqual(['script_trust', 'script_trust', 'apply']);
  expect(desk.read('main.tscn')).toContain('res://player.gd');
});

test('a scene is created, and one with CRLF and a byte order mark keeps them', async () => {
  const saved = `\ufeff${PLAIN.replaceAll('\n', '\r\n')}`;
  const desk = await setUp({ files: { 'main.tscn': saved } });
  await desk.turn(
    ['propose_scene_changes', { path: 'res://b.tscn', operation: { op: 'create_scene', name: 'B', type: 'Node' } }],
    desk.scene({ op: 'set_property', node: '.', property: 'process_priority', value: 2 }),
  );
  expect([desk.read('b.tscn'), desk.read('main.tscn')]).toEqual([PLAIN, `${saved}process_priority = 2\r\n`]);
});

test('a scene that holds a secret is not rewritten from its masked text', async () => {
  const saved = `${PLAIN}api_key = "q8Zr2LmX0vTb7Kd1Yp4W"\n`;
  const desk = await setUp({ files: { 'main.tscn': saved } });
  const codes = await desk.turn(desk.scene({ op: 'rename_node', node: '.', name: 'C' }));
  expect([codes, desk.read('main.tscn')]).toEqual([['redacted_content'], saved]);
});
