import { expect, test } from 'vitest';
import { decider, expectVerdict } from '../verdicts.fixture.js';

test('a long run of open brackets is refused', () => {
  expect(decider()(`sed '/${'[[:sr'.repeat(200_000)}' a`).verdict).toBe('deny');
});

expectVerdict(
  'allow',
  'plan',
  String.raw`
  sed -n '1,5p;$p;0~2p;/a/,+3{=;p}' a
  sed -E 's|/we|w e|2gI;y/ew/we/;\,w,Id' a
  sed 's/[^/]*$//;s/[[:space:]]\/w//' a
  sed ':a;N;$!ba;s/\n/ /g;10q' a
  sed -e '1a\' -e 'w x' a
  sed 's/a/b/w /dev/stdout' a
  `,
);
expectVerdict(
  'deny',
  'plan',
  `
  sed -i p a
  sed -ni p a
  sed p a --in-place
  sed 'w x' a
  sed -n '/a/!{W x⏎}' a
  sed 's/a/b/gw x' a
  sed 's/a/b/e' a
  sed '1e id' a
  sed ':a;w x' a
  sed 's/[/]/w x/' a
  sed '1a text⏎w x' a
  sed -e p -e 'w x' a
  sed -f script a
  sed "s/a/$x/" a
  `,
);
expectVerdict('ask', 'plan', "sed 'r .env' a\nsed '1R /etc/passwd' a");
