import { expect, test } from 'vitest';
import { outcome, tree } from '../support.fixture.js';
import { createDesktop, runtimeBridge } from './development.js';
import { app, openWindow } from './window.fixture.js';

test('a development build asks a real runtime who it is, one call at a time', async () => {
  const runtime = runtimeBridge(undefined, 50_000);
  const client = await openWindow(createDesktop({ app, dataFolder: tree()(), pickFolder: async () => {}, runtime }));
  const [first, second] = await Promise.all([client.call('get_runtime_status'), client.call('get_runtime_status')]);
  expect(first.value).toMatchObject({ runtime: { node: process.versions.node }, gate: { policy_version: 1 } });
  expect(outcome(second)).toBe('runtime_busy');
});

test('the host says where an answer came from, never the runtime', async () => {
  const said = { schema_version: 1, runtime: { node: '1' }, gate: { policy_version: 1 }, provenance: { source: 'me' } };
  const { value } = await runtimeBridge(['echo', JSON.stringify(said)], 50_000)();
  expect(value.provenance.source).toBe('development');
});

test.each([
  ['exit 1', 'runtime_failed', 50_000],
  ['echo hello', 'runtime_output_malformed', 50_000],
  [`echo '{"schema_version":2}'`, 'runtime_unsupported_version', 50_000],
  ['printf "%20000s"', 'runtime_output_too_large', 50_000],
  ['sleep 30', 'runtime_timeout', 50],
])('a runtime that does %s gives %s', async (script, code, timeoutMs) => {
  expect(outcome(await runtimeBridge(['/bin/sh', '-c', script], timeoutMs)())).toBe(code);
});
