import { expect, test } from 'vitest';
import { ok, setup, tool } from '../../gate/gate.fixture.js';
import { listReviews } from './reviews.js';

test('a review too large for a frame holds up no other, and cannot be approved', async () => {
  const { gate, propose } = setup();
  const [large, small] = [await propose(tool('large')), await propose(tool('small'))];
  const details = [{ label: 'Input', text: 'x'.repeat(15 * 1024 * 1024) }];
  async function review(id) {
    const result = await gate.review(id);
    return id === large.id ? { ok: true, review: { ...result.review, details } } : result;
  }
  const { reviews } = ok(await listReviews({ ...gate, review }, undefined, { of: 'waiting' })).page;
  expect(Object.fromEntries(reviews.map((it) => [it.id, it]))).toMatchObject({
    [large.id]: { digest: '', details: [], reasons: [expect.stringContaining('too large')] },
    [small.id]: { digest: small.digest },
  });
});
