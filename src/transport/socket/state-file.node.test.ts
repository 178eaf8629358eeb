import { chmodSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { stateFile } from './state-file.node.js';

function setup(text?) {
  const folder = mkdtempSync(join(tmpdir(), 'countersign-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'list.json');
  if (text !== undefined) writeFileSync(path, text);
  const file = stateFile(path, { schema: z.array(z.int()), empty: [] });
  const add = (number, ok = true) => file.update((list) => list.push(number) && { ok });
  return { folder, path, file, add };
}

test('overlapping changes are all kept, for the owner only, and a refused or unfit one writes nothing', async () => {
  const { folder, path, file, add } = setup();
  await add(9, false);
  await expect(add('text')).rejects.toThrow('does not fit');
  expect([await file.read(), readdirSync(folder)]).toEqual([{ ok: true, data: [] }, []]);
  await Promise.all([1, 2, 3].map((number) => add(number)));
  expect([(await file.read()).data.sort(), statSync(path).mode & 0o777]).toEqual([[1, 2, 3], 0o600]);
});

test.each(['', 'null', '{"data":[]}', '{"version":1,"data":["a"]}'])(
  '%j is damaged, and a reset keeps it',
  async (text) => {
    const { folder, file, add } = setup(text);
    expect([(await file.read()).code, (await add(1)).code]).toEqual(['damaged', 'damaged']);
    expect([await file.reset(), await file.reset()]).toMatchObject([{ cleared: true }, { cleared: false }]);
    const kept = readdirSync(folder).find((name) => name.includes('.damaged-'));
    expect([readFileSync(join(folder, kept), 'utf8'), (await file.read()).data]).toEqual([text, []]);
  },
);

test('a newer file and an unsafe folder are left alone', async () => {
  const { folder, file, add } = setup('\ufeff{"version":2}\r\n');
  expect([(await add(1)).code, (await file.reset()).code]).toEqual(['too_new', 'too_new']);
  chmodSync(folder, 0o777);
  expect((await file.read()).code).toBe('unavailable');
});
