import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeTree, runConfined } from '../../../../scripts/crash/overlay.js';
import { asEachUser, LATER, makeProject } from './project.fixture.js';

const RUNS = Number(process.env.HELD_RUNS ?? 25);

// Few names, so that operations meet. A link only ever names a sibling, so none leads out of the project.
const name = fc.constantFrom('a', 'a', 'b', 'b', 'c', "$'n\\nl é'", "$'bad\\xff'");
const path = fc.array(name, { minLength: 1, maxLength: 3, size: 'max' }).map((names) => `./${names.join('/')}`);
const text = fc.constantFrom('', 'one\\n', 'two\\n', '\\0\\377binary');
const line = (make, ...parts) => fc.tuple(...parts).map((values) => make(...values));

const creation = fc.oneof(
  line((p, t) => `put ${p}; printf '${t}' > ${p}`, path, text),
  line((p, t) => `put ${p}; printf '${t}' >> ${p}`, path, text),
  line((p) => `mkdir -p ${p}`, path),
  line((p, n) => `put ${p}; ln -sfT ${n} ${p}`, path, name),
);
const operation = fc.oneof(
  { weight: 3, arbitrary: creation },
  line((p) => `rm -rf ${p}`, path),
  line((p) => `rm -rf ${p}; mkdir ${p}`, path),
  line((p, t) => `rm -rf ${p}; printf '${t}' > ${p}`, path, text),
  line((p, q) => `put ${q}; mv -fT ${p} ${q}`, path, path),
  line((p, q) => `mv -fT ./${p} ./${q}`, name, name),
  line((p) => `cp -a ${p} spare && rm -rf ${p} && mv -T spare ${p}`, path),
  line((p) => `touch -c ${p}`, path),
  line((p, m) => `chmod ${m} ${p}`, path, fc.constantFrom('700', '755', '775')),
);
// These come last, as `mv` has to copy a folder on an overlay, and so treats closed entries and hard links differently.
const closing = fc.oneof(
  line((p, m) => `chmod ${m} ${p}`, path, fc.constantFrom('000', '200', '444', '555', '600')),
  line((p, m) => `chmod ${m} ./${p}`, name, fc.constantFrom('000', '555')),
  line((p, q) => `ln -T ${p} ${q}`, path, path),
);
const lines = (arbitrary, maxLength) => fc.array(arbitrary, { maxLength, size: 'max' });
const script = (...groups) => ['set +e; put() { mkdir -p "${1%/*}"; }', ...groups.flat(), 'true'].join('\n');

asEachUser(() => {
  test.each([
    { where: 'the same file system', far: false },
    { where: 'another file system', far: true },
  ])(
    'with the store on $where, apply gives the bare result and revert the old tree',
    { timeout: 600_000 },
    async ({ far }) => {
      let changed = 0;
      const property = fc.asyncProperty(
        lines(creation, 14),
        lines(operation, 10),
        lines(closing, 3),
        async (start, middle, end) => {
          const setUp = `exec 2> /dev/null\n${script(start)}`;
          const command = script(middle, end);
          const bare = makeProject(setUp, { parent: '/dev/shm' });
          runConfined(['--bind', bare.root, bare.root], bare.root, command);

          const project = makeProject(setUp, { far, parent: '/dev/shm' });
          const old = project.tree();
          const collected = await project.collect(command);
          expect(collected).toMatchObject({ ok: true });
          expect(project.tree()).toEqual(old);
          const wanted = describeTree(bare.root);
          const { held } = collected;
          const differing = Object.keys({ ...old, ...wanted }).filter((path) => old[path] !== wanted[path]);
          expect((held?.changes ?? []).map(({ path }) => path).sort()).toEqual(
            differing.map((path) => path.toWellFormed()).sort(),
          );
          if (!held) return;
          changed++;
          expect(await project.store.preview(held)).toMatchObject({ ok: true, complete: true });
          expect(await project.store.apply(held.id, held.digest, LATER)).toEqual({ ok: true });
          expect(project.tree()).toEqual(wanted);
          expect(await project.store.revert(held.id, held.digest)).toEqual({ ok: true });
          expect(project.tree()).toEqual(old);
        },
      );
      await fc.assert(property, { numRuns: RUNS });
      expect(changed).toBeGreaterThan(RUNS / 2);
    },
  );
});
