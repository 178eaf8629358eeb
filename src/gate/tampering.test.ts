// What a digest and a signature cover: stored records that were changed, moved or swapped run nothing.
import { createGate, definePolicy, digestOf, memoryWorkspace, sha256 } from 'countersign';
import { fakeClock } from 'countersign/testing';
import { describe, expect, test } from 'vitest';
import { approving, ok, refusal, rewrite, setup, shell, tamper, tool } from './gate.fixture.js';

const KEY = sha256('a made-up key');
const edit = rewrite('a.txt', 'one\n', 'two\n');
const pay = tool('pay');
const config = { tools: [{ name: 'fill', secretFields: ['text'] }] };
const fill = (text) => tool('fill', { text });
const rowOf = async (store, kind, id) => structuredClone(await store.get({ kind, scope: '', id }));

/** Stores a copy of a row under another key. */
async function copyRow(store, kind, id, key) {
  const row = { ...(await rowOf(store, kind, id)), version: 1, ...key };
  expect(await store.commit({ scope: row.scope, put: [row] })).toBeDefined();
}

describe('a digest', () => {
  const digestWith = async ({ action = pay, chat, policy } = {}) => {
    const gate = createGate({
      policy: definePolicy({ root: '/project', home: '/home/u', tools: [{ name: 'x', effects: () => [] }], ...policy }),
      workspace: memoryWorkspace(),
      clock: fakeClock(),
      newId: () => 'id',
    });
    return ok(await gate.conversation({ mode: 'work', ...chat }).propose(action)).proposal.digest;
  };

  test('is the same for the same terms', async () => expect(await digestWith()).toBe(await digestWith()));

  test.each([
    ['the input', { action: tool('pay', { n: 1 }) }],
    ['the conversation', { chat: { id: 'other' } }],
    ['the scope', { chat: { scope: 'other' } }],
    ['the requester', { chat: { requester: 'other' } }],
    ['the mode', { chat: { mode: 'accept-edits' } }],
    ['any rule', { policy: { rules: [{ verdict: 'deny', tool: 'other' }] } }],
    ['the home folder', { policy: { home: '/home/other' } }],
    ["a tool's name", { policy: { tools: [{ name: 'y', effects: () => [] }] } }],
    ["a tool's effects", { policy: { tools: [{ name: 'x', effects: (input) => input }] } }],
  ])('changes with %s', async (_, change) => expect(await digestWith(change)).not.toBe(await digestWith()));

  test('covers the stage, and the consent that went before', async () => {
    const { chat, store, propose } = setup({ approver: approving });
    const { id } = ok(await chat.consent({ stage: 'trust', summary: 'Trust it' }));
    const { proposal } = await chat.requestMode('auto', {
      reason: 'Speed.',
      approver: async () => ({ decision: 'defer' }),
    });
    const ids = [id, proposal.id, (await propose(pay, { after: id })).id];
    const stored = await Promise.all(ids.map(async (it) => (await rowOf(store, 'proposal', it)).data.value));
    for (const { terms, digest } of stored) expect(digestOf(terms)).toBe(digest);
    expect(stored.map(({ terms }) => terms)).toMatchObject([
      { stage: 'trust' },
      { stage: 'mode' },
      { stage: 'apply', after: { id, digest: stored[0].digest } },
    ]);
  });

  test('is not taken of lists that nest without end', () => {
    const deep = JSON.parse('['.repeat(300) + ']'.repeat(300));
    expect(() => digestOf(deep)).toThrow(expect.objectContaining({ code: 'not_json' }));
  });
});

describe('with no key', () => {
  test('a proposal that was changed is neither approved, amended, followed nor reverted', async () => {
    const { gate, chat, store, propose } = setup();
    const { id, digest } = await propose(pay);
    const consent = ok(await chat.consent({ stage: 'trust', summary: 'Trust it' }, undefined, { approver: approving }));
    const { proposalId } = ok(await chat.run(edit, { approver: approving, callId: 'c' })).value;
    for (const it of [id, consent.id, proposalId])
      await tamper(store, 'proposal', it, ({ terms }) => Object.assign(terms, { title: 'Something else' }));
    expect([
      await gate.approve(id, { digest, by: 'reviewer' }),
      await gate.amend(id, { digest, by: 'reviewer', action: pay }),
      await chat.propose(pay, { after: consent.id }),
      await chat.run(edit, { callId: 'c' }),
      await gate.revert(proposalId),
    ]).toMatchObject(Array(5).fill(refusal('digest_mismatch')));
  });

  test('an approved proposal does not run again under another id or scope', async () => {
    const { gate, chat, store, approved, ran, handler } = setup();
    const { id } = await approved(pay);
    await gate.conversation({ id: chat.id, scope: 'b', mode: 'work' }).mode();
    await copyRow(store, 'proposal', id, { id: 'copy' });
    await copyRow(store, 'proposal', id, { scope: 'b' });
    expect([await gate.apply('copy', handler), await gate.apply(id, handler, { scope: 'b' }), ran]).toMatchObject([
      refusal('digest_mismatch'),
      refusal('digest_mismatch'),
      [],
    ]);
  });

  test.each([
    ['one person', { verdict: 'ask', tool: 'pay' }, []],
    ['two people', { verdict: 'ask', tool: 'pay', approvers: 2 }, [{ by: 'reviewer', at: 0 }]],
  ])(
    'what once needed %s still does, under a status that says otherwise and a looser policy',
    async (_, rule, approvals) => {
      const tools = [{ name: 'pay', effects: [{ kind: 'read', path: 'a.txt' }] }];
      const { open, store, propose, handler } = setup({ config: { tools, rules: [rule] } });
      const { id } = await propose(pay);
      await tamper(store, 'proposal', id, (data, row) => {
        row.status = 'approved';
        data.approvals = approvals;
      });
      const looser = open({ policy: definePolicy({ root: '/project', tools }) });
      expect(await looser.apply(id, handler)).toMatchObject(refusal('needs_approval'));
    },
  );

  test('what the host asked about is not run on a status alone', async () => {
    const { gate, store, propose, handler } = setup({ mode: 'auto' });
    const { id } = await propose(pay, { ask: true });
    await tamper(store, 'proposal', id, (_, row) => Object.assign(row, { status: 'approved' }));
    expect(await gate.apply(id, handler)).toMatchObject(refusal('needs_approval'));
  });

  test('a signed conversation is not taken over by writing it again', async () => {
    const { gate, open } = setup();
    await open({ key: KEY }).conversation({ id: 'signed', mode: 'auto' }).mode();
    const chat = gate.conversation({ id: 'signed', mode: 'auto', rules: [{ verdict: 'deny', tool: 'other' }] });
    expect(await chat.run(edit)).toMatchObject(refusal('store_failed'));
  });

  test('a secret that was swapped is not used', async () => {
    const { gate, store, approved, handler } = setup({ config });
    const { id } = await approved(fill('correct horse'));
    await tamper(store, 'proposal', id, ({ exact }) => Object.assign(exact.action.input, { text: 'wrong horse' }));
    expect(await gate.apply(id, handler)).toMatchObject(refusal('digest_mismatch'));
  });

  test.each([
    ['path', (files) => Object.assign(files[1], { path: 'c.txt' })],
    ['base', (files) => Object.assign(files[1], { base: sha256('other') })],
    ['result', (files) => Object.assign(files[1], { result: sha256('other') })],
    ['number of files', (files) => files.push(files[0])],
  ])('an edit that would now give another %s than was shown writes nothing', async (_, change) => {
    const { gate, store, workspace, approved } = setup();
    const { id } = await approved({ ...edit, changes: [...edit.changes, { path: 'b.txt', base: null, content: '' }] });
    // As if another release had worked the edit out differently: the record is whole, and says something else.
    await tamper(store, 'proposal', id, (data) => {
      change(data.terms.files);
      data.digest = digestOf(data.terms);
    });
    expect([await gate.apply(id), workspace.get('a.txt')]).toMatchObject([refusal('effects_changed'), 'one\n']);
  });

  test('a command that would now run in another folder than was shown does not run', async () => {
    const { gate, store, approved, handler } = setup({ files: { 'lib/a': '' } });
    const { id } = await approved(shell('frob', { cwd: 'lib' }));
    // The same effects, but a handler would look for this folder wherever its own process stands.
    await tamper(store, 'proposal', id, (data) => {
      data.terms.action.cwd = 'lib';
      data.digest = digestOf(data.terms);
    });
    expect(await gate.apply(id, handler)).toMatchObject(refusal('effects_changed'));
  });

  test.each([
    ['to other contents', 'other\n', 'two\n'],
    ['from other contents', 'one\n', 'other\n'],
  ])('a checkpoint that would revert a file %s writes nothing', async (_, before, after) => {
    const applied = async (from, to) => {
      const world = setup({ mode: 'auto', files: { 'a.txt': from } });
      const changes = [...rewrite('a.txt', from, to).changes, { path: 'b.txt', base: null, content: '' }];
      return { ...world, id: ok(await world.chat.run({ kind: 'edit', changes })).value.proposalId };
    };
    const [{ gate, store, workspace, id }, other] = [await applied('one\n', 'two\n'), await applied(before, after)];
    const { checkpoint } = (await rowOf(other.store, 'proposal', other.id)).data.value;
    await tamper(store, 'proposal', id, (data) => Object.assign(data, { checkpoint }));
    workspace.set('a.txt', after);
    expect([await gate.revert(id), workspace.get('a.txt')]).toMatchObject([refusal('digest_mismatch'), after]);
  });

  test('a child whose parent is gone runs nothing', async () => {
    const { chat, store, handler } = setup({ mode: 'plan' });
    const child = chat.child({ mode: 'auto' });
    await child.mode();
    await store.commit({ scope: '', remove: [await rowOf(store, 'conversation', chat.id)] });
    expect(await child.run(pay, handler)).toMatchObject(refusal('cancelled'));
  });
});

describe('with a key', () => {
  test('an approved row that is put back after its run does not run again', async () => {
    const { gate, store, approved, ran, handler } = setup({ key: KEY });
    const { id } = await approved(pay);
    const before = await rowOf(store, 'proposal', id);
    ok(await gate.apply(id, handler));
    await tamper(store, 'proposal', id, (_, row) => Object.assign(row, { ...before, version: row.version }));
    expect([await gate.apply(id, handler), ran.length]).toMatchObject([refusal('digest_mismatch'), 1]);
  });

  test('a row that is not signed is not signed by being written again', async () => {
    const { gate, open } = setup({ key: KEY });
    await open({ key: undefined }).conversation({ id: 'forged', mode: 'auto' }).mode();
    const chat = gate.conversation({ id: 'forged', mode: 'plan', rules: [{ verdict: 'deny', tool: 'other' }] });
    expect(await chat.run(edit)).toMatchObject(refusal('store_failed'));
  });

  test('a proposal that is not signed does not run', async () => {
    const { gate, store, approved, handler } = setup({ key: KEY });
    const { id } = await approved(pay);
    await tamper(store, 'proposal', id, (_, row) => delete row.data.signature);
    expect(await gate.apply(id, handler)).toMatchObject(refusal('digest_mismatch'));
  });

  test("a parent's mode that was changed frees no child", async () => {
    const { chat, store } = setup({ mode: 'plan', key: KEY });
    const child = chat.child({ mode: 'auto' });
    await child.mode();
    await tamper(store, 'conversation', chat.id, (data) => Object.assign(data, { mode: 'auto' }));
    expect(await child.run(edit)).toMatchObject(refusal('store_failed'));
  });
});

describe('a call id', () => {
  test('belongs to its conversation', async () => {
    const { gate, chat, handler } = setup({ mode: 'auto' });
    ok(await chat.run(pay, handler, { callId: 'c' }));
    const result = await gate.conversation({ mode: 'plan' }).run(pay, handler, { callId: 'c' });
    expect(result).toMatchObject(refusal('denied'));
  });

  test('stands for all of an action that holds a secret, in every process', async () => {
    const { chat, open, handler } = setup({ mode: 'auto', config });
    ok(await chat.run(fill('correct horse'), handler, { callId: 'c' }));
    const resumed = open().conversation({ id: chat.id, mode: 'auto' });
    expect([
      await chat.run(fill('correct horse'), handler, { callId: 'c', after: 'other' }),
      await resumed.run(tool('fill', { text: 'correct horse', more: 1 }), handler, { callId: 'c' }),
    ]).toMatchObject(['call_id_reused', 'call_id_reused'].map(refusal));
  });
});
