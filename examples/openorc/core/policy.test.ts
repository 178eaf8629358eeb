import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startHost } from '../host.fixture.js';
import { MODES } from './vocabulary.js';

// planning, review, trusted, autonomous
const APP_TOOLS = [
  ['task_list', {}, 'allow allow allow allow'],
  ['task_create', { title: 'A task' }, 'allow allow allow allow'],
  ['plan_write', { text: 'A plan' }, 'allow deny deny deny'],
  ['task_start', { title: 'A task' }, 'deny allow allow allow'],
  ['memory_record', { text: 'A fact' }, 'deny ask allow allow'],
  ['browser_snapshot', {}, 'allow allow allow allow'],
  ['browser_open', { url: 'http://localhost:3000/' }, 'allow allow allow allow'],
  ['browser_open', { url: 'https://example.com/' }, 'ask ask ask allow'],
  ['browser_click', { ref: 'Sign in' }, 'deny ask ask allow'],
  ['browser_press', { ref: 'Email', key: 'Enter' }, 'deny ask ask allow'],
  ['browser_fill', { ref: 'Email', text: 'me' }, 'deny ask ask allow'],
  ['browser_fill', { ref: 'Password', text: 'open sesame' }, 'deny ask ask ask'],
];

test.each(MODES)('app tools follow the table in %s', async (mode) => {
  const { runIn, asked } = await startHost({ answer: () => 'approve' });
  const { call } = await runIn(mode);
  for (const [tool, input, row] of APP_TOOLS) {
    const { ok } = await call(tool, input);
    const expected = row.split(' ')[MODES.indexOf(mode)];
    expect([tool, input, ok, asked.splice(0).length]).toEqual([
      tool,
      input,
      expected !== 'deny',
      Number(expected === 'ask'),
    ]);
  }
});

test.each(MODES)("the hook judges the CLI's own tools, by the real path, in %s", async (mode) => {
  const { host, runIn, project, folder } = await startHost();
  symlinkSync(folder, join(project, 'out'));
  symlinkSync(join(folder, 'missing'), join(project, 'dangling'));
  symlinkSync(join(project, 'a.md'), join(host.profile.plans, 'link.md'));
  const { hook } = await runIn(mode, { kind: 'claude' });
  const write = (file_path) => ['Write', { file_path, content: '' }];
  for (const [tool, input, row] of [
    [...write('new/nested/a.ts'), 'deny ask allow allow'],
    [...write('../a.ts'), 'deny ask ask allow'],
    [...write('out/a.ts'), 'deny ask ask allow'],
    [...write('dangling'), 'deny ask ask allow'],
    [...write('.git/config'), 'deny ask ask ask'],
    [...write(join(host.profile.plans, 'plan.md')), 'allow ask ask allow'],
    [...write(join(host.profile.plans, 'link.md')), 'deny ask ask allow'],
    ['NotebookEdit', { notebook_path: 'out/a.ipynb' }, 'deny ask ask allow'],
    ['Write', {}, 'deny deny deny deny'],
    ['Read', { file_path: 'a.ts' }, 'allow allow allow allow'],
    ['Bash', { command: 'npm test' }, 'deny ask ask allow'],
    ['Agent', { prompt: 'Help' }, 'deny deny deny allow'],
    ['mcp__openorc__task_list', {}, 'deny deny deny allow'],
    ['SomethingNew', {}, 'deny ask ask allow'],
    ['ExitPlanMode', {}, 'deny deny deny deny'],
  ])
    expect.soft([tool, input, await hook(tool, input)]).toEqual([tool, input, row.split(' ')[MODES.indexOf(mode)]]);
});
