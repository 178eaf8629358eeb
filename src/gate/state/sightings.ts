import { sha256 } from '../../core/digest.js';
import type { PlannedFile } from '../../proposals/files/plan.js';
import type { FileText } from '../../proposals/files/read.js';
import type { Runtime } from '../runtime.js';
import { IDLE_MS } from './conversations.js';
import { fresh, type Held, revise } from './ledger.js';

/** How much of a file a conversation has seen as it really is. */
interface Sighting {
  readonly sha256: string;
  /** Every line up to this one was shown, unredacted. */
  readonly through: number;
}

type HeldSighting = Held<Sighting, 'whole' | 'part'>;

interface Viewer {
  readonly scope: string;
  readonly id: string;
}

const idOf = (viewer: Viewer, path: string): string => sha256(`${viewer.id}\0${path}`);

/** The row to write for a read, if it changes what the conversation has seen. Reads in sequence add up. */
export async function sighted(runtime: Runtime, viewer: Viewer, path: string, file: FileText): Promise<HeldSighting[]> {
  const id = idOf(viewer, path);
  const held = await runtime.ledger.get<HeldSighting>('sighting', viewer.scope, id);
  const same = held?.data.sha256 === file.sha256;
  const before = same ? held.data.through : 0;
  // A line that is too long for one read comes alone, without its end.
  const lineCut = file.cut && file.startLine === file.endLine && !file.text.endsWith('\n');
  const continues = !file.redacted && !lineCut && file.startLine <= before + 1;
  const through = continues ? Math.max(before, file.endLine) : before;
  if (same && through === before) return [];
  const status = through >= file.totalLines ? 'whole' : 'part';
  const now = runtime.clock.now();
  const data = { sha256: file.sha256, through };
  const next = held
    ? revise(held, { status, data })
    : fresh({
        kind: 'sighting',
        scope: viewer.scope,
        id,
        status,
        owner: viewer.id,
        created: now,
        due: now + IDLE_MS,
        data,
      } as const);
  // Forgetting a whole sighting loosens nothing.
  return [{ ...next, spare: status === 'whole' }];
}

/** Whether the conversation's last sight of a file was cut or redacted. */
export async function sawOnlyPart(runtime: Runtime, viewer: Viewer, path: string): Promise<boolean> {
  return (await runtime.ledger.get<HeldSighting>('sighting', viewer.scope, idOf(viewer, path)))?.status === 'part';
}

/** A conversation knows all of a file that it wrote whole, whatever it saw of the one before. */
export async function noteWritten(runtime: Runtime, viewer: Viewer, files: readonly PlannedFile[]): Promise<void> {
  const remove: HeldSighting[] = [];
  for (const { path, replacesWhole, after } of files) {
    const held =
      replacesWhole || after === null
        ? await runtime.ledger.get<HeldSighting>('sighting', viewer.scope, idOf(viewer, path))
        : undefined;
    if (held?.status === 'part') remove.push(held);
  }
  if (remove.length > 0) await runtime.ledger.commit(viewer.scope, { remove });
}
