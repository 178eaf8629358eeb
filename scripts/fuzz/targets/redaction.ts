import assert from 'node:assert/strict';
import { createRedactor } from 'countersign';
import { REACH } from '../../../src/redaction/rules/rule.js';
import { ordinarySamples, plantedSamples, tokenSamples } from '../../../src/redaction/samples/planted.fixture.js';
import { cut, mutate, sizes, some, type Target } from '../inputs.js';

const SEEDS = [plantedSamples, tokenSamples, ordinarySamples].flatMap((make) => make(1).map(({ text }) => text));
const TOKENS = [
  ...' \n\r\\\'"`=:;,@/<>{}[]()&?#%-_.+|$',
  ...'password token_ secret api_key= --password Bearer Authorization: Cookie: https:// a:b@ eyJ ghp_ sk- x9Kq'.split(
    ' ',
  ),
  ...['-----BEGIN PRIVATE KEY-----', '-----END ', '[redacted:jwt]', '\x1b[0m', '\\n', '\\"', 'curl -u ', '"d":"'],
  ...['kind: Secret\ndata:\n  ', 'apiVersion: v1\ndata:\n  ', '"kind":"Secret","data":{', '\n  a: |\n    '],
  ...['secrets:\n  ', ' # note\n', ' \\\n', '-- '],
];
const redactor = createRedactor({ values: ['our own value'] });
const endings = (text: string): string => text.replace(/[^\r\n]+/g, '');

async function streamed(chunks: readonly string[]): Promise<string> {
  const source = new ReadableStream<string>({
    start(output) {
      for (const chunk of chunks) output.enqueue(chunk);
      output.close();
    },
  });
  let text = '';
  for await (const piece of source.pipeThrough(redactor.stream())) text += piece;
  return text;
}

export const target: Target<{ text: string; sizes: number[] }> = {
  make: (random) => ({
    text: mutate(random, some(random, 1, 3, () => random.pick(SEEDS)).join(random.pick(['\n', '\r\n', ' '])), TOKENS),
    sizes: sizes(random),
  }),
  async check({ text, sizes }) {
    const once = redactor.text(text);
    assert.ok(endings(once.text) === endings(text), 'the line endings changed');
    assert.ok((await streamed(cut(text, sizes))) === once.text, 'the stream differs from the whole');
    // A second pass should hide more only in a word with a secret, or if one is too long. Garbled text rarely breaks this.
    const around = (start: number, end: number): string =>
      `${once.text.slice(0, start).split(/\s/).at(-1)}${once.text.slice(start, end)}${once.text.slice(end).split(/\s/, 1)}`;
    const apart = redactor
      .text(once.text)
      .findings.filter(({ start, end }) => !around(start, end).includes('[redacted:'));
    assert.ok(apart.length === 0 || text.length > REACH, 'a second pass hides more');
    redactor.value({ [text.slice(0, 40)]: text, argv: text.split(' ', 50) });
  },
};
