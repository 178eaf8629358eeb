import { expect, test } from 'vitest';
import { changeScene } from './operations.js';

const SCENE = `[gd_scene load_steps=2 format=3 uid="uid://b1"]

[ext_resource type="Texture2D" uid="uid://c2" path="res://icon.svg" id="1_ab"]

[node name="Main" type="Node2D"]
editor_description = "Not a heading:
[node name=\\"Fake\\" type=\\"Node\\" parent=\\".\\"]"

[node name="Icon" type="Sprite2D" parent="." groups=["a"]]
texture = ExtResource("1_ab")

[node name="Hud" type="Control" parent="."]

[node name="Score" type="Control" parent="Hud"]
`;
const script = { address: 'res://a.gd', text: 'extends Control\n' };
const child = { address: 'res://b.tscn', text: '[gd_scene format=3]\n\n[node name="B" type="Node"]\n' };
const signal = { node: 'Hud', signal: 'resized', to: '.', method: '_on_resized' };

test.each([
  [
    { op: 'add_node', parent: 'Hud', name: 'Bar', type: 'Node' },
    '[node name="Bar" type="Node" parent="Hud"]',
    { op: 'remove_node', node: 'Hud/Bar' },
  ],
  [
    { op: 'rename_node', node: 'Icon', name: '$&' },
    '[node name="$&" type="Sprite2D" parent="." groups=["a"]]',
    { op: 'rename_node', node: '$&', name: 'Icon' },
  ],
  [
    { op: 'reparent_node', node: 'Hud/Score', parent: '.' },
    '[node name="Score" type="Control" parent="."]',
    { op: 'reparent_node', node: 'Score', parent: 'Hud' },
  ],
  [
    { op: 'attach_script', node: 'Hud' },
    'parent="."]\nscript = ExtResource("2")',
    { op: 'detach_script', node: 'Hud' },
  ],
  [
    { op: 'instantiate_child_scene', parent: '.', name: 'B' },
    '[node name="B" parent="." instance=ExtResource("2")]',
    { op: 'remove_node', node: 'B' },
  ],
  [
    { op: 'connect_signal', ...signal },
    '[connection signal="resized" from="Hud" to="." method="_on_resized"]',
    { op: 'disconnect_signal', ...signal },
  ],
])('$op is written, and its inverse gives the same text back', (operation, written, inverse) => {
  const file = operation.op === 'attach_script' ? script : child;
  const changed = changeScene(SCENE, operation, file);
  expect(changed).toContain(written);
  expect(changeScene(changed, inverse, file)).toBe(SCENE);
});

test('a value stays a value', () => {
  const set = (text, value) => changeScene(text, { op: 'set_property', node: 'Hud', property: 'tooltip_text', value });
  const changed = set(SCENE, '"\nscript = \\');
  expect(changed).toContain('tooltip_text = "\\"\nscript = \\\\"\n');
  expect(set(changed, 'a')).toBe(set(SCENE, 'a'));
});

test.each([
  [{ op: 'set_property', node: 'Hud', property: 'script', value: 'x' }, 'these can be set'],
  [{ op: 'set_property', node: '.', property: 'position', value: [1] }, 'cannot hold that'],
  [{ op: 'remove_node', node: 'Fake' }, 'no node Fake'],
  [{ op: 'remove_node', node: 'Hud' }, 'Only a leaf'],
  [{ op: 'reparent_node', node: 'Icon', parent: 'Icon' }, 'no node Icon'],
  [{ op: 'rename_node', node: 'Icon', name: 'Hud' }, 'already has a child'],
  [{ op: 'attach_script', node: 'Icon' }, 'must extend'],
  [{ op: 'detach_script', node: 'Hud' }, 'does not have'],
  [{ op: 'connect_signal', ...signal, signal: 'made_up' }, 'these can be connected'],
])('an operation outside the set is refused: %j', (operation, problem) => {
  expect(() => changeScene(SCENE, operation, script)).toThrow(problem);
});

test('nothing is moved from under a connection, and a script is not removed with its node', () => {
  const remove = (text) => () => changeScene(text, { op: 'remove_node', node: 'Hud/Score' });
  expect(remove(changeScene(SCENE, { op: 'connect_signal', ...signal }))).toThrow('could break');
  expect(remove(changeScene(SCENE, { op: 'attach_script', node: 'Hud/Score' }, script))).toThrow('Detach');
  expect(remove(`${SCENE}text = "open\n`)).toThrow('not a whole text scene');
});
