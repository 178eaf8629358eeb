import { expect, test } from 'vitest';
import { eventually, startHost, statusOf } from '../host.fixture.js';

test('each run has its own address on 127.0.0.1, and a call acts for that run alone', async () => {
  const { runIn } = await startHost();
  const [planner, free] = [await runIn('planning'), await runIn('autonomous')];
  expect(planner.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/csr_[\w-]{43}$/);
  expect(planner.url).not.toBe(free.url);
  const names = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);
  expect(await names(free)).toContain('memory_record');
  expect(await names(planner)).not.toContain('memory_record');
  expect((await planner.call('memory_record', { text: 'A fact' })).ok).toBe(false);
  await planner.call('thread_send', { to: planner.thread.id, text: 'Note' });
  expect((await free.call('thread_read', { thread: planner.thread.id })).ok).toBe(false);
  expect((await free.call('thread_read')).text).toBe('[]');
  expect((await planner.call('thread_read')).text).toContain('Note');
});

test('refuses any Origin and any other Host', async () => {
  const { url } = await (await startHost()).runIn('autonomous');
  const { origin, port } = new URL(url);
  expect(await statusOf(`${url}/file-boundary`, {})).toBe(200);
  for (const headers of [{ origin }, { origin: '' }, { host: `localhost:${port}` }, { host: `example.com:${port}` }])
    expect([await statusOf(url, headers), await statusOf(`${url}/file-boundary`, headers)]).toEqual([403, 403]);
});

test('the address ends with the process, and what was waiting is withdrawn', async () => {
  const { host, runIn, asked } = await startHost();
  const run = await runIn('review');
  run.call('memory_record', { text: 'A fact' }).catch(() => {});
  await eventually(() => asked).toHaveLength(1);
  run.process.kill('SIGKILL');
  await run.ended;
  expect(await statusOf(run.url, {})).toBe(404);
  expect((await host.gate.approve(asked[0].id, { digest: asked[0].digest, by: 'tester' })).ok).toBe(false);
  expect(host.profile.recall('memory')).toEqual([]);
});

test('a change of mode ends the run, and approves nothing', async () => {
  const { host, runIn, asked } = await startHost();
  const { call, thread, url } = await runIn('review');
  call('memory_record', { text: 'Before' }).catch(() => {});
  await eventually(() => asked).toHaveLength(1);
  await host.setMode(thread, 'autonomous');
  expect(await statusOf(url, {})).toBe(404);
  await (await runIn(undefined, { thread })).call('memory_record', { text: 'After' });
  expect(host.profile.recall('memory')).toEqual(['After']);
});

test("the approve tool gives back the input that was approved, or the person's refusal", async () => {
  const answers = ['approve', 'reject'];
  const { call } = await (await startHost({ answer: () => answers.shift() })).runIn('review');
  const request = { tool_name: 'Bash', input: { command: 'npm test' } };
  expect(JSON.parse((await call('approve', request)).text)).toEqual({ behavior: 'allow', updatedInput: request.input });
  expect(JSON.parse((await call('approve', request)).text)).toMatchObject({ behavior: 'deny' });
});

test('an agent that cannot start is logged, and its run ends', async () => {
  const { host, folder } = await startHost();
  await host.start(host.threads.open('Work', 'review'), { kind: 'codex', argv: [`${folder}/missing`] }).ended;
  expect(host.profile.recall('event')).toEqual([expect.stringContaining('no such program')]);
});
