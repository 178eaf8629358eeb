// A Stryker test runner that runs vitest's tests inside its own process. Stryker's vitest plugin starts a worker and
// imports the library for every mutant, which takes far longer than the few tests that cover it. Here the tests and the
// library are bundled and loaded once. Hooks, test contexts and module mocks are not supported.
import { resolve } from 'node:path';
import { compileFunction } from 'node:vm';
import { declareFactoryPlugin, PluginKind } from '@stryker-mutator/api/plugin';
import { determineHitLimitReached, TestStatus, toMutantRunResult } from '@stryker-mutator/api/test-runner';
import { collectTests, getFn, startTests, test } from '@vitest/runner';
import { getTestName, getTests } from '@vitest/runner/utils';
import { build } from 'esbuild';
import * as fc from 'fast-check';

const config = { root: '.', setupFiles: [], sequence: {}, maxConcurrency: 1, testTimeout: 5000, hookTimeout: 5000 };
/** What instrumented code reads and writes: the active mutant, the running test, the coverage. */
const stryker = {};

/** Gives the code of one script that exports a loader for each test file, and the packages that it requires. */
async function bundle(files) {
  const loaders = files.map((file) => `${JSON.stringify(file)}: () => import(${JSON.stringify(resolve(file))})`);
  const { outputFiles, metafile } = await build({
    stdin: { contents: `module.exports = { ${loaders} }`, resolveDir: '.' },
    bundle: true,
    platform: 'node',
    packages: 'external',
    define: { 'import.meta.url': JSON.stringify(import.meta.url) },
    banner: { js: '"use strict";' },
    metafile: true,
    write: false,
  });
  const packages = {};
  for (const { path, kind } of Object.values(metafile.outputs)[0].imports)
    if (kind === 'require-call') packages[path] ??= await import(path).then((all) => all.default ?? all);
  return { code: outputFiles[0].text, packages };
}

/** Gives a function that evaluates a fresh copy of the library, and gives the tests on it. */
function loader({ code, packages }, skip) {
  const evaluate = compileFunction(code, ['module', 'require']);
  return async () => {
    const module = {};
    evaluate(module, (name) => packages[name]);
    const files = await collectTests(Object.keys(module.exports), { config, importFile: (it) => module.exports[it]() });
    const broken = files.find(({ result }) => result?.errors);
    if (broken) return [{ id: broken.filepath, run: () => Promise.reject(broken.result.errors[0]) }];
    return getTests(files)
      .map((task) => ({ id: `${task.file.filepath}#${getTestName(task, ' ')}`, run: getFn(task) }))
      .filter(({ id }) => !skip.some((words) => id.includes(words)));
  };
}

/** Runs tests up to the first failure. */
async function runTests(tests) {
  const results = [];
  await startTests(['tests'], {
    config,
    importFile() {
      for (const { id, run } of tests) test(id, () => run());
    },
    onBeforeRunTask(task) {
      if (results.at(-1)?.status === TestStatus.Failed) task.mode = 'skip';
      else stryker.currentTestId = task.name;
    },
    onAfterRunTask({ name, result: { state, duration, errors } }) {
      const status = state === 'pass' ? TestStatus.Success : TestStatus.Failed;
      results.push({ id: name, name, status, timeSpentMs: duration, failureMessage: errors?.[0].message });
    },
  });
  stryker.currentTestId = undefined;
  return { status: 'complete', tests: results };
}

function createRunner({ inProcess: { files, skip } }) {
  let bundled;
  let load;
  let shared;

  async function mutantRun(options) {
    const { activeMutant, testFilter, hitLimit, mutantActivation } = options;
    // A mutant that acts while a module loads needs a library of its own.
    const alone = mutantActivation === 'static';
    const used = !alone && shared !== undefined;
    if (!alone) shared ??= await load();
    Object.assign(stryker, { activeMutant: activeMutant.id, hitCount: 0, hitLimit });
    const wanted = testFilter && new Set(testFilter);
    const tests = (alone ? await load() : shared).filter(({ id }) => wanted?.has(id) ?? true);
    const ran = await runTests(tests);
    const result = toMutantRunResult(determineHitLimitReached(stryker.hitCount, hitLimit) ?? ran);
    stryker.activeMutant = undefined;
    if (alone || result.status !== 'killed') return result;
    // A test that also fails with no mutant shows that one has spoilt the shared library.
    const again = await runTests([tests[ran.tests.length - 1]]);
    if (again.tests[0].status === TestStatus.Success) return result;
    shared = undefined;
    return used ? mutantRun(options) : result;
  }

  return {
    capabilities: () => ({ reloadEnvironment: true }),
    async init() {
      // `expect.poll` looks for its settings in the second.
      Object.assign(globalThis, { __stryker__: stryker, __vitest_worker__: { config } });
      fc.configureGlobal({ seed: 1, endOnFailure: true });
      // Only a failing test counts as a kill.
      process.on('unhandledRejection', () => {});
      bundled = await bundle(files);
      // Counting coverage is slow, and only the first run needs it.
      load = loader({ ...bundled, code: bundled.code.replace(/function stryCov_\w+\(\) \{/g, '$& return;') }, skip);
    },
    async dryRun() {
      const result = await runTests(await loader(bundled, skip)());
      return { ...result, mutantCoverage: stryker.mutantCoverage };
    },
    mutantRun,
  };
}
createRunner.inject = ['options'];

export const strykerPlugins = [declareFactoryPlugin(PluginKind.TestRunner, 'in-process', createRunner)];
export const strykerValidationSchema = { properties: { inProcess: { type: 'object' } } };
