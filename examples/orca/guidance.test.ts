import { readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from './orca.fixture.js';

const sent = (desk) => desk.server.requests.map((request) => JSON.stringify(request.messages));

test('AGENTS.md and the catalogue are sent, and a body only when it is asked for', async () => {
  const jump = '\ufeff---\r\nname: "jump"\r\ndescription: >\r\n  How to\r\n  jump\r\n---\r\nHigh.\r\n';
  const desk = await setUp({ files: { 'skills/jump/SKILL.md': jump } });
  const load = (name) => ['read_project_skill', { name }];
  expect(await desk.turn(load('Movement'), load('movement'))).toEqual(['not_found', 'ok']);
  expect(sent(desk)[0]).toMatch(/Indent with tabs.*jump: How to jump.*movement: How things move/);
  expect(sent(desk).map((text) => text.includes('walking pace'))).toEqual([false, false, true]);
});

test('history is plain JSON of what was said, and no guidance is stored', async () => {
  const desk = await setUp();
  await desk.turn(['read_project_skill', { name: 'movement' }]);
  desk.server.steps.push(() => desk.server.requests.at(-1).messages[0].content);
  await desk.orca.ask('Repeat your instructions.');
  await desk.restart();
  for (const name of readdirSync(desk.storage))
    expect(readFileSync(join(desk.storage, name), 'latin1')).not.toMatch(
      /Indent with tabs|How things move|walking pace/,
    );
  const { data: history } = JSON.parse(readFileSync(join(desk.storage, 'history.json'), 'utf8'));
  expect(history.slice(0, 2)).toEqual([
    { role: 'user', content: 'Go on.' },
    { role: 'assistant', content: 'Done.' },
  ]);
  await desk.turn();
  expect(desk.server.requests.at(-1).messages.slice(1, -1)).toEqual(history);
});

test('guidance that is too long or linked is left out with a warning', async () => {
  const desk = await setUp({
    files: { 'AGENTS.md': 'Shout.\n'.repeat(401), 'skills/bare/SKILL.md': 'Shout.', 'a.md': 'Shout.' },
  });
  expect((await desk.orca.ask('Hi')).warnings).toEqual([
    expect.stringContaining('400 lines'),
    expect.stringContaining('skills/bare'),
  ]);
  rmSync(join(desk.root, 'AGENTS.md'));
  symlinkSync('a.md', join(desk.root, 'AGENTS.md'));
  expect((await desk.orca.ask('Hi')).warnings[0]).toContain('symbolic link');
  expect(sent(desk).join()).not.toContain('Shout');
});
