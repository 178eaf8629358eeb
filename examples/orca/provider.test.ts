import { expect, test } from 'vitest';
import { setUp } from './orca.fixture.js';

/** Stands in for the network, so that no request leaves the test. */
async function offline() {
  const sent = [];
  const fetch = async (url) => {
    sent.push(url);
    return Response.json({ data: [{ id: 'm' }] });
  };
  return { sent, desk: await setUp({ network: { fetch } }) };
}

test('another computer is confirmed by scheme, host and port, before anything is sent', async () => {
  const { desk, sent } = await offline();
  desk.provider.endpoint = 'http://models.example/v1';
  desk.decide = () => 'reject';
  expect([(await desk.orca.ask('Hi')).code, (await desk.orca.models()).code, sent]).toEqual([
    'consent_required',
    'consent_required',
    [],
  ]);
  expect(JSON.stringify(desk.cards[0].details)).toMatch(
    /models.example:80.*not encrypted.*does not show that it can be trusted/,
  );

  desk.decide = () => 'approve';
  expect(await desk.orca.models()).toEqual({ ok: true, models: ['m'] });
  await desk.restart();
  desk.decide = () => 'reject';
  const allowed = async (endpoint) => {
    desk.provider.endpoint = endpoint;
    return (await desk.orca.models()).ok;
  };
  expect(await allowed('http://MODELS.example:80/other')).toBe(true);
  for (const other of ['https://models.example/v1', 'http://models.example:81/v1', 'http://models.local/v1'])
    expect(await allowed(other)).toBe(false);
  expect(sent).toHaveLength(2);
});

test('a confirmation that was left waiting can be given later', async () => {
  const { desk } = await offline();
  desk.provider.endpoint = 'https://models.example/v1';
  desk.decide = () => 'defer';
  await desk.orca.models();
  desk.decide = () => 'approve';
  await desk.orca.resume();
  expect([(await desk.orca.models()).ok, desk.cards.length]).toEqual([true, 2]);
});

test('neither chat nor model discovery follows a redirect', async () => {
  const [desk, other] = [await setUp(), await setUp()];
  desk.server.steps.push(
    ...['chat/completions', 'models'].map((path) => Response.redirect(`${other.server.endpoint}/${path}`, 307)),
  );
  expect([(await desk.orca.ask('Hi')).code, (await desk.orca.models()).code]).toEqual(['redirect', 'redirect']);
  expect(other.server.requests).toEqual([]);
});

const stalled = () => new Response(new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array([10])) }));
test.each([
  ['too_large', { maxBytes: 1000 }, () => 'word '.repeat(1000)],
  ['silent', { silenceMs: 100 }, stalled],
  ['http', {}, () => new Response('', { status: 500 })],
  ['malformed_response', {}, () => new Response('data: {"choices":[{"delta":{"content":"Hal"}}]}\n\n')],
])('a bad response ends the turn as %s', async (code, network, step) => {
  const desk = await setUp({ network });
  desk.server.steps.push(step());
  expect(await desk.orca.ask('Hi')).toMatchObject({ ok: false, code });
});
