import { expectVerdict } from './verdicts.fixture.js';

expectVerdict(
  'ask',
  'accept-edits',
  `
  touch ./--pre=x.sh; rg a *.sh
  cp a ./-o.txt && sort *.txt
  touch 'x .env'; for f in ./*; do cat §f; done
  mkdir -p x/objects x/refs; cp a x/HEAD; cp b x/config; git -C x status
  mv y x && cd x && git log -p
`,
);

expectVerdict(
  'allow',
  'accept-edits',
  `
  touch 'a b.txt'; wc -l *.txt
  touch ./-x; cat src/*.ts
  mv a.ts b.ts && git status
`,
);
