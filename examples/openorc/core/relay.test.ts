import { issueDeviceKey } from 'countersign/transport';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, startHost, statusOf } from '../host.fixture.js';
import { listenTeamRelay } from './relay.js';

async function waitingRequest(text = 'Hello') {
  const { host, runIn, asked } = await startHost();
  const devices = ['U1', 'U2'].map((owner) => ({ ...issueDeviceKey(), owner, channel: 'C1' }));
  const clock = { now: 0 };
  const relay = await listenTeamRelay(
    host.gate,
    () => devices,
    () => clock.now,
  );
  onTestFinished(() => relay.close());
  const post = (command, input, { key } = devices[0]) =>
    fetch(relay.origin, {
      method: 'POST',
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
      body: JSON.stringify({ version: 1, command, input }),
    });
  const poll = async (device) => (await (await post('poll', {}, device)).json()).value;
  const to = host.threads.open('Other', 'autonomous');
  const sent = (await runIn('review', { owner: 'U1' })).call('thread_send', { to: to.id, text }).catch(() => {});
  await eventually(() => asked).toHaveLength(1);
  const [pages] = await poll();
  const press = async (changed, device) =>
    (await post('answer', { button: pages.at(-1).button, user: 'U1', channel: 'C1', allow: true, ...changed }, device))
      .status;
  return { host, relay, devices, clock, poll, pages, press, sent, to, review: asked[0] };
}

test('turns away a caller with no known key, or with any Origin', async () => {
  const { relay, devices } = await waitingRequest();
  const [url, authorization] = [relay.origin, `Bearer ${devices[0].key}`];
  const poll = JSON.stringify({ version: 1, command: 'poll', input: {} });
  const status = (headers) => statusOf(url, { 'content-type': 'application/json', ...headers }, poll);
  expect(await status({ authorization })).toBe(200);
  for (const headers of [
    {},
    { authorization: `Bearer ${issueDeviceKey().key}` },
    { authorization, origin: relay.origin },
  ])
    expect(await status(headers)).toBe(403);
  devices.shift();
  expect(await status({ authorization })).toBe(403);
});

test('a button works once, for its own device, person and channel', async () => {
  const { devices, poll, press, sent, to } = await waitingRequest();
  expect(await poll(devices[1])).toEqual([]);
  expect([
    await press({ user: 'U2' }),
    await press({ channel: 'C2' }),
    await press({ user: 'U2' }, devices[1]),
  ]).toEqual([403, 403, 403]);
  expect(await press({ always: true })).toBe(400);
  expect((await Promise.all([press(), press()])).sort()).toEqual([200, 403]);
  expect([(await sent).ok, to.unread.length]).toEqual([true, 1]);
});

test('a refusal reaches the agent', async () => {
  const { press, sent, to } = await waitingRequest();
  await press({ allow: false });
  expect([(await sent).ok, to.unread]).toEqual([false, []]);
});

test('a button dies after ten minutes', async () => {
  const { clock, press } = await waitingRequest();
  clock.now = 10 * 60_000;
  expect(await press()).toBe(403);
});

test('a button dies when the request is changed', async () => {
  const { host, review, press, to } = await waitingRequest();
  const { action } = (await host.gate.get(review.id)).proposal;
  const changed = { ...action, input: { ...action.input, text: 'Something else' } };
  expect((await host.gate.amend(review.id, { by: 'tester', digest: review.digest, action: changed })).ok).toBe(true);
  expect([await press(), to.unread]).toEqual([409, []]);
});

test('the whole request is paged, with the button under the last page', async () => {
  const { pages } = await waitingRequest('🙂'.repeat(4000));
  expect(
    pages
      .map(({ text }) => text)
      .join('')
      .match(/🙂/gu),
  ).toHaveLength(4000);
  expect(pages.every(({ text }) => text.length <= 2800 && text.isWellFormed())).toBe(true);
  expect(pages.findIndex(({ button }) => button)).toBe(pages.length - 1);
});
