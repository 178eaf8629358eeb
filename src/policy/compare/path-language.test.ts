import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { PathIndex } from '../match/path-index.js';
import { createPaths } from '../paths.js';
import { asText, pathLanguage } from './path-language.js';

const joined = (starts, names) =>
  fc
    .tuple(fc.constantFrom(...starts), fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 3 }))
    .map(([start, rest]) => start + rest.join('/'));
const pattern = joined(
  ['', '', './', '../', '/', '/w/', '~/'],
  ['a', 'A', '*', '**', '**', 'a*', '*.b', '?', '[ab]', '[!a]*', '[id]', '[[]*', '{a,é}', 'ß'],
);
const path = joined(['', '', '/', '/W/', '/h/'], ['a', 'A', 'b', 'a.b', '.b', 'i', '[id]', 'é', 'É', 'ss', 'ß', '.']);

test('matches just what the index of rules matches', () => {
  fc.assert(
    fc.property(
      pattern,
      fc.array(path, { minLength: 30 }),
      fc.record({ fold: fc.boolean(), reachOutside: fc.boolean() }),
      fc.constantFrom('/h', undefined),
      (glob, tried, options, home) => {
        const paths = createPaths({ root: '/w', home });
        const index = new PathIndex(paths, options);
        index.add(glob, true);
        const language = pathLanguage([glob], paths, options);
        for (const resolved of tried.map((each) => paths.resolve(each))) {
          const start = paths.isInside(resolved) ? language.inside : language.outside;
          const end = [...(resolved === '.' ? '' : asText(resolved))].reduce(
            (state, character) => state.step(character),
            start,
          );
          expect(end.accepts, resolved).toBe(index.find(resolved) !== undefined);
        }
      },
    ),
    { numRuns: Number(process.env.RUNS ?? 300) },
  );
});
