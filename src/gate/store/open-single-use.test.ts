import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openSingleUse } from './open-single-use.node.js';

test.each([
  ['deleted', undefined, 'store_lost'],
  ['emptied', '', 'store_lost'],
  ['overwritten', 'not a database'.repeat(100), 'store_failed'],
])('an id stays spent across openings, and a file that was %s revives none', async (_, text, code) => {
  const folder = mkdtempSync(join(tmpdir(), 'countersign-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'ids.db');
  const spend = async () => {
    const ids = await openSingleUse(path);
    return (ids.ok ? await ids.spend('made', null).finally(ids.close) : ids).code;
  };
  expect([await spend(), await spend()]).toEqual([undefined, 'spent']);
  for (const name of readdirSync(folder)) if (!name.endsWith('.made')) rmSync(join(folder, name));
  if (text !== undefined) writeFileSync(path, text);
  expect([await spend(), await spend()]).toEqual([code, code]);
});
