import assert from 'node:assert/strict';
import { type Edit, memoryWorkspace } from 'countersign';
import { sha256 } from '../../../src/core/digest.js';
import { createPaths } from '../../../src/policy/paths.js';
import { checkpointOf, planRevert } from '../../../src/proposals/files/checkpoint.js';
import { planChanges, writesOf } from '../../../src/proposals/files/plan.js';
import { mutate, some, soup, type Target } from '../inputs.js';

// Files are written here with one character for each byte.
const BOM = '\xEF\xBB\xBF';
const BYTES = [...'aaabbc \n\n', '\r\n', '\r\n', '\xC3\xA9', '\xE9', '\xF0\x9F', '\x80', BOM];
const TEXT = [...'aabc \né', '\r\n', '$&'];
const utf8 = (text: string): string => Buffer.from(text).toString('latin1');
const lf = (text: string): string => text.replaceAll('\r\n', '\n');

/** The ranges of a file with LF endings that an edit replaces, the slow way; `undefined` if it must be refused. */
function rangesOf(text: string, edit: Edit): [number, number, string][] | undefined {
  const replace = utf8(lf(edit.replace));
  if ('find' in edit) {
    const find = utf8(lf(edit.find));
    const ranges: [number, number, string][] = [];
    for (let at = 0; find && at < text.length; at++) {
      if (text.startsWith(find, at) && !(edit.all && at < (ranges.at(-1)?.[1] ?? 0)))
        ranges.push([at, at + find.length, replace]);
    }
    return ranges.length === 1 || (edit.all && ranges.length > 0) ? ranges : undefined;
  }
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  if (edit.endLine > lines.length || edit.endLine < edit.startLine - 1) return undefined;
  const offset = (count: number): number => lines.slice(0, count).join('').length;
  return [[offset(edit.startLine - 1), offset(edit.endLine), replace.replace(/[^\n]$/, '$&\n')]];
}

function reference(text: string, edits: readonly Edit[]): string | undefined {
  const all = edits.map((edit) => rangesOf(text, edit));
  if (all.includes(undefined)) return undefined;
  const ranges = all.flatMap((each) => each ?? []).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  let [result, read, last] = ['', 0, -1];
  for (const [start, end, replace] of ranges) {
    if (start < read || end === last) return undefined;
    [result, read, last] = [result + text.slice(read, start) + replace, end, start];
  }
  return result + text.slice(read);
}

export const target: Target<{ file: string; edits: Edit[] }> = {
  make(random) {
    const alphabet = random.pick([BYTES, BYTES, [...'aaaaaaab\n'], [...'ab', '\r\n']]);
    const damaged = mutate(random, soup(random, alphabet, 2 ** random.below(10)), alphabet, 100_000);
    const file = random.pick(['', '', BOM]) + Buffer.from(damaged, 'latin1').toString('latin1');
    const edit = (): Edit => {
      const replace = random.below(6) ? soup(random, TEXT, 4) : '';
      const [at, startLine] = [random.below(file.length), 1 + random.below(4)];
      const find = Buffer.from(file.slice(at, at + 1 + random.below(2 ** random.below(11))), 'latin1').toString();
      if (random.below(3)) return { find, replace, all: random.below(2) === 0 };
      return { startLine, endLine: startLine - 1 + random.below(3), replace };
    };
    return { file, edits: some(random, 1, 3, edit) };
  },
  async check({ file, edits }) {
    const before = Buffer.from(file, 'latin1');
    const workspace = memoryWorkspace({ f: before });
    const options = { workspace, paths: createPaths({ root: workspace.root }) };
    const plan = await planChanges([{ path: 'f', base: sha256(before), edits }], options);
    const after = plan.ok ? Buffer.from(plan.files[0]?.after ?? []).toString('latin1') : undefined;
    if (plan.ok) {
      const checkpoint = JSON.parse(JSON.stringify(checkpointOf(plan.files)));
      const reverted = await planRevert(
        checkpoint,
        memoryWorkspace({ f: writesOf(plan.files)[0]?.bytes as Uint8Array }),
      );
      assert.ok(reverted.ok && before.equals(reverted.files[0]?.after as Uint8Array), 'the revert is not exact');
    } else if (plan.code === 'not_text') return;

    // The reference knows nothing of half a CRLF, a mark inside an edit, or lines added after an unfinished one.
    const texts = edits.flatMap((edit) => [edit.replace, 'find' in edit ? edit.find : '']);
    if ([file, ...texts].some((text) => /\r(?!\n)|\ufeff/.test(text))) return;
    if (!file.endsWith('\n') && edits.some((edit) => 'startLine' in edit)) return;
    const bom = file.startsWith(BOM) ? BOM : '';
    const expected = reference(lf(file.slice(bom.length)), edits);
    assert.ok(
      (after && lf(after)) === (expected === undefined ? undefined : bom + expected),
      'the reference disagrees',
    );
    const [hasLf, hasCrlf] = [/(?<!\r)\n/, /\r\n/];
    if (after === undefined || hasLf.test(file) === hasCrlf.test(file)) return;
    assert.ok(!(hasLf.test(file) ? hasCrlf : hasLf).test(after), 'a new kind of line ending appeared');
  },
};
