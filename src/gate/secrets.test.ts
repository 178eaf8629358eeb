import { createRedactor, defineTool, memoryStore, sha256 } from 'countersign';
import { describe, expect, test } from 'vitest';
import { approving, dump, ok, refusal, rewrite, setup, shell, tamper, tool } from './gate.fixture.js';

const TOKEN = `ghp_${sha256('a made-up token').slice(0, 30)}AbCdEf`;
const PASSWORD = 'correct horse';
const KEY = sha256('a made-up key');
const durable = () => ({ ...memoryStore(), durable: true });
const fill = defineTool({ name: 'fill', secretFields: ['text'] });
const carriers = [
  [shell(`deploy --token ${TOKEN}`), TOKEN],
  [{ kind: 'exec', argv: ['mysql', '--password', 'zz0madeUp9'] }, 'zz0madeUp9'],
  [
    { kind: 'fetch', url: 'https://a.example', headers: { authorization: 'Bearer zz0madeUp9zz0madeUp9' } },
    'zz0madeUp9',
  ],
  [tool('fill', { text: PASSWORD }), PASSWORD],
];
const config = { tools: [fill] };

describe('with no option set', () => {
  test('a secret reaches neither the model nor the store through a result, an error or a read', async () => {
    const { chat, store } = setup({ mode: 'auto', files: { 'a.txt': `1\n${TOKEN}\n3\n` }, store: durable() });
    const results = [
      await chat.run(tool('a'), () => ({ nested: [TOKEN] }), { callId: 'a' }),
      await chat.run(tool('b'), () => Promise.reject(new Error(`bad ${TOKEN}`))),
      await chat.read('a.txt'),
      await chat.search({ query: 'ghp_' }),
      await chat.read(`missing-${TOKEN}`),
    ];
    expect(results).toMatchObject([
      { value: { nested: ['[redacted:github-token]'] } },
      refusal('failed'),
      { text: '1\n[redacted:github-token]\n3\n' },
      { matches: [] },
      refusal('not_found'),
    ]);
    expect(JSON.stringify(results) + (await dump(store))).not.toContain(TOKEN);
  });

  test('a result that cannot be redacted is withheld', async () => {
    const { chat } = setup({ mode: 'auto' });
    for (const lazy of [
      new Response(TOKEN),
      new Response(TOKEN).body,
      { deep: [Promise.resolve(TOKEN)] },
      [TOKEN].values(),
    ])
      expect(await chat.run(tool('a'), () => lazy)).toMatchObject(refusal('failed'));
  });

  test.each(carriers)(
    'a secret in an action runs exactly, and is shown only on request (%#)',
    async (action, secret) => {
      const { gate, store, approved } = setup({ config, store: durable() });
      const proposal = await approved(action);
      const { review } = ok(await gate.review(proposal.id));
      expect(review).toMatchObject({ hidden: true, offers: [] });
      expect(JSON.stringify([proposal, review]) + (await dump(store))).not.toContain(secret);
      expect(
        JSON.stringify(ok(await gate.review(proposal.id, { reveal: true, by: 'reviewer' })).review.details),
      ).toContain(secret);
      expect(ok(await gate.audit({ newestFirst: true, limit: 1 })).events).toMatchObject([
        { type: 'revealed', by: 'reviewer' },
      ]);
      const given = [];
      const result = await gate.apply(proposal.id, (exact) => given.push(exact) && JSON.stringify(exact));
      expect(given).toMatchObject([action]);
      expect(ok(result).value + (await dump(store))).not.toContain(secret);
    },
  );

  test.each(carriers)('nor does a denial repeat it (%#)', async (action, secret) => {
    const { chat, store } = setup({
      mode: 'plan',
      config: { ...config, rules: [{ verdict: 'deny', net: '*' }] },
      store: durable(),
    });
    const result = await chat.run(action, () => 1, { callId: 'c' });
    expect(result.code + result.message + (await dump(store))).not.toContain(secret);
  });

  test('the lines around a secret can be edited, and it is neither written over nor stored', async () => {
    const before = `port = 1\ntoken = ${TOKEN}\n`;
    const { gate, chat, store, workspace, open, approved } = setup({ files: { 'a.ini': before }, store: durable() });
    const file = ok(await chat.read('a.ini'));
    expect(await chat.propose(rewrite('a.ini', before, file.text.replace('1', '2')))).toMatchObject(
      refusal('redacted_content'),
    );
    const { id } = await approved({
      kind: 'edit',
      changes: [{ path: 'a.ini', base: file.sha256, edits: [{ find: 'port = 1', replace: 'port = 2' }] }],
    });
    expect(ok(await gate.review(id)).review.hidden).toBe(true);
    expect(JSON.stringify(ok(await gate.review(id, { reveal: true })).review.files)).toContain(TOKEN);
    ok(await open().apply(id));
    expect(workspace.get('a.ini')).toBe(before.replace('1', '2'));
    expect(await dump(store)).not.toContain(TOKEN);
  });

  test('a file is written with its secret, even one that only its line gives away', async () => {
    const { gate, store, workspace, approved } = setup({ files: { 'a.ini': 'DB_PASSWORD=\n' }, store: durable() });
    const { id } = await approved({
      kind: 'edit',
      changes: [{ path: 'a.ini', base: sha256('DB_PASSWORD=\n'), edits: [{ find: '=', replace: '=zz0madeUp9' }] }],
    });
    ok(await gate.apply(id));
    expect(workspace.get('a.ini')).toBe('DB_PASSWORD=zz0madeUp9\n');
    expect(await dump(store)).not.toContain('zz0madeUp9');
  });

  test('replacing a file that was seen redacted asks', async () => {
    const { chat } = setup({ mode: 'auto', files: { 'a.txt': `${TOKEN}\n` } });
    await chat.read('a.txt');
    expect(await chat.run(rewrite('a.txt', `${TOKEN}\n`, 'gone\n'))).toMatchObject(refusal('pending'));
  });

  test('a marker is never sent or written, but can be looked for', async () => {
    const { chat, handler } = setup({ mode: 'auto' });
    const marker = '[redacted:github-token]';
    for (const action of [
      shell(`echo '${marker}' > b.txt`),
      tool('x', { deep: [marker] }),
      { kind: 'fetch', url: `https://a.example/?k=${encodeURIComponent(marker)}` },
    ]) {
      expect(await chat.run(action, handler)).toMatchObject(refusal('redacted_content'));
    }
    ok(await chat.run(shell(`grep -F '${marker}' a.txt`), handler));
  });

  test.each([
    [shell('psql postgres://app:dev1@localhost/db'), 'app:dev1'],
    [shell('curl -u admin:s3-cr https://a.example'), 's3-cr'],
    [tool('fill', { text: 4711 }), '4711"'],
    [tool('fill', { text: Array.from({ length: 200 }, (_, n) => sha256(`${n}`)).join('') }), sha256('199')],
  ])('a secret of any length is handled (%#)', async (action, secret) => {
    const { chat, store } = setup({ config, approver: approving });
    const result = ok(await chat.run(action, ({ input, command }) => `${input?.text ?? command}`));
    expect(JSON.stringify(result) + (await dump(store))).not.toContain(secret);
  });

  test('an edit that guesses at a secret, or takes one out, does not store it', async () => {
    const before = 'const password = "zz0madeUp9";\n';
    const { chat, store, propose } = setup({ files: { 'a.js': before }, store: durable() });
    const editing = (edit) => ({ kind: 'edit', changes: [{ path: 'a.js', base: sha256(before), edits: [edit] }] });
    const guess = editing({ find: '"zz0madeUp9"', replace: 'process.env.PW' });
    expect((await chat.propose(guess, { callId: 'c' })).code).toBe('no_match');
    await propose(editing({ startLine: 1, endLine: 1, replace: 'const password = process.env.PW;' }));
    expect(await dump(store)).not.toContain('zz0madeUp9');
  });

  test.each([undefined, KEY])('another secret under the same call id is another action (%#)', async (key) => {
    const { chat, handler } = setup({ mode: 'auto', config, key });
    const results = [];
    for (const text of [PASSWORD, PASSWORD, 'wrong horse'])
      results.push(await chat.run(tool('fill', { text }), handler, { callId: 'c' }));
    expect(results).toMatchObject([{ value: 'run 1' }, { value: 'run 1' }, refusal('call_id_reused')]);
  });

  test('a context that holds a secret stays in its process', async () => {
    const { gate, store, approved } = setup({ chat: { context: { token: TOKEN } }, store: durable() });
    const { id } = await approved(tool('x'));
    expect(await dump(store)).not.toContain(TOKEN);
    expect(await gate.apply(id, (_, { context }) => context.token === TOKEN)).toEqual({ ok: true, value: true });
  });
});

test('a redactor that fails withholds the result, and the call is still settled', async () => {
  const model = { ...createRedactor(), value: () => JSON.parse('{') };
  const { gate, chat } = setup({ mode: 'auto', redaction: { model } });
  expect(await chat.run(tool('x'), () => TOKEN)).toMatchObject({
    code: 'failed',
    message: expect.stringContaining('It ran'),
  });
  expect(ok(await gate.list()).proposals).toMatchObject([{ status: 'failed' }]);
});

test('each destination can have its own redactor', async () => {
  const redaction = {
    model: createRedactor({ values: ['for-no-model'] }),
    reviewer: createRedactor({ values: ['for-no-reviewer'] }),
  };
  const { gate, chat, approved } = setup({ redaction });
  const { id } = await approved(tool('x', 'for-no-model for-no-reviewer'));
  expect(ok(await gate.review(id)).review).toMatchObject({
    hidden: true,
    details: [{}, { text: expect.stringMatching(/for-no-model \[redacted/) }],
  });
  expect(ok(await gate.apply(id, ({ input }) => input)).value).toMatch(/^\[redacted:.*\] for-no-reviewer$/);
  expect(JSON.stringify(await chat.propose(tool('x', 'for-no-model')))).not.toContain('for-no-model');
});

describe("the host's key", () => {
  const action = tool('fill', { text: PASSWORD });
  const typed = ({ input }) => input.text === PASSWORD;

  test('without it, a proposal with a secret lapses on restart, and says why', async () => {
    const { open, approved } = setup({ config, store: durable() });
    expect(await open().apply((await approved(action)).id, typed)).toMatchObject({
      code: 'expired',
      message: expect.stringContaining('no key'),
    });
  });

  test('with it, the secret is sealed and survives a restart and a change of key', async () => {
    const { open, store, approved } = setup({ config, store: durable(), key: KEY });
    const { id } = await approved(action);
    expect(await dump(store)).not.toContain(PASSWORD);
    expect(await open({ key: [sha256('newer'), KEY] }).apply(id, typed)).toEqual({ ok: true, value: true });
  });

  test.each([
    ['a.txt', `${TOKEN}\n`],
    ['data.bin', `\0 ${TOKEN} `],
    ['store.p12', `\0${PASSWORD}`],
  ])('without it, the secret that an edit takes from %s stays in its process', async (path, content) => {
    const { gate, open, store, workspace, approved } = setup({ files: { [path]: content }, store: durable() });
    const { id } = await approved({ kind: 'edit', changes: [{ path, base: sha256(content), delete: true }] });
    ok(await gate.apply(id));
    expect(await dump(store)).not.toMatch(/"undo"/);
    expect(await open().revert(id)).toMatchObject({ code: 'expired', message: expect.stringContaining('no key') });
    ok(await gate.revert(id));
    expect(workspace.get(path)).toBe(content);
  });

  test('seals what an edit replaced', async () => {
    const { gate, chat, store, workspace } = setup({
      mode: 'auto',
      files: { 'a.txt': `${TOKEN}\n` },
      store: durable(),
      key: KEY,
    });
    const { proposalId } = ok(await chat.run(rewrite('a.txt', `${TOKEN}\n`, 'gone\n'))).value;
    expect((await store.get({ kind: 'proposal', scope: '', id: proposalId })).data.value.checkpoint).toMatch(
      /^[\da-f]+$/,
    );
    ok(await gate.revert(proposalId));
    expect(workspace.get('a.txt')).toBe(`${TOKEN}\n`);
  });

  test('write access to the store forges no answer, mode or grant', async () => {
    const { gate, chat, store, open, propose, ran, handler } = setup({ key: KEY });
    const { id } = await propose(tool('pay'));
    await tamper(
      store,
      'proposal',
      id,
      (data, row) => Object.assign(row, { status: 'approved' }) && data.approvals.push({ by: 'reviewer', at: 0 }),
    );
    expect(await gate.apply(id, handler)).toMatchObject(refusal('digest_mismatch'));

    const always = async (request) => ({
      ...(await approving(request)),
      always: { offer: request.review.offers.at(-1).id, lasts: 'saved' },
    });
    ok(
      await open({ key: undefined })
        .conversation({ mode: 'work' })
        .run(tool('pay'), () => 1, { approver: always }),
    );
    expect(await chat.run(tool('pay'), handler)).toMatchObject(refusal('pending'));

    await tamper(store, 'conversation', chat.id, (data) => Object.assign(data, { mode: 'auto' }));
    expect(await chat.run(tool('pay'), handler)).toMatchObject(refusal('store_failed'));
    expect(ran).toEqual([]);
  });

  test('a gate that lacks it can neither answer nor spoil a proposal', async () => {
    const { open, propose, approve } = setup({ key: KEY });
    const proposal = await propose(tool('pay'));
    for (const key of [undefined, sha256('wrong')]) {
      const answer = { by: 'reviewer', digest: proposal.digest, outcome: 'cancelled' };
      for (const verb of ['approve', 'reject', 'resolve'])
        expect(await open({ key })[verb](proposal.id, answer)).toMatchObject(refusal('digest_mismatch'));
    }
    ok(await approve(proposal));
  });
});
