import { fakeClock } from 'countersign/testing';
import type { Limit } from './limit.js';

export const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];

/** Gives `value` after a time, unless the signal aborts first. */
export const after = <Value>(seconds: number, value: Value, signal?: AbortSignal | null): Promise<Value> =>
  new Promise((resolve, reject) => {
    setTimeout(resolve, seconds * 1000, value);
    signal?.addEventListener('abort', () => reject(signal.reason));
  });

/** A limit on time. It is tried a tenth short of its end, a second past it, and at twice its length. */
export const wait = (
  most: number,
  stated: Limit['stated'],
  refusal: RegExp,
  send: (seconds: number) => unknown,
): Limit => ({
  most,
  real: most * 0.9,
  largest: most * 2,
  stated,
  refusal,
  async send(seconds) {
    const clock = fakeClock(Date.now());
    const real = { setTimeout, clearTimeout };
    const [{ now }, { timeout }] = [Date, AbortSignal];
    Object.assign(globalThis, {
      setTimeout: (fire: (value: unknown) => void, ms: number, value: unknown) => clock.after(ms, () => fire(value)),
      clearTimeout: (cancel?: () => void) => cancel?.(),
    });
    Date.now = clock.now;
    performance.now = clock.now;
    AbortSignal.timeout = (ms) => {
      const controller = new AbortController();
      clock.after(ms, () => controller.abort());
      return controller.signal;
    };
    let isOver = false;
    const answer = Promise.resolve(send(seconds));
    answer.catch(() => {}).then(() => (isOver = true));
    for (const end = clock.now() + seconds * 1000; !isOver; await clock.advance(most > HOUR ? 60_000 : 500)) {
      // What remains then is real work, such as a process that ends, and the clock must not run away from it.
      if (clock.now() >= end) await new Promise((resume) => real.setTimeout(resume, 100));
    }
    Object.assign(globalThis, real);
    [Date.now, AbortSignal.timeout] = [now, timeout];
    Reflect.deleteProperty(performance, 'now');
    return answer;
  },
});
