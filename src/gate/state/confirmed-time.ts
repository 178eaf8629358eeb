import { DAY, HOUR, MINUTE } from '../time.js';
import { type Ledger, newRow, revise, type Stored } from './ledger.js';

/*
 * Upkeep expires proposals and deletes old contents for every tenant, so one server with a wrong clock could destroy
 * them all. The store therefore remembers the time that its gates have seen. A clock that jumps ahead of it is believed
 * only after it has kept that time for a while, and no gate has reported an earlier one.
 */

interface Readings {
  /** The latest time that is believed. */
  confirmed: number;
  /** What a clock said most recently. */
  latest: number;
  /** What a clock said first after a jump that is not believed yet. */
  jumpedTo?: number | undefined;
}

/** A step forward of up to this much is no jump. */
const ORDINARY_STEP_MS = HOUR;
const WRITE_EVERY_MS = 10 * MINUTE;

/** A quiet night is believed after about an hour, and a month after three days. */
const waitAfter = (jumpMs: number): number => Math.min(jumpMs / 10, 3 * DAY);

function withReading({ confirmed: before, latest, jumpedTo }: Readings, now: number): Readings {
  const first = Math.min(jumpedTo ?? now, now);
  const hasLasted = first < now && now - first >= waitAfter(first - before);
  const confirmed = hasLasted ? Math.min(latest, now) : before;
  if (now <= confirmed + ORDINARY_STEP_MS) return { confirmed: now, latest: now };
  return { confirmed, latest: now, jumpedTo: confirmed === before ? first : now };
}

/** A store that has no readings yet was last known to be in use when its newest conversation was opened. */
async function firstReadings(ledger: Ledger, now: number): Promise<Readings> {
  const [newest] = await ledger.list({ kind: 'conversation', newestFirst: true, limit: 1 });
  const time = newest?.created ?? now;
  return { confirmed: time, latest: time };
}

/** Records what this gate's clock says, and gives the latest time at which it is safe to destroy anything. */
export async function confirmTime(ledger: Ledger): Promise<number> {
  const now = ledger.clock.now();
  const stored = await ledger.get<Stored<Readings>>('clock', '', 'readings');
  const data = withReading(stored?.data ?? (await firstReadings(ledger, now)), now);
  if (!stored || data.jumpedTo !== stored.data.jumpedTo || Math.abs(now - stored.data.latest) >= WRITE_EVERY_MS) {
    const row = stored
      ? revise(stored, { data })
      : newRow({ kind: 'clock', scope: '', id: 'readings', status: 'kept', owner: '', created: now, due: null, data });
    // It is not signed, so that gates with different keys can share it.
    await ledger.commit('', { put: [{ ...row, trusted: false }] });
  }
  return data.confirmed;
}
