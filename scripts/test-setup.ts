// Runs before each test file.
import * as fc from 'fast-check';
import { afterAll, vi } from 'vitest';

// Every property test runs from one seed, so a failure repeats. Set SEED to explore others.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });

// Unit test files share a process, so none may leave its fakes to the next.
afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});
