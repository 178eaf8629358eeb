import { createService, findDrift } from 'countersign/transport';
import { expect, test, vi } from 'vitest';
import { deferred, outcome, tree } from '../support.fixture.js';
import { csp, grants } from './capability.js';
import { createDesktop, createHandlers } from './desktop.js';
import { manifest } from './manifest.js';
import { app, openWindow } from './window.fixture.js';

const SIX = [
  'ipc_boundary_status',
  'get_runtime_status',
  'list_projects',
  'add_project',
  'remove_project',
  'reset_projects',
];

function setup() {
  const at = tree({ 'picked/': '', 'other/': '' });
  const options = { app, dataFolder: at('data'), pickFolder: vi.fn(async () => at('picked')) };
  return { at, ...options, handlers: createHandlers(options), desktop: createDesktop(options) };
}

test('manifest, handlers and grants name the same six commands, in order', () => {
  const { handlers } = setup();
  expect(Object.keys(manifest.commands)).toEqual(SIX);
  expect(Object.keys(handlers)).toEqual(SIX);
  expect(grants).toEqual({ main: SIX });
  expect(findDrift({ manifest, handlers, grants })).toEqual([]);
});

test('a command that is added or dropped in one place stops the host from starting', () => {
  const whole = { manifest, grants, handlers: setup().handlers };
  const drifts = [
    { manifest: { version: 1, commands: { ...manifest.commands, seventh: manifest.commands.list_projects } } },
    { handlers: { ...whole.handlers, seventh: () => {} } },
    { grants: { main: [...SIX, 'seventh'] } },
    { grants: { main: SIX.slice(1) } },
  ];
  for (const drift of drifts) expect(() => createService({ ...whole, ...drift })).toThrow(/seventh|granted to nobody/);
});

test('there is no command for files, a shell, the network, plugins or execution', async () => {
  const client = await openWindow(setup().desktop);
  for (const name of ['read_file', 'plugin:shell|execute', 'fetch', 'run_probe', 'run_stage', 'constructor'])
    expect(outcome(await client.call(name, {}))).toBe('unknown_command');
  expect((await client.call('ipc_boundary_status')).value).toEqual({ schema_version: 1, scope: 'ipc_boundary_only' });
});

test.each([{ label: 'preview' }, { url: 'https://example.com/' }, { url: 'https://ordelis.localhost.example.com/' }])(
  'another window or origin can call nothing: %o',
  async (window) => {
    const client = await openWindow(setup().desktop, window);
    for (const name of SIX) expect(outcome(await client.call(name))).toBe('not_granted');
  },
);

test('no command takes a path', async () => {
  const { at, desktop } = setup();
  const path = at('other');
  for (const { input } of Object.values(manifest.commands))
    expect(JSON.stringify(input.parse({ id: 'p1', path, folder: path }))).not.toContain(path);
  const client = await openWindow(desktop);
  expect((await client.call('add_project', { path })).value.project.name).toBe('picked');
  for (const id of [at('picked'), 'p0', 'p01', 'P1', 'p1 ', 'p1\n', 'p12345678901', 1])
    expect(outcome(await client.call('remove_project', { id }))).toBe('invalid_input');
});

test('the host needs no confirmation from the page', async () => {
  const client = await openWindow(setup().desktop);
  await client.call('add_project');
  expect((await client.call('remove_project', { id: 'p1' })).value).toEqual({ outcome: 'removed' });
});

test('one picker is open at a time, and a dropped call frees it and adds nothing', async () => {
  const { at, desktop, pickFolder } = setup();
  const { promise: chosen, resolve: choose } = deferred();
  pickFolder.mockReturnValueOnce(chosen);
  const client = await openWindow(desktop);
  const drop = new AbortController();
  const first = client.call('add_project', {}, { signal: drop.signal });
  expect(outcome(await client.call('add_project'))).toBe('selection_in_progress');
  drop.abort();
  await first;
  pickFolder.mockResolvedValueOnce(undefined);
  expect((await client.call('add_project')).value).toEqual({ outcome: 'cancelled' });
  choose(at('other'));
  await client.call('add_project');
  expect((await client.call('list_projects')).value.projects).toMatchObject([{ name: 'picked' }]);
});

test('the content security policy names no host, no eval and nothing inline', () => {
  const sources = csp.split('; ').flatMap((directive) => directive.split(' ').slice(1));
  expect(new Set(sources)).toEqual(new Set(["'none'", "'self'", 'data:']));
  expect(csp).toMatch(/default-src 'none'; script-src 'self'; style-src 'self';.* connect-src 'none'/);
});
