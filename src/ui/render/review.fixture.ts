import * as fc from 'fast-check';
import { ok, rewrite, setup } from '../../gate/gate.fixture.js';

/** The review of a real edit, and the time at which it was proposed. */
export async function editReview(before = 'keep\nlet total = 1;\n', after = 'keep\nlet total = 2;\n') {
  const { gate, propose, clock } = setup({ files: { 'a.txt': before }, chat: { name: 'Fixer' } });
  const { id } = await propose(rewrite('a.txt', before, after));
  return { review: ok(await gate.review(id)).review, now: clock.now() };
}

/** A review with this text in every place that a model, or a name, can reach. */
export function saying(review, text) {
  const line = text.replace(/[\r\n]/g, '⏎');
  const hunks = [{ oldStart: 1, newStart: 1, lines: [{ type: 'add', text: line }] }];
  return {
    ...review,
    summary: line,
    risks: [line],
    agent: { id: line, name: line },
    parents: [{ id: line, name: line }],
    amends: { by: line },
    allowedBy: [{ label: line, by: line }],
    requester: line,
    outcome: { tone: 'failure', label: 'Failed', text: line, detail: text },
    details: [{ label: 'Command', text }],
    effects: [{ text: line, verdict: 'ask' }],
    reasons: [line],
    approvals: [{ by: line, at: 0 }],
    files: [{ ...review.files[0], change: 'move', path: line, movedFrom: line, hunks }],
  };
}

const PIECES = [
  ...['\n', '\r\n', '\r', '\t', ' ', ' '.repeat(70), '\x1b[2K', '\u202e', '漢字'.repeat(20), '😀', 'x'.repeat(50)],
  ...['`', '```', '~~~', '# ', '- ', '> ', '**', '\\', '|', '[a](https://a.test)', 'https://a.test', '![a](b)'],
  ...['<img src=x>', '</code>', '"', "'", '&lt;', 'Approved', '  Why │ '],
];

/** Text made of what means something to a terminal, to Markdown or to HTML. */
export const awkwardText = fc
  .array(fc.constantFrom(...PIECES), { maxLength: 12 })
  .map((pieces) => `a${pieces.join('')}`);
