import { connectChannel, messagePort } from 'countersign/transport';
import { createInbox } from 'countersign/ui';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, startHost } from '../host.fixture.js';
import { serveWindow } from './channel.js';
import { manifest } from './manifest.js';

async function connect(host) {
  const { port1, port2 } = new MessageChannel();
  serveWindow(host, messagePort(port1), 'the user');
  const { client } = await connectChannel(manifest, messagePort(port2));
  onTestFinished(() => client.close());
  return client;
}

test('the inbox answers over the channel, and only for what it showed', async () => {
  const { host, runIn } = await startHost();
  const inbox = createInbox(await connect(host));
  onTestFinished(inbox.subscribe(() => {}));
  const recorded = (await runIn('review')).call('memory_record', { text: 'A fact' });
  await eventually(() => inbox.getSnapshot().waiting).toHaveLength(1);
  const [review] = inbox.getSnapshot().waiting;
  expect(await inbox.approve({ ...review, digest: '0'.repeat(64) })).toMatchObject({ code: 'digest_mismatch' });
  expect(await inbox.approve(review)).toMatchObject({ value: { approvals: [{ by: 'the user' }] } });
  expect((await recorded).ok).toBe(true);
});

test('takes only its own commands with valid input, and gives no secret back', async () => {
  const { host } = await startHost();
  const client = await connect(host);
  const thread = host.threads.open('Work', 'review');
  expect(await client.call('setMode', { thread: thread.id, mode: 'auto' })).toMatchObject({ code: 'invalid_input' });
  await client.call('setMode', { thread: thread.id, mode: 'planning' });
  expect(thread.mode).toBe('planning');
  expect(await client.call('hasSecret', 'slack-bot-token')).toEqual({ ok: true, value: false });
  expect(await client.call('saveSecret', { name: 'slack-bot-token', value: 'some token' })).toEqual({ ok: true });
  expect(await client.call('hasSecret', 'slack-bot-token')).toEqual({ ok: true, value: true });
  expect(await client.call('readSecret', 'slack-bot-token')).toMatchObject({ code: 'unknown_command' });
});
