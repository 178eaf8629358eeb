import { expect, test } from 'vitest';
import { readStream } from './stream.js';

const part = (index, id, name, text) => ({ index, id, function: { name, arguments: text } });
const [A, B] = ['{"a":1}', '{"b":2}'];
const event = (chunk) => `data: ${JSON.stringify(chunk)}\n\n`;

test.each([
  ['interleaved', [part(0, 'x', 'f', ''), part(1, 'y', 'g', ''), part(0, null, null, A), part(1, null, null, B)]],
  ['with one index for all', [part(0, 'x', 'f', A), part(0, 'y', 'g', '{"b"'), part(0, undefined, undefined, ':2}')]],
  ['with no index', [part(undefined, 'x', 'f', A), part(undefined, 'y', 'g', B)]],
  ['with no index and no id', [part(undefined, '', 'f', A), part(undefined, '', 'g', B)]],
  ['with the name and id in every part', [part(0, 'x', 'f', '{"a"'), part(0, 'x', 'f', ':1}'), part(1, 'y', 'g', B)]],
  ['with a new id in every part', [part(0, 'x', 'f', '{"a"'), part(0, 'z', '', ':1}'), part(1, 'y', 'g', B)]],
])('two calls are told apart: %s', (_, parts) => {
  const { reply } = readStream(parts.map((it) => event({ choices: [{ delta: { tool_calls: [it] } }] })).join(''));
  expect(reply.tool_calls.map((call) => call.function)).toEqual([
    { name: 'f', arguments: A },
    { name: 'g', arguments: B },
  ]);
});

test('chunks without a choice or a delta are passed over, and [DONE] ends an answer', () => {
  const chunks = [{ choices: [] }, { choices: [{ delta: { content: 'Hi' } }] }, { choices: [{ delta: null }] }, {}];
  expect(readStream(`${chunks.map(event).join('')}data: [DONE]\n`)).toEqual({
    reply: { content: 'Hi', tool_calls: [] },
    finish: 'stop',
  });
});
