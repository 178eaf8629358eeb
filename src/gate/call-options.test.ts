// What a host adds to a call or a conversation (a stage, a saved consent, bound files, a reason) loosens nothing else.
import { definePolicy, memoryWorkspace, sha256, verifyAudit } from 'countersign';
import { describe, expect, test } from 'vitest';
import { approving, ok, refusal, rewrite, setup, shell, tamper, tool } from './gate.fixture.js';

const edit = rewrite('a.txt', 'one\n', 'two\n');
const files = [{ path: 'a.txt', base: sha256('one\n') }];

describe('a saved consent', () => {
  const trust = { stage: 'trust', summary: 'Trust it', saved: true };
  const give = async (gate, consent) =>
    ok(await gate.conversation({ mode: 'work' }).consent(consent, undefined, { approver: approving }));

  test('holds under no other root', async () => {
    const { gate, open } = setup();
    await give(gate, trust);
    const other = open({
      policy: definePolicy({ root: '/other' }),
      workspace: memoryWorkspace({}, { root: '/other' }),
    });
    expect(await other.conversation({ mode: 'work' }).consent(trust)).toMatchObject(refusal('pending'));
  });

  test("counts for nothing unless it is signed with the gate's key", async () => {
    const { chat, open } = setup({ key: sha256('a made-up key') });
    await give(open({ key: undefined }), trust);
    expect(await chat.consent(trust)).toMatchObject(refusal('pending'));
  });

  test('yields to a rule on any one of its effects', async () => {
    const { gate, open } = setup();
    const consent = { ...trust, files, about: edit };
    await give(gate, consent);
    const policy = definePolicy({ root: '/project', rules: [{ verdict: 'deny', write: 'a.txt' }] });
    expect(await open({ policy }).conversation({ mode: 'work' }).consent(consent)).toMatchObject(refusal('denied'));
  });
});

test('a stage in plan mode still denies what is not understood', async () => {
  const { chat, handler } = setup({ mode: 'plan', approver: approving });
  const stage = chat.startStage({ name: 'look', mode: 'plan', permissions: { durationMs: 1000 } });
  expect(await stage.run(shell('frob'), handler)).toMatchObject(refusal('denied'));
});

test('an editor that blocks only writes blocks an edit, and a command that writes a bound file', async () => {
  const { chat, handler } = setup({ mode: 'auto', isUnsaved: (_, use) => use === 'write' });
  expect([await chat.run(edit), await chat.run(shell('touch a.txt'), handler, { files })]).toMatchObject(
    ['unsaved', 'unsaved'].map(refusal),
  );
});

test('a reason must be text, and what it asks about is not run on a status alone', async () => {
  const { gate, chat, store, propose, handler } = setup({ mode: 'auto' });
  expect(await chat.run(tool('pay'), handler, { reason: 1 })).toMatchObject(refusal('invalid'));
  const { id } = await propose(tool('pay'), { ask: true, reason: 'It is a lot.' });
  await tamper(store, 'proposal', id, (_, row) => Object.assign(row, { status: 'approved' }));
  expect(await gate.apply(id, handler)).toMatchObject(refusal('needs_approval'));
});

test('an edit whose signal has already aborted writes nothing', async () => {
  const { chat } = setup({ mode: 'auto' });
  expect(await chat.run(edit, { signal: AbortSignal.abort() })).toMatchObject(refusal('cancelled'));
});

test.each(['a', '__proto__'])('an input that nests too deep under %s is refused', async (key) => {
  const input = JSON.parse(`${`{"${key}":`.repeat(150)}1${'}'.repeat(150)}`);
  expect(await setup({ mode: 'auto' }).chat.run(tool('x', input), () => 1)).toMatchObject(refusal('invalid'));
});

test('an input with millions of values is refused', async () => {
  expect(await setup().chat.propose(tool('x', Array(4_000_001).fill(null)))).toMatchObject(refusal('too_large'));
});

test.each([
  ['decide.reserved', ({ chat }) => chat.decide({ kind: 'tool', name: 'pay' }, { reserved: true })],
  ['list.scpoe', ({ gate }) => gate.list({ scpoe: 'acme' })],
  ['list.status', ({ gate }) => gate.list({ status: 'waiting' })],
  ['list.status[1]', ({ gate }) => gate.list({ status: ['pending', 'waiting'] })],
  ['audit.tenant', ({ gate }) => gate.audit({ tenant: 'acme' })],
  ['verifyAudit.savedHead', ({ store }) => verifyAudit(store, { savedHead: { seq: 1, hash: 'a' } })],
  ['Pass an object', ({ store }) => verifyAudit(store, 'acme')],
  ['{ query }', ({ chat }) => chat.search('TODO')],
])('a mistake that would give a wrong answer is an error: %s', async (words, call) => {
  await expect(call(setup())).rejects.toMatchObject({
    code: 'invalid_option',
    message: expect.stringContaining(words),
  });
});
