import fc from 'fast-check';

// Every property test runs from one seed, so a failure repeats. Set SEED to explore others.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });
