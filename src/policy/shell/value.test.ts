import { describe } from 'vitest';
import { expectVerdict } from './verdicts.fixture.js';

describe('text joined to a name or a number is still the text of the command', () => {
  expectVerdict(
    'deny',
    'plan',
    `
    x='a -o out'§!; sort §x
    echo 'a -o out'§! | xargs sort
    for f in *.txt; do x="§f -o out"; sort §x; done
    for f in *.txt; do echo "§f -o out" | xargs sort; done
    for f in *.txt; do x="§f.bak"; sort §x; done
    a=(1); declare a='(§(touch x))'§!
    fd §((-1))x rm
    echo ';w x' | xargs -I1 sed "§((1))p"
    sed "a §(seq 2)w out" a
    sed -n "§(cat a)p" a
    git log §(git describe --tags)..HEAD
    git log §(git rev-parse --abbrev-ref HEAD)
    git show §(git rev-parse HEAD):.env
    a=(-o out); sort "§{a[@]}" b
    a=(b); a+=(-o out); sort "§{a[@]}"
    a=(b c); a[0]=-o; sort "§{a[@]}"
    x=a-oout; sort §{x#a} b
  `,
  );
  expectVerdict(
    'ask',
    'plan',
    `
    ps eww§!
    git show HEAD~§((0)):.env
    for f in .en*; do git show HEAD:§f; done
    for f in .en*; do git cat-file -p HEAD:§f; done
    git diff -- .env§!
    for f in *.txt; do x="§f*"; cat §x; done
    for f in *.txt; do echo "§f"§'\\n.env' | while read x; do cat "§x"; done; done
    echo .env | xargs -I b.txt cat b.tx?
    cat keys/§(git branch --show-current)
    a=(b .env); for f in "§{a[@]}"; do cat "§f"; done
    x=.env.bak.old; cat §{x%%.bak*}
    x=a/b/.env; cat §{x##*/}
    x=.env.txt; cat "§{x%.txt}"
    cat §(dirname .env/a)
    n=§(grep -n x a b | cut -d: -f1); cat "§n"
  `,
  );
});

describe('what is computed from numbers, revisions and known text', () => {
  expectVerdict(
    'allow',
    'plan',
    `
    n=10; sed -n "§((n-5)),§((n+5))p" a
    for i in §(seq 1 5); do sed -n "§{i}p" a; done
    n=§(grep -n foo a | head -1 | cut -d: -f1); sed -n "§{n},+20p" a
    git log --oneline §(git merge-base HEAD main)..HEAD
    git diff "§(git merge-base main HEAD)"...HEAD -- src
    git log origin/§(git branch --show-current)..HEAD
    for c in §(git log --format=%h -5); do git show --stat §c; done
    git rev-list HEAD -3 | while read c; do git show -s §c; done
    for i in 1 2 3 4; do git show HEAD~§i:src/a.ts; done
    for f in src/*.ts; do git show "HEAD:§f"; done
    for f in src/*.ts; do [ -f "§{f%.ts}.test.ts" ] || echo "§f"; done
    x=src/a.test.ts; cat §{x%%.*}.ts §{x#src/} §{x##*/}
    files=(a b); for f in "§{files[@]}"; do cat "§f"; done
    ls §(dirname src/a.ts)
    cat §(ls -t logs/*.log | head -1)
    x=log-§(date +%F).txt; sort §x
    fd -e ts | xargs wc -l
  `,
  );
});
