import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { setUp } from './orca.fixture.js';

const start = (...args) => promisify(execFile)(process.execPath, ['--import', 'tsx', 'examples/orca/main.ts', ...args]);
const outcomes = (stdout) =>
  [...stdout.matchAll(/^gate {2}> (?:refused \()?(\w+)/gm)].map((match) => match[1]).join(' ');

test('the story runs to its end', async () => {
  const { stdout } = await start();
  expect(
    stdout
      .split(/^== \d/m)
      .slice(1)
      .map(outcomes),
  ).toEqual([
    'ok denied denied denied denied',
    'ok ok ok validation_failed ok',
    'ok ok denied ok ok',
    'ok unsaved',
    'ok pending ok ok',
  ]);
  expect(stdout).toContain('Scripted reviewer');
  expect(stdout.split('the files in the end')[1]).toMatch(/speed := 120.*script = ExtResource/s);
});

test("on the user's own project, a card waits where there is no terminal", async () => {
  const desk = await setUp();
  desk.server.steps.push([desk.patch('player.gd', 3, 'var speed = 9')], 'Done.');
  const { stdout } = await start(
    desk.root,
    'Faster',
    '--storage',
    desk.storage,
    '--endpoint',
    desk.server.endpoint,
    '--model',
    'm',
  );
  expect([outcomes(stdout), desk.read('player.gd').includes('= 9')]).toEqual(['pending', false]);
  await desk.orca.resume();
  expect(desk.read('player.gd')).toContain('= 9');
});
