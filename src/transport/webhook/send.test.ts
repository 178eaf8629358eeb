import { text } from 'node:stream/consumers';
import { sendWebhooks } from 'countersign/webhook';
import { Webhook } from 'standardwebhooks';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ok, tool } from '../../gate/gate.fixture.js';
import { DAY, MINUTE } from '../../gate/time.js';
import { serve } from '../loopback/http.fixture.js';
import { setupNotifications } from '../notifications.fixture.js';
import { checkWebhookEndpoint } from './endpoint.js';
import { retryAfterMs } from './send.js';

const secretOf = (byte, length = 32) => `whsec_${Buffer.alloc(length, byte).toString('base64')}`;
const secret = secretOf(1);

/** A server that keeps what it gets. `respond` may answer in its own way. */
async function receiver(respond = (response) => response.end()) {
  const got = [];
  const origin = await serve(async (request, response) => {
    const body = await text(request);
    const verify = (key = secret) => new Webhook(key).verify(body, request.headers);
    got.push({ body, headers: request.headers, path: request.url, verify });
    respond(response, got.length);
  });
  return { url: `${origin}/hooks?tenant=1`, got, types: () => got.map(({ verify }) => verify().type) };
}

async function sending(options, gateOptions) {
  const made = setupNotifications({ config: { rules: [{ verdict: 'allow', tool: 'lookup' }] }, ...gateOptions });
  const errors = [];
  const start = async (gate = made.gate) => {
    const consumer = await sendWebhooks(gate, { onError: ({ message }) => errors.push(message), ...options });
    onTestFinished(consumer.stop);
    return consumer;
  };
  return { ...made, errors, start, consumer: await start() };
}

const failing = (status, times, headers) => (response, count) =>
  response.writeHead(count > times ? 204 : status, headers).end();

describe('a webhook', () => {
  test('verifies with the standardwebhooks package, and has what an answer needs', async () => {
    const { url, got } = await receiver();
    const inboxUrl = (scope) => `https://app.test/${scope}/inbox#token=private`;
    const { gate, delivered, clock } = await sending({ endpoint: { url, secret }, inboxUrl });
    const chat = gate.conversation({ mode: 'work', scope: 'acme' });
    const { id } = ok(await chat.propose(tool('refund', { note: 'für 😀\u2028' }))).proposal;
    await delivered();
    const { type, timestamp, data } = got[0].verify();
    expect([type, timestamp]).toEqual(['countersign.proposed', new Date(clock.now()).toISOString()]);
    expect(got[0]).toMatchObject({ path: '/hooks?tenant=1', headers: { 'content-type': 'application/json' } });
    expect(data.url).toBe(`https://app.test/acme/inbox#proposal=${id}`);
    expect(data.review).toEqual(ok(await gate.review(id, { scope: 'acme' })).review);
    expect(() => got[0].verify(secretOf(2))).toThrow('No matching signature');
    const { scope, proposal, digest } = data.event;
    ok(await gate.approve(proposal, { scope, digest, by: 'kim' }));
  });

  test('is sent for each step of a request, in order, and for nothing that the policy allowed', async () => {
    const { url, types } = await receiver();
    const { gate, chat, handler, propose, approved, delivered } = await sending({ endpoint: { url, secret } });
    ok(await chat.run(tool('lookup'), handler));
    ok(await gate.apply((await approved(tool('refund'))).id, handler));
    await propose(tool('payout'));
    await delivered();
    await delivered(DAY + 1000);
    expect(types()).toEqual(
      ['proposed', 'approved', 'applied', 'proposed', 'expired'].map((type) => `countersign.${type}`),
    );
  });

  test('is sent for other events on request', async () => {
    const { url, got } = await receiver();
    const config = { rules: [{ verdict: 'deny', tool: 'wipe' }] };
    const { chat, handler, delivered } = await sending({ endpoint: { url, secret }, types: ['denied'] }, { config });
    for (const name of ['refund', 'wipe']) await chat.run(tool(name), handler);
    await delivered();
    expect(got.map(({ verify }) => verify().data)).toEqual([{ event: expect.objectContaining({ tool: 'wipe' }) }]);
  });

  test('holds no secret of the action', async () => {
    const { url, got } = await receiver();
    const { propose, delivered } = await sending({ endpoint: { url, secret } });
    await propose(tool('login', { note: `ghp_${'aB3dE6gH9'.repeat(4)}` }));
    await delivered();
    expect(got[0].body).toContain('[redacted');
    expect(got[0].body).not.toContain('aB3dE6');
  });

  test('leaves out a review that is too large', async () => {
    const { url, got } = await receiver();
    const { propose, delivered } = await sending({ endpoint: { url, secret }, inboxUrl: 'https://app.test/' });
    await propose(tool('mail', { body: 'word '.repeat(30_000) }));
    await delivered();
    expect(Object.keys(got[0].verify().data)).toEqual(['event', 'url']);
  });

  test('is signed with every secret during a rotation, however each was pasted', async () => {
    const { url, got } = await receiver();
    const secrets = [secretOf(2, 24), secretOf(3, 64), secretOf(4).slice(6)];
    const { proposeIn, delivered } = await sending({ endpoint: { url, secret: secrets.map((it) => `${it}\r\n`) } });
    await proposeIn('acme');
    await delivered();
    for (const key of secrets) expect(got[0].verify(key).type).toBe('countersign.proposed');
  });

  test('is sent once by two servers, and after a restart', async () => {
    const { url, got } = await receiver();
    const { open, start, consumer, proposeIn, delivered } = await sending({ endpoint: { url, secret } });
    const second = await start(open());
    await Promise.all(['a', 'b', 'c'].map((scope) => proposeIn(scope)));
    await delivered();
    await Promise.all([consumer.stop(), second.stop()]);
    await proposeIn('d');
    await start(open());
    await delivered();
    expect(got.map(({ verify }) => verify().data.event.scope).sort()).toEqual(['a', 'b', 'c', 'd']);
    expect(new Set(got.map(({ headers }) => headers['webhook-id'])).size).toBe(4);
  });
});

describe('a failed delivery', () => {
  test('is shown to the operator, and retried with backoff under the same id', async () => {
    const { url, got } = await receiver(failing(503, 2));
    const { proposeIn, delivered, deliveries } = await sending({ endpoint: { url, secret } });
    await proposeIn('acme');
    await delivered();
    const error = `${new URL(url).host} answered with status 503.`;
    expect(await deliveries()).toMatchObject([{ consumer: 'webhook', scope: 'acme', status: 'failing', error }]);
    const counts = [];
    for (const ms of [1000, 1000, 1000]) counts.push(await delivered(ms).then(() => got.length));
    expect(counts).toEqual([2, 2, 3]);
    expect(new Set(got.map(({ headers }) => headers['webhook-id'])).size).toBe(1);
    expect(await deliveries()).toEqual([]);
  });

  test('waits as long as Retry-After says', async () => {
    const { url, got } = await receiver(failing(429, 1, { 'retry-after': '120' }));
    const { proposeIn, delivered } = await sending({ endpoint: { url, secret } });
    await proposeIn('acme');
    await delivered();
    await delivered(119_000);
    expect(got).toHaveLength(1);
    await delivered(1000);
    expect(got).toHaveLength(2);
  });

  test.each([
    { status: 410, afterMs: 0 },
    { status: 413, afterMs: 0 },
    { status: 401, afterMs: 60 * MINUTE },
    { status: 500, afterMs: DAY },
  ])('with status $status is given up after $afterMs ms', async ({ status, afterMs }) => {
    const { url } = await receiver(failing(status, Infinity, { 'retry-after': String(afterMs / 2000) }));
    const options = { endpoint: { url, secret }, types: ['proposed'] };
    const { proposeIn, delivered, deliveries } = await sending(options);
    await proposeIn('acme');
    await delivered();
    await delivered(afterMs / 2);
    expect(await deliveries()).toMatchObject([{ status: afterMs ? 'failing' : 'dropped' }]);
    await delivered(afterMs / 2);
    expect(await deliveries()).toMatchObject([{ status: 'dropped', error: expect.stringContaining(`${status}`) }]);
  });

  test('holds up no other tenant, and does not delay stopping', async () => {
    const [silent, working] = [await receiver(() => {}), await receiver()];
    const urls = { silent: silent.url, working: working.url };
    const endpoint = (scope) => (urls[scope] ? { url: urls[scope], secret, internal: true } : null);
    const { proposeIn, pass, consumer, errors } = await sending({ endpoint, timeoutMs: DAY });
    for (const scope of ['silent', 'none', 'working']) await proposeIn(scope);
    await pass();
    await vi.waitUntil(() => silent.got.length && working.got.length, 30_000);
    await consumer.stop();
    expect(errors).toEqual([]);
  });

  test('names its cause', async () => {
    const target = await receiver();
    const receivers = {
      silent: await receiver(() => {}),
      broken: await receiver((response) => response.destroy()),
      moved: await receiver((response) => response.writeHead(307, { location: target.url }).end()),
    };
    const errorOf = async (scope, timeoutMs) => {
      const { proposeIn, delivered, errors } = await sending({
        endpoint: { url: receivers[scope].url, secret },
        timeoutMs,
      });
      await proposeIn(scope);
      await delivered();
      return errors[0];
    };
    expect(await errorOf('silent', 20)).toContain('20 ms');
    expect(await errorOf('broken')).toMatch(/^fetch failed \(\w+\)$/);
    expect(await errorOf('moved')).toContain('redirect');
    expect(target.got).toEqual([]);
  });
});

describe('an endpoint', () => {
  test('that a tenant chose may not be on our own network', async () => {
    const { url, got } = await receiver();
    const { proposeIn, delivered, errors } = await sending({ endpoint: () => ({ url, secret }) });
    await proposeIn('acme');
    await delivered();
    expect([got, errors]).toEqual([[], [expect.stringContaining('not a public address')]]);
  });

  // These are only parsed. Nothing is looked up or sent.
  test.each([
    'https://localhost/',
    'https://app.localhost/',
    'https://0x7f.1/',
    'https://[::ffff:127.0.0.1]/',
    'https://10.0.0.1/',
    'https://100.64.0.1/',
    'https://db.internal/',
    'http://hooks.example/',
    'https://user:private@hooks.example/',
    'ftp://hooks.example/private',
  ])('of a tenant is refused at %s', (url) => {
    expect(() => checkWebhookEndpoint({ url, secret }, false)).toThrow(/^sendWebhooks.endpoint.url(?!.*private)/);
  });

  test.each([
    '',
    'hunter2',
    secretOf(1, 23),
    secretOf(1, 65),
    `${secret}!`,
    secretOf(255).slice(0, -2),
    [],
    undefined,
    7,
  ])('is refused with the secret %j', (secret) => {
    expect(() => checkWebhookEndpoint({ url: 'https://hooks.example/', secret }, true)).toThrow(/endpoint.secret/);
  });
});

test.each([
  ['3', 3000],
  ['Thu, 01 Jan 1970 00:01:00 GMT', 59_000],
  ['Thu, 01 Jan 1970 00:00:00 GMT', undefined],
  ['9'.repeat(400), DAY],
  ['-1', undefined],
  ['soon 5', undefined],
])('reads Retry-After, case %#', (header, ms) => {
  expect(retryAfterMs(header, 1000)).toBe(ms);
});

test('a second endpoint needs a name of its own, and then gets every event too', async () => {
  const [first, second] = [await receiver(), await receiver()];
  const { gate, delivered } = await sending({ endpoint: { url: first.url, secret } });
  const endpoint = { url: second.url, secret };
  await expect(sendWebhooks(gate, { endpoint })).rejects.toThrow('its own name');
  onTestFinished((await sendWebhooks(gate, { endpoint, name: 'second' })).stop);
  await gate.conversation({ mode: 'work' }).propose(tool('refund', {}));
  await delivered();
  await expect.poll(() => [first.got.length, second.got.length], { timeout: 30_000 }).toEqual([1, 1]);
});

test('a name is taken for as long as a consumer runs under it, and no longer', async () => {
  const { gate } = setupNotifications();
  const [first, second] = [await receiver(), await receiver()].map(({ url }) => ({ endpoint: { url, secret } }));
  const failToStart = () => expect(sendWebhooks(gate, { ...first, types: ['misspelt'] })).rejects.toThrow('types');
  await failToStart();
  await (await sendWebhooks(gate, second)).stop();

  const [one, other] = [await sendWebhooks(gate, first), await sendWebhooks(gate, first)];
  onTestFinished(other.stop);
  await failToStart();
  await one.stop();
  await one.stop();
  await expect(sendWebhooks(gate, second)).rejects.toThrow('its own name');
});
