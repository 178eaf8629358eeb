const testsIn = (folder, names) => names.split(' ').map((name) => `src/${folder}/${name}.test.ts`);

// Mutated code may do anything, so only tests whose effects stay in memory are run.
const GATE = testsIn(
  'gate',
  'refusals meanwhile tampering reach approvals conversation files ask secrets calls stage peek call-options steps/copy steps/same-effects limits/meter approvals/always-allow approvals/roles kinds/handler results upkeep/retention history history-refusals state/queued-totals',
);
const SANDBOX = testsIn('gate/sandbox', 'confinement reach changes network');
const OF_SANDBOX = ['src/gate/kinds/{command,changes,connection}.ts', 'src/gate/steps/propose-changes.ts'];

/** The files that each group mutates, and the tests that must notice. */
export const GROUPS = {
  gate: {
    mutate: [
      'src/gate/{steps,kinds,approvals}/*.ts',
      'src/gate/{pipeline,settle,stage,conversation-state}.ts',
      'src/gate/state/{proposals,proposal-row,unstored,lease,call-ids,grants,ledger,conversations}.ts',
      '!**/*.test.ts',
      ...OF_SANDBOX.map((file) => `!${file}`),
    ],
    tests: [...GATE, ...SANDBOX],
  },
  history: {
    mutate: [
      'src/policy/history/*.ts',
      'src/gate/{pipeline,state/history,steps/claim,steps/recheck,steps/remember}.ts',
      '!**/*.test.ts',
    ],
    tests: [
      ...testsIn('policy', 'history/window history/flows compare/history'),
      ...testsIn('testing', 'matchers'),
      ...GATE,
      ...SANDBOX,
    ],
  },
  sandbox: {
    mutate: ['src/gate/sandbox/*.ts', ...OF_SANDBOX, 'src/policy/confined.ts', '!**/*.{test,fixture}.ts'],
    tests: [...testsIn('policy', 'confined'), ...SANDBOX],
  },
  digests: {
    mutate: ['src/core/{canonical,digest}.ts'],
    tests: [...testsIn('core', 'canonical'), ...testsIn('gate', 'tampering conversation')],
  },
  verdicts: {
    mutate: ['src/policy/{engine,judge,modes,verdict,rule-set,layer,lists,effects-of,paths,net}.ts'],
    tests: [
      ...testsIn('policy', 'paths net policy refusals path-refusals match/refusals'),
      ...testsIn('gate', 'tampering conversation'),
    ],
  },
  patterns: {
    mutate: ['src/policy/match/*.ts', '!**/*.test.ts'],
    tests: testsIn('policy', 'policy match/refusals refusals path-refusals match/name-index match/path-index'),
  },
};

/** Words in the names of tests that are left out: they use a real disk, shell or database, or are slow. */
export const SKIPPED = [
  'on a real folder',
  'large outcomes are bounded',
  'millions of values',
  'stops at a limit, however much',
  'the short cut for plain addresses',
  "agrees with Node's own resolution",
];
