import { expect, test } from 'vitest';
import { lightCheck } from './gdscript.js';
import { setUp } from './orca.fixture.js';

test.each([
  'var a = "(" # it\'s )\n',
  'var a = """\nfunc "x\n"""\nvar b = \'\\\'\'',
  'func f(\r\n\ta: int,\r\n) -> void:\r\n\tpass\r\n',
  'func f() \\\n\t-> void: pass',
  '@abstract\nfunc f() -> void\n',
  'var function = {"a": func(x): return [x]}\n',
])('the light check accepts %j', async (source) => {
  expect(await lightCheck('a.gd', source)).toBe(true);
});

test.each([
  ['\nvar a = "b\n', 'line 2: this string'],
  ['var a = (1]', 'line 1: this ]'],
  ['\n\nvar a = [', 'line 3: this ['],
  ['func f(a: int)\n\tpass', 'line 1: this function'],
])('the light check refuses %j', async (source, problem) => {
  expect(await lightCheck('a.gd', source)).toContain(problem);
});

test('a script is checked before review, and again before writing', async () => {
  const standIn = 'process.exit(fs.existsSync(process.argv[3] + "/broken") ? 1 : 0)';
  const desk = await setUp({ godot: [process.execPath, '-e', standIn, '--'] });
  desk.decide = () => desk.write('broken', '');
  const calls = [desk.patch('player.gd', 3, 'var a'), desk.patch('player.gd', 3, 'var b')];
  expect(await desk.turn(...calls)).toEqual(['validation_failed', 'validation_failed']);
  expect([desk.cards.length, desk.read('player.gd')]).toEqual([1, expect.stringContaining('@export')]);
});
