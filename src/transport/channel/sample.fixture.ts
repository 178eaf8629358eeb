import * as z from 'zod';
import { refuse } from '../../core/result.js';
import { createService, defineManifest } from './index.js';

export const manifest = defineManifest({
  version: 1,
  commands: {
    echo: { input: z.string(), output: z.string() },
    whoami: { input: z.looseObject({}), output: z.object({ role: z.string(), pid: z.number() }) },
    remove: { input: z.strictObject({ id: z.number() }), output: z.void(), refusals: ['not_found'] },
    relay: { input: z.unknown(), output: z.unknown() },
    forget: { input: z.unknown(), output: z.void() },
    crash: { input: z.void(), output: z.void() },
    give: { input: z.enum(['wrong', 'bigint', 'huge']), output: z.union([z.string(), z.bigint()]) },
    wait: { input: z.void(), output: z.void(), timeoutMs: Infinity },
    slow: { input: z.void(), output: z.void(), timeoutMs: 20 },
    count: {
      input: z.object({ to: z.number(), after: z.enum(['end', 'throw', 'wait']) }),
      output: z.number(),
      stream: true,
    },
  },
});

export function sample() {
  const seen = { signals: [], errors: [], produced: 0, finished: 0 };
  const hang = (_input, { signal }) => new Promise(() => seen.signals.push(signal));
  const service = createService({
    manifest,
    grants: { owner: 'all', guest: ['whoami'] },
    onError: (error) => (error instanceof RangeError ? refuse('invalid', error.message) : seen.errors.push(error)),
    handlers: {
      echo: (text) => text,
      whoami: (_input, { caller }) => ({ role: caller.role, pid: process.pid, secret: 'not in the schema' }),
      remove: async ({ id }) => (id === 1 ? undefined : refuse('not_found', 'No such project.')),
      relay(given) {
        if (given === 'worded') throw new RangeError('Out of range.');
        return given;
      },
      forget: (given) => given,
      crash() {
        throw new Error('/home/ada/secret');
      },
      give: (what) => ({ wrong: 5, bigint: 5n, huge: 'x'.repeat(5000) })[what],
      wait: hang,
      slow: hang,
      async *count({ to, after }, { signal }) {
        seen.signals.push(signal);
        try {
          for (let n = 0; n < to; n++) yield ++seen.produced;
          if (after === 'throw') throw new Error('broken');
          if (after === 'wait') await new Promise((resolve) => signal.addEventListener('abort', resolve));
        } finally {
          seen.finished++;
        }
      },
    },
  });
  return { service, seen };
}

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item.ok ? item.value : item.code);
  return all;
}
