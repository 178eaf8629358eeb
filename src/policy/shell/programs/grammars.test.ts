import { expectVerdict } from '../verdicts.fixture.js';

expectVerdict(
  'deny',
  'plan',
  `
  rm() { :; }; unset rm; rm x
  rm() { :; }; unset -f rm; rm x
  sh -c 'eval() { :; }; eval rm x'
  git stash -- list
  tree -Lo 1 out
  tree -aIo x out
  env -i bash -c fd
  env -u PATH sh -c fd
  LC_ALL=zh_CN.GBK; ls
  nm @flags a.o
  sysctl kernel.x=1
  crontab a
  crontab
  date -f %s 1
  yq 'load(".env")' a.yml
  yq -i . a.yml
  bash -n +n x.sh
  ag -C 3 KEY
  find . -name *del*
  find . -name *
  xxd -l64 a b
  xxd a -l64
  git hash-object -w a
  git fsck --lost-found
  find . '(' -name a , -delete ')'
  awk '/[/]"/{print > "x"} #"' a
`,
);

expectVerdict(
  'ask',
  'plan',
  `
  strings -n @.env a
  who .env
  tree --info .env
  tree --gitignore .env
  jq -n '{a: env}'
  jq -n '"\\("a")" | env | "b"'
`,
);

expectVerdict(
  'allow',
  'plan',
  `
  tree -aL 2 -I node_modules
  env -i ls
  find . -name *conf*
  xxd -g1 -l0x40 a
  grep -d skip x *.c
  git hash-object a; git fsck --full
  find . '(' -name a -prune , -name b ')' -print
  find src -type f -printf '%p\\n' | sed /test/d | tr '\\n' '\\0' | xargs -0 wc -l
  stat -f%z a
  date -j -f %s 1 +%F
  awk '{sub(/[^/]*§/,"")}1' a
  jq '{env: .env} | select(.name == "env")' a.json
  yq '.jobs | keys' a.yml
  bash -n x.sh
  unset -f a; less -p x a; fd --newer 1d; git blame --reverse HEAD~3.. a; git check-ignore --quiet a
  docker --version; openssl version
  sysctl -n hw.ncpu
  objdump -d a.o
  git notes list; git bisect log
`,
);

expectVerdict('allow', 'plan', 'docker ps -aq; docker --version', {
  programs: { docker: { subcommands: { ps: { flags: '-aq' } } } },
});

expectVerdict('allow', 'plan', 'psql -lq a', { programs: { psql: { flags: '-lq', operands: 'text' } } });
