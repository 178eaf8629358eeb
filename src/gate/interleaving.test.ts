import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ok, rewrite, setup, tool } from './gate.fixture.js';

const HOUR = 3_600_000;
const which = fc.nat(3);
const step = fc.oneof(
  fc.record({ op: fc.constantFrom('proposeEdit', 'proposeCall') }),
  {
    arbitrary: fc.record({
      op: fc.constantFrom('approve', 'approve', 'apply', 'apply', 'applyAtOnce', 'reject', 'revert'),
      which,
    }),
    weight: 6,
  },
  fc.record({ op: fc.constantFrom('editOnDisk', 'wait') }),
);

test('the gate follows a simple model through any sequence of steps', async () => {
  const property = fc.asyncProperty(fc.array(step, { maxLength: 40, size: 'max' }), async (steps) => {
    const { gate, open, clock, workspace, propose, approve, status, ran, handler } = setup();
    const model = { disk: 'one\n', runs: 0, proposals: [] };
    for (const [index, { op, which: pick }] of [{ op: 'proposeEdit' }, ...steps].entries()) {
      const it = model.proposals.at(-1 - ((pick ?? 0) % model.proposals.length));
      if (op.startsWith('propose')) {
        const change = op === 'proposeEdit' && { before: model.disk, after: `agent ${index}\n` };
        const proposal = await propose(change ? rewrite('a.txt', change.before, change.after) : tool('pay', index));
        model.proposals.push({ proposal, change, status: 'pending', deadline: clock.now() + 24 * HOUR });
      } else if (op === 'editOnDisk') {
        model.disk = `person ${index}\n`;
        workspace.set('a.txt', model.disk);
      } else if (op === 'wait') {
        await clock.advance(model.proposals[0].deadline - clock.now() > -96 * HOUR ? 13 * HOUR : 0);
        for (const each of model.proposals)
          if (['pending', 'approved'].includes(each.status) && clock.now() >= each.deadline) each.status = 'expired';
      } else if (op === 'approve' || op === 'reject') {
        const result = await (op === 'approve'
          ? approve(it.proposal)
          : gate.reject(it.proposal.id, { by: 'reviewer' }));
        expect(result.ok).toBe(it.status === 'pending');
        if (result.ok) it.status = op === 'approve' ? 'approved' : 'rejected';
      } else if (op === 'revert') {
        const reverts = it.status === 'applied' && it.change.after === model.disk;
        expect((await gate.revert(it.proposal.id)).ok).toBe(reverts);
        if (reverts) [it.status, model.disk] = ['reverted', it.change.before];
      } else {
        const results = await Promise.all(
          (op === 'apply' ? [gate] : [gate, open(), open()]).map((each) => each.apply(it.proposal.id, handler)),
        );
        const runs = it.status === 'approved' && (!it.change || it.change.before === model.disk);
        expect(results.filter((result) => result.ok)).toHaveLength(runs ? 1 : 0);
        if (it.status === 'approved') it.status = runs ? 'applied' : 'refused';
        if (runs && it.change) model.disk = it.change.after;
        else if (runs) model.runs++;
      }
      expect([workspace.get('a.txt'), ran.length]).toEqual([model.disk, model.runs]);
    }
    for (const each of model.proposals) expect(await status(each.proposal)).toBe(each.status);
  });
  await fc.assert(property, { numRuns: 150 });
});

test('whatever order store and file operations of racing calls take, the promise holds', async () => {
  const racer = fc.constantFrom(
    'approve',
    'approve',
    'reject',
    'apply',
    'apply',
    'run',
    'plan',
    'editOnDisk',
    'expire',
  );
  const seen = new Set();
  const property = fc.asyncProperty(
    fc.scheduler(),
    fc.boolean(),
    fc.array(racer, { minLength: 3, maxLength: 8 }),
    async (scheduler, isEdit, racers) => {
      const { gate, chat, open, clock, store, workspace, propose, ran, handler } = setup();
      const action = isEdit ? rewrite('a.txt', 'one\n', 'two\n') : tool('pay');
      const { id, digest } = await propose(action, { callId: 'c' });
      let skew = 0;
      const delayed = (target, names) => ({
        ...target,
        ...Object.fromEntries(
          names.map((name) => [
            name,
            (...args) => scheduler.schedule(Promise.resolve()).then(() => target[name](...args)),
          ]),
        ),
      });
      const other = () =>
        open({
          store: delayed(store, ['get', 'commit']),
          workspace: delayed(workspace, ['read', 'commit']),
          clock: { ...clock, now: () => clock.now() + skew },
        });
      const applyTwice = async (it) => {
        const first = await it.apply(id, handler);
        return first.code === 'pending' ? it.apply(id, handler) : first;
      };
      const later = (change) => scheduler.schedule(Promise.resolve()).then(change);
      const calls = {
        approve: (it) =>
          it
            .approve(id, { digest, by: 'reviewer' })
            .then((answered) => later(() => it.apply(id, handler)).then(() => answered)),
        reject: (it) => it.reject(id, { by: 'reviewer' }),
        apply: applyTwice,
        run: (it) => it.conversation({ id: chat.id, mode: 'work' }).run(action, handler, { callId: 'c' }),
        plan: (it) => it.conversation({ id: chat.id, mode: 'work' }).setMode('plan'),
        editOnDisk: () => later(() => workspace.set('a.txt', 'person\n')),
        expire: () => later(() => (skew = 24 * HOUR)),
      };
      const results = await scheduler.waitFor(Promise.all(racers.map((name) => calls[name](other()))));

      const types = ok(await gate.audit()).events.map(({ type }) => type);
      const claim = types.indexOf('running');
      const answers = results.filter((result, index) => ['approve', 'reject'].includes(racers[index]) && result.ok);
      expect(answers.length).toBeLessThanOrEqual(1);
      expect(types.lastIndexOf('running')).toBe(claim);
      expect(ran.length).toBe(isEdit || claim < 0 ? 0 : 1);
      if (claim >= 0) expect(types.slice(0, claim)).toEqual(['opened', 'proposed', 'approved']);
      expect(workspace.get('a.txt')).toBe(
        racers.includes('editOnDisk') ? 'person\n' : isEdit && claim >= 0 ? 'two\n' : 'one\n',
      );
      seen.add(types.at(-1));
    },
  );
  await fc.assert(property, { numRuns: 400 });
  expect([...seen]).toEqual(expect.arrayContaining(['applied', 'rejected', 'refused', 'expired']));
});
