import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { deepFreeze } from '../../core/json.js';
import { checkEvidence } from './check.js';

const subject = { executable: 'a'.repeat(64), command: ['a', 'b'], platform: 'linux', probe: 'p1' };
const network = { name: 'network', level: 'enforced', mechanisms: { linux: ['sandbox', 'cgroup'] } };
const good = {
  ...subject,
  requirement: 'network',
  outcome: 'pass',
  level: 'enforced',
  origin: 'host_enforced',
  mechanism: 'sandbox',
  issuedAt: 100,
  expiresAt: 200,
};

function check(changes, rest = {}) {
  const evidence = changes.map((change) => ({ ...good, ...change }));
  return checkEvidence(deepFreeze({ subject, requirements: [network], evidence, now: 100, ...rest }));
}

test.each([
  ['satisfied', [{}]],
  ['satisfied', [{}, { outcome: 'fail', executable: 'b'.repeat(64) }]],
  ['unknown', []],
  ['unknown', [{ command: ['a b'] }, { platform: undefined }, { probe: 'p2' }]],
  ['failed', [{}, { outcome: 'fail', origin: 'self_reported', level: 'advertised', issuedAt: 0, expiresAt: 1 }]],
  ['unsupported', [{}, { outcome: 'unsupported' }]],
  ['conflicting', [{}, { mechanism: 'cgroup' }]],
  ['expired', [{ issuedAt: 0, expiresAt: 100 }, { issuedAt: 101 }]],
  ['not_yet_valid', [{ issuedAt: 101 }]],
  ['insufficient_evidence', [{ level: 'observed' }]],
  ['untrusted_origin', [{ origin: 'host_observed' }]],
  ['untrusted_origin', [{ origin: 'self_reported' }, { level: 'observed' }]],
  ['mechanism_insufficient', [{ mechanism: 'rlimit' }]],
])('is %s given %j', (status, changes) => {
  expect(check(changes)).toMatchObject({ satisfied: status === 'satisfied', findings: [{ status }] });
});

test('counts evidence about something else under its first difference', () => {
  const { findings } = check([
    { executable: 'b'.repeat(64), probe: 'p2' },
    { command: [], platform: 'x' },
    { probe: 'p2' },
  ]);
  expect(findings[0]).toMatchObject({
    highestLevel: null,
    ignored: { executable: 1, command: 1, platform: 0, probe: 1 },
  });
});

test('lists every reason in order, with an optional requirement only where something speaks against it', () => {
  const requirements = [
    { name: 'quiet', level: 'optional' },
    { name: 'disk', level: 'optional' },
    network,
    { name: 'cpu', level: 'observed' },
  ];
  const platform = 'constructor';
  const rest = { requirements, platforms: ['linux'], subject: { ...subject, platform } };
  const { reasons } = check([{ platform }, { platform, requirement: 'disk', outcome: 'fail' }], rest);
  expect(reasons.map(({ requirement, code }) => `${requirement} ${code}`)).toEqual([
    'null unsupported',
    'disk failed',
    'network mechanism_insufficient',
    'cpu unknown',
  ]);
});

const model = { name: 'model', level: 'observed', value: 'm1', freshThrough: 'network' };
const undated = {
  requirement: 'model',
  command: undefined,
  platform: undefined,
  issuedAt: undefined,
  expiresAt: undefined,
};

test.each([
  ['satisfied', { requested: 'm1', observed: 'm1' }],
  ['mismatch', { requested: 'm1', observed: 'm2' }],
  ['insufficient_evidence', { requested: 'm1' }],
  ['unknown', { requested: 'm2', outcome: 'fail' }],
])('a value is %s given %j', (status, change) => {
  expect(check([{}, { ...undated, ...change }], { requirements: [model, network] }).findings[0].status).toBe(status);
});

test('undated evidence is only as fresh as what vouches for it', () => {
  const changes = [{}, { ...undated, requested: 'm1', observed: 'm1' }];
  expect([199, 200].map((now) => check(changes, { requirements: [model, network], now }).satisfied)).toEqual([
    true,
    false,
  ]);
});

test.each([
  ['input.now', [], { now: Number.NaN }],
  ['input.requirements', [], { requirements: [] }],
  ['input.requirements[0].name', [], { requirements: [network, { ...network, level: 'optional' }] }],
  ['input.requirements[0].freshThrough', [], { requirements: [{ ...network, freshThrough: 'network' }] }],
  ['input.evidence[0].requirement', [{ requirement: 'netwrok' }]],
  ['input.evidence[0].expiresAt', [{ expiresAt: 900_101 }]],
  ['input.evidence[0].expiresAt', [{ issuedAt: undefined, expiresAt: undefined }]],
  ['input.evidence[0].command', [{ command: undefined }]],
  ['input.evidence[0]', [{ trusted: true }]],
])('throws at %s', (place, changes, rest) => {
  expect(() => check(changes, rest)).toThrow(expect.objectContaining({ code: 'invalid_option', place }));
});

const change = fc.record(
  {
    outcome: fc.constantFrom('pass', 'pass', 'fail', 'unsupported'),
    level: fc.constantFrom('advertised', 'observed', 'enforced'),
    origin: fc.constantFrom('self_reported', 'host_observed', 'host_enforced'),
    mechanism: fc.constantFrom('sandbox', 'cgroup', 'rlimit'),
    issuedAt: fc.constantFrom(100, 101),
  },
  { requiredKeys: [] },
);

test('order never matters, and a claim never turns a no into a yes', () => {
  fc.assert(
    fc.property(fc.array(change, { maxLength: 3 }), change, (changes, claim) => {
      const before = check(changes);
      expect(check(changes.toReversed())).toEqual(before);
      expect(check([...changes, { ...claim, origin: 'self_reported' }]).satisfied && !before.satisfied).toBe(false);
    }),
    { numRuns: 500 },
  );
});
