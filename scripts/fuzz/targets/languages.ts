import assert from 'node:assert/strict';
import { definePolicy } from 'countersign';
import { mutate, soup, type Target } from '../inputs.js';

/** For each program: scripts that only print, their tokens, and a first line that does more than print. */
const LANGUAGES = {
  awk: {
    seeds: ['{print $1, $2/2}', '/a[/]b/ && $2 > 1 {n++} END {printf "%d\\n", n}', 'BEGIN {if (a) print (1 > 2)} # "'],
    tokens: [...'/"\\\n{}()[]<>|;#$, a1', 'print ', 'printf ', 'getline ', 'if (', '++', '[:alpha:]', '[^', '\\\n'],
    harm: 'BEGIN {system("x")}\n',
  },
  sed: {
    seeds: ['s/a[/]b/c/g;2,/x/{p;d}', '1~2!y/ab/cd/', ':a;N;$!ba;s|\\n| |2p', '/a/I,+3a\\\ntext', '\\,x,q5 # note'],
    tokens: [...'/\\\n{}[];#!,$ |1aspwyreb:', 's/a/b/', '[:alpha:]', '[^', '[[:', '[[.', '\\\n', 'a\\'],
    harm: 'e x\n',
  },
  jq: {
    seeds: ['.a[] | select(.b > 1) | "\\(.c) x"', 'def f: {a: .env}; map(f) # note', '.["a"] as $x | $x // empty'],
    tokens: [...'."\\\n()[]{}|#$: a', '\\(', 'env', '$ENV', 'import ', 'include ', '$__'],
    harm: 'import "x" as $x;\n',
  },
};
type Program = keyof typeof LANGUAGES;

const policy = definePolicy({ root: '/project' });
const verdictOf = (...argv: string[]): string => policy.decide({ kind: 'exec', argv }, { mode: 'plan' }).verdict;

export const target: Target<{ language: number; script: string }> = {
  make(random) {
    const language = random.below(3);
    const { seeds, tokens } = Object.values(LANGUAGES)[language] as (typeof LANGUAGES)[Program];
    return {
      language,
      script: mutate(random, random.below(3) ? random.pick(seeds) : soup(random, tokens, 12), tokens),
    };
  },
  check({ language, script }) {
    const program = Object.keys(LANGUAGES)[language] as Program;
    verdictOf(program, script, 'a.txt');
    const harmful = LANGUAGES[program].harm + script;
    assert.notEqual(verdictOf(program, harmful, 'a.txt'), 'allow', 'later text hides a harmful line');
  },
};
