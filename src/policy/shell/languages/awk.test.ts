import { expect, test } from 'vitest';
import { effectsOf, expectVerdict } from '../verdicts.fixture.js';

expectVerdict(
  'allow',
  'plan',
  String.raw`
  awk -F: -v n=2 'NR > n && $3 >= 1 || /a|b/ {print $1, ($2 > 1), "a > b | c"}' a
  awk '{s += $1; n++} END {if (n > 0) printf "%.2f\n", s / n / (2) / 3}' a
  awk '/[[:space:]]\/x/ {getline; print} length($0) > 80' a
  awk '{print $1⏎if ($2 > 1) print "x" > "/dev/stderr"}' a
  `,
);
expectVerdict(
  'deny',
  'plan',
  String.raw`
  awk '{print > "x"}' a
  awk '{printf("a") >> $1}' a
  awk '{print $1,⏎$2 > "x"}' a
  awk '{print $1 \⏎> "x"}' a
  awk '{print | "sh"}' a
  awk '{"id" | getline}' a
  awk '{getline x < $1}' a
  awk 'BEGIN {system ("id")}'
  awk 'BEGIN {ARGV[1] = ".env"; ARGC = 2} 1'
  awk '@load "x"'
  awk '{if (1) /"/; print > "x" } #"' a
  awk '{a = b++ /"/; print > "x" } #"' a
  awk '/[/"]/ {print > "x"} #"' a
  awk -f x.awk a
  awk -i inplace 1 a
  awk 1 /inet/tcp/0/example.com/80
  `,
);
expectVerdict('ask', 'plan', `awk 'BEGIN {print ENVIRON["A"]}'\nawk 1 .env\nawk '{getline x < ".env"}' a`);

test.each([
  ['{print > "x"; printf "a" >> "y"}', ['write x', 'write y']],
  ['{while ((getline line < "x") > 0) print line}', ['read x']],
  ['{print > $1}', ['write null']],
  ['{print > "x" $1}', ['write null']],
  ['{getline < "." "env"}', ['read null']],
  ['{getline a[(1 < "x")] < "y"}', ['read x', 'read y']],
  ['{print | "cat"; print > "x"}', ['write x']],
  ['{if (1) /"/; print > "x" } #"', ['write null']],
  ['{print > "/inet/tcp/0/example.com/80"}', ['null null://null:null']],
  ['{system("rm x"); print | "sort -o y"; "cat z" | getline}', ['delete x', 'write y', 'read z']],
  ['{print $1 >= 2}', []],
])('awk %s has its effects', (program, expected) => {
  expect(effectsOf(`awk '${program}'`)).toEqual(expected);
});
