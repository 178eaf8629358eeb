import assert from 'node:assert/strict';
import { definePolicy } from 'countersign';
import { mutate, type Random, soup, type Target } from '../inputs.js';

const SEEDS = [
  'npm test 2>&1 | tail -5 && rm -rf out',
  'cd src && grep -rn --include="*.ts" -e foo . | sort -k2 -o a.txt',
  'for f in *.txt src/{a,b}*; do cat "$f" "${f%.txt}" .?nv; done',
  "find . \\( -name '*.a' -o -path ./b \\) -prune -o -type f -exec sed -n 1p {} + | xargs -0 -I{} wc {}",
  "git -C a log --format=%h HEAD~1 -- ':!b'; git show HEAD:a; git push -f origin a:main",
  'v=$(ls); if [[ $v =~ ^a ]]; then echo $((v + 1)) "${a[1]:-b}" >&2; fi',
  "cat <<E >a.txt\n$(date +%s) `id`\nE\ntee -a b <<'E'\n$a\nE",
  'f() { local a=$1; case $a in b|c) ls ~/d;; *) exit;; esac; }; f b &',
  `env A=1 timeout 5 bash -c 'ps aux | awk "{print \\$1}"; jq .a b'`,
  "while read -r a; do diff <(printf '%s' $'\\x41') keys/[a-f]*; done <a.db",
  'curl -sSL -X POST -d @a https://a.test/b -o c; tar -czf a.tgz -C b .; cp -r a b; mv a ../b; chmod +x a',
  "rg -g '!*.{a,b}' -t js foo; fd -e a; ls -laR; test -f a || ln -s b a",
];
const TOKENS = [
  ...' \n\\\'"`#;$(){}[]<>&|,*?!~=/-.:@%',
  ...'$( $(( )) ${ ${a:- ${a/ $\' $" <( << <<E <<< && || ;; [[ ]] {1..9} {a,b} [a-z] ../ $a "$@" a= a=( $a$a'.split(
    ' ',
  ),
  ...['if a; then ', '; fi', 'for a in 1 2; do ', '; done', 'case a in ', ' esac', 'f() { ', '; }', 'a=$a$a;', '\nE\n'],
  ...['bash -c ', 'env ', 'xargs ', 'time ', 'cd a;', 'cat a|', ' -o ', ' -exec ', ' \\( ', ' \\) ', ' -name a', ' ! '],
];
const policy = definePolicy({
  root: '/project',
  home: '/home/user',
  rules: [
    { verdict: 'allow', run: 'npm test *' },
    { verdict: 'deny', run: ['rm -rf *', 'git push --force *'] },
    { verdict: 'deny', read: ['**/*.db', 'keys/[a-f]?*'] },
  ],
});
const verdictOf = (command: string, mode: string): string =>
  policy.decide({ kind: 'shell', command }, { mode }).verdict;

/** All of a command, or some of its words. */
const partOf = (random: Random, seed: string): string =>
  seed
    .split(' ')
    .slice(random.pick([0, 0, random.below(8)]), random.pick([undefined, 2 + random.below(12)]))
    .join(' ');

export const target: Target<string> = {
  make: (random) =>
    mutate(random, random.below(8) ? partOf(random, random.pick(SEEDS)) : soup(random, TOKENS, 12), TOKENS),
  check(command) {
    if (verdictOf(command, 'plan') !== 'allow') return;
    assert.equal(verdictOf(command, 'work'), 'allow', 'work is stricter than plan');
    assert.notEqual(verdictOf(`stranger\n${command}`, 'work'), 'allow', 'later text hides an unknown program');
  },
};
