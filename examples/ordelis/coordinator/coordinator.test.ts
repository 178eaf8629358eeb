import { readFileSync } from 'node:fs';
import { memoryStore } from 'countersign';
import { scriptedApprover } from 'countersign/testing';
import { expect, test } from 'vitest';
import { outcome, tree } from '../support.fixture.js';
import { Coordinator } from './coordinator.js';

const stage = { id: 'fix', goal: 'Fix it', agent: 'writer', permissions: { writes: ['src'], durationMs: 60_000 } };

function setup(script) {
  const at = tree({ 'project/a.js': 'a\n' });
  const approver = scriptedApprover(script);
  const options = {
    project: at('project'),
    branch: 'main',
    worktrees: at('trees'),
    agents: { writer: async () => {} },
  };
  const open = (store = memoryStore()) => new Coordinator({ ...options, approver, store });
  return { at, open, coordinator: open(), requests: approver.requests };
}

test('each mode does its own job only, and each step up is asked for', async () => {
  const { coordinator, requests } = setup(['reject', 'approve', 'reject', 'approve']);
  const tries = async () =>
    [await coordinator.submitPlan([stage]), await coordinator.runStage('fix'), await coordinator.integrate('fix')].map(
      outcome,
    );
  expect(outcome(await coordinator.moveTo('execution'))).toBe('denied');
  expect(outcome(await coordinator.moveTo('planning'))).toBe('rejected');
  expect(await tries()).toEqual(['denied', 'denied', 'denied']);
  await coordinator.moveTo('planning');
  expect(await tries()).toEqual(['rejected', 'denied', 'denied']);
  await coordinator.moveTo('execution');
  expect(await tries()).toEqual(['denied', 'needs_approval', 'not_ready']);
  await coordinator.moveTo('observation');
  expect(await tries()).toEqual(['denied', 'denied', 'denied']);
  expect(requests.map(({ review }) => review.stage)).toEqual(['mode', 'mode', 'plan', 'mode']);
});

test('outside a stage an agent can only look, in every mode, and there is no mode that asks less', async () => {
  const { at, coordinator } = setup(['approve', 'approve']);
  for (const mode of ['observation', 'planning', 'execution']) {
    await coordinator.moveTo(mode);
    expect((await coordinator.observe({ kind: 'shell', command: 'cat a.js' })).value.stdout).toBe('a\n');
    for (const command of ['echo b > a.js', './build', 'cat ../outside'])
      expect(outcome(await coordinator.observe({ kind: 'shell', command }))).toBe('denied');
    expect(outcome(await coordinator.observe({ kind: 'tool', name: 'start_stage', input: {} }))).toBe('denied');
    expect(outcome(await coordinator.moveTo('auto'))).toBe('invalid');
  }
  expect(readFileSync(at('project/a.js'), 'utf8')).toBe('a\n');
});

test('a new plan voids the approval of the one before', async () => {
  const { coordinator } = setup(['approve', 'approve', 'reject', 'approve']);
  await coordinator.moveTo('planning');
  await coordinator.submitPlan([stage]);
  await coordinator.submitPlan([{ ...stage, goal: 'Rewrite it' }]);
  await coordinator.moveTo('execution');
  expect(outcome(await coordinator.runStage('fix'))).toBe('needs_approval');
});

test('history gives a later coordinator no authority', async () => {
  const { open } = setup(Array(5).fill('approve'));
  const store = memoryStore();
  const [first, second] = [open(store), open(store)];
  await first.moveTo('planning');
  await first.submitPlan([stage]);
  await first.moveTo('execution');
  expect(outcome(await second.runStage('fix'))).toBe('denied');
  await second.moveTo('planning');
  await second.moveTo('execution');
  expect(outcome(await second.runStage('fix'))).toBe('needs_approval');
});

test.each([
  ['Two stages', [stage, stage]],
  ['one of writer', [{ ...stage, agent: 'constructor' }]],
  ['before it', [{ ...stage, needs: ['fix'] }]],
  ['id', [{ ...stage, id: '../main' }]],
  ['approved', [{ ...stage, approved: true }]],
  ['not a host', [{ ...stage, permissions: { network: ['not a host'], durationMs: 1 } }]],
])('a malformed plan is refused unasked, naming "%s"', async (cause, plan) => {
  const { coordinator, requests } = setup(['approve']);
  await coordinator.moveTo('planning');
  expect(await coordinator.submitPlan(plan)).toMatchObject({
    code: 'invalid',
    message: expect.stringContaining(cause),
  });
  expect(requests).toHaveLength(1);
});
