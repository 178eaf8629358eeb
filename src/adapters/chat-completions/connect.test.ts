import { expect, test } from 'vitest';
import * as z from 'zod';
import { approving, ok, refusal, setup } from '../../gate/gate.fixture.js';
import { fileTools } from '../tools/files.js';
import { connectModel } from './connect.js';

const messages = [{ role: 'user', content: 'Go.' }];
const event = (delta, finish_reason) => `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\r\n\r\n`;
const calling = (name, input) =>
  event({ tool_calls: [{ index: 0, id: 'c', function: { name, arguments: JSON.stringify(input) } }] }, 'tool_calls');
const saying = (content) => `: comment\n${event({ content }, 'stop')}data: [DONE]\n`;

/** A connection whose `fetch` plays these bodies, so that nothing leaves the test. */
async function connect(bodies, options = {}) {
  const made = setup(options);
  const sent = [];
  const fetch = async (_url, { body, headers }) => {
    sent.push({ ...JSON.parse(body), headers });
    const next = bodies.shift();
    if (next instanceof Error) throw next;
    return next instanceof Response ? next : new Response(next);
  };
  const model = ok(await connectModel(made.chat, 'http://localhost:1/v1', { fetch, headers: { authorization: 'k' } }));
  const converse = (tools, more) => model.converse({ model: 'm', messages, tools, ...more });
  return { ...made, sent, converse, results: () => sent.slice(1).map((request) => request.messages.at(-1).content) };
}

function payTool(paid = []) {
  const run = ({ amount }) => paid.push(amount) && { ok: true, receipt: 'password=zz0madeUp9' };
  return { description: 'Pays.', input: z.object({ amount: z.int() }), run };
}

test("ready tools are offered in plan mode and judged by their calls, and a host's tool that is denied is not offered", async () => {
  const write = calling('write_file', { path: 'b', content: '' });
  const bodies = [calling('read_file', { path: 'a.txt' }), write, calling('pay', { amount: 1 }), saying('a\u2028b')];
  const { converse, sent, results, workspace } = await connect(bodies, { mode: 'plan' });
  expect(await converse({ ...fileTools(), pay: payTool() })).toEqual({ ok: true, text: 'a\u2028b' });
  expect(results()).toEqual([/^sha256.*one/s, /is denied/, /not available/].map((part) => expect.stringMatching(part)));
  expect([sent[0].tools.length, sent[0].headers.authorization, workspace.get('b')]).toEqual([5, 'k', undefined]);
});

test("a host's tool asks, runs as amended, and has its result redacted", async () => {
  const paid = [];
  const approver = async (request) =>
    request.proposal.action.input.amount === 5
      ? approving(request)
      : {
          ...(await approving(request)),
          decision: 'amend',
          action: { kind: 'tool', name: 'pay', input: { amount: 5 } },
        };
  const bodies = [calling('pay', { amount: 'x' }), calling('pay', { amount: 500 }), saying('')];
  const { converse, results } = await connect(bodies, { approver });
  ok(await converse({ pay: payTool(paid) }));
  expect(paid).toEqual([5]);
  expect(results().map(JSON.parse)).toMatchObject([
    refusal('invalid'),
    { receipt: expect.stringContaining('[redacted'), note: expect.stringContaining('amended') },
  ]);
});

test('after the last round comes one request without tools, whose calls are dropped', async () => {
  const [paid, stages] = [[], []];
  const { converse, sent } = await connect([1, 2, 3].map((amount) => calling('pay', { amount })));
  const onRequest = (stage) => stages.push(stage);
  ok(await converse({ pay: payTool(paid) }, { limits: { rounds: 2 }, unguarded: ['pay'], onRequest }));
  expect([paid, stages, sent[2].tools]).toEqual([[1, 2], ['initial', 'follow_up', 'finalization'], undefined]);
});

test.each([
  [{ code: 'http', status: 429 }, new Response('private', { status: 429 })],
  [{ code: 'redirect' }, new Response(null, { status: 307 })],
  [{ code: 'malformed_response' }, event({ content: 'Hal' })],
  [{ code: 'malformed_response' }, 'data: {"error":"private"}\n'],
  [{ code: 'connection' }, new TypeError('"private" is an invalid header value')],
])('a bad answer ends the turn as %j, and is not quoted', async (expected, body) => {
  const ended = await (await connect([body])).converse({});
  expect(ended).toMatchObject({ ...expected, message: expect.not.stringContaining('private') });
});

test('another computer needs consent, once', async () => {
  const fetch = async () => Response.json({ data: [{ id: 'm' }] });
  const { chat, open } = setup();
  const address = 'https://models.example/v1';
  expect(await connectModel(chat, address, { fetch })).toMatchObject(refusal('consent_required'));
  ok(await connectModel(open({ approver: approving }).conversation({ mode: 'work' }), address, { fetch }));
  expect(await ok(await connectModel(chat, address, { fetch })).models()).toEqual({ ok: true, models: ['m'] });
});
