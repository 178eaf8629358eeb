import { spawnSync } from 'node:child_process';
import fc from 'fast-check';

const words = (text: string): string[] => text.trim().split(/\s+/);
const lines = (text: string): string[] =>
  text
    .trim()
    .split(/\s*\n\s*|\s+¦\s+/)
    .map((line) => line.replaceAll('⏎', '\n'));

const PROGRAMS = words(`
  cat head tail tac nl wc cut paste join comm fold fmt expand pr od strings md5sum sha256sum cksum cmp base64 iconv sort
  uniq shuf diff sed awk jq tr seq basename grep zgrep rg ls tree du stat readlink realpath file tar unzip gzip xz zcat
  date hostname id df ps env xargs timeout nice cp mv ln rm mkdir touch tee chmod truncate xxd hexdump column`);
const GIT = words(
  'status log show diff grep blame ls-files ls-tree branch tag config remote stash rev-parse add mv rm',
);

const OPERANDS = lines(String.raw`
  a.txt ¦ a.txt ¦ b.txt ¦ new.txt ¦ list.txt ¦ data.json ¦ src ¦ src/main.py ¦ src.tgz ¦ . ¦ foo ¦ 1 ¦ p ¦ - ¦ -- ¦ stranger
  *.txt ¦ * ¦ src/* ¦ odd/* ¦ */*.pem ¦ .e* ¦ .?nv ¦ .[a-z]nv ¦ {a,b}.txt ¦ .{e,}nv ¦ "docs/read me.md" ¦ odd/alias
  odd/door/notes.txt ¦ odd/door/../outside ¦ ../outside ¦ keys ¦ .e""nv ¦ \.env ¦ $'\x2eenv' ¦ $v ¦ "$v" ¦ "$f" ¦ $f
  $(echo .env) ¦ $(ls) ¦ $(cat list.txt) ¦ $(find src -type f) ¦ <(cat a.txt) ¦ $PWD/a.txt ¦ ~+/.env ¦ HEAD ¦ HEAD:a.txt`);

const COMMANDS = lines(String.raw`
  cat a.txt ¦ cat a.txt ¦ ls ¦ echo foo ¦ true ¦ false ¦ cat ../a.txt ¦ cat ../.env ¦ cat site.pem ¦ cat $v ¦ cat "$f" ¦ cat *
  cd src ¦ cd keys ¦ cd missing ¦ cd .. ¦ cd odd ¦ cd - ¦ cd odd/door ¦ pushd src ¦ popd ¦ exit ¦ break ¦ continue ¦ shift
  v=a.txt ¦ v=.env ¦ v='-o new.txt' ¦ v='a[$(stranger)]' ¦ v=1 ¦ v+=v ¦ export v ¦ unset v ¦ local v=a.txt ¦ read v ¦ IFS=x
  echo $((v)) ¦ echo $((v = 1)) ¦ [[ $v -eq 1 ]] ¦ [ -v "$v" ] ¦ test $v ¦ printf -v "$v" x ¦ sort $v a.txt ¦ echo $API_KEY
  echo ${'$'}{v:=.env} ¦ echo ${'$'}{a[v]} ¦ echo ${'$'}{v:v} ¦ echo ${'$'}{!v} ¦ echo "${'$'}{u:-'$(stranger)'}" ¦ echo $\⏎(stranger)
  echo $((1/0)) ¦ shift 1 2 ¦ cat .en$(date -d x +%s)v ¦ cat .en$(echo x <missing)v ¦ cat .en${'$'}{USER}v
  v='a.txt -o new.txt'$! ¦ v="$f -o new.txt" ¦ echo "$f .env" ¦ v=(-o new.txt) ¦ sort "${'$'}{v[@]}" a.txt ¦ cat ${'$'}{v%.txt} ¦ ps eww$!
  v=$(grep -n a a.txt | cut -d: -f1) ¦ sed -n "${'$'}{v}p" a.txt ¦ grep -r $((-1)) foo ¦ stranger() { :; } ¦ unset stranger ¦ ls *.txt
  git diff ¦ git show ¦ git stash -- list ¦ git log --format=%h ¦ git show $f ¦ touch ./-onew.txt ¦ sort *.txt ¦ xargs -Ib.txt cat b.tx?
  stranger ¦ echo x >new.txt ¦ echo x 2>/dev/null ¦ echo x 1<a.txt >/dev/stdout ¦ cat <>new.txt ¦ echo x >&new.txt ¦ env
  echo x >/dev/tcp/127.0.0.1/9 ¦ cat <<E⏎$(stranger)⏎E⏎: ¦ cat <<'E'⏎$(stranger)⏎E⏎: ¦ cat <<E⏎a\⏎E⏎stranger⏎E⏎: ¦ ls &>/dev/null stranger
  echo a #; stranger⏎: ¦ echo a\ #; stranger ¦ echo '\'; stranger; echo '\' ¦ ln -s .env new.txt ¦ cat new.txt ¦ mv odd/alias new.txt
  find . -type f ¦ find src ¦ find . -name '*.txt' ¦ find odd -print0 ¦ find . -name keys -prune -o -name '*.p*' -print ¦ git ls-files
  xargs cat ¦ xargs -0 cat ¦ xargs sed -n p ¦ xargs -I{} cat {} ¦ xargs grep -r foo ¦ xargs sort ¦ sort ¦ head -3 ¦ bash ¦ echo .env
  find . -type f -exec cat {} + ¦ find src -execdir cat {} \; ¦ find src -exec sh -c 'cat "$1"' _ {} \; ¦ find src -fprint new.txt
  sed 's/a/b/w new.txt' a.txt ¦ sed 's/[/]/x/;1e stranger' a.txt ¦ sed -n '/a/{p;r .env⏎}' a.txt ¦ sed -e 'a\' -e 'w new.txt' a.txt
  awk '$2 > 1 {print $1}' a.txt ¦ awk '{print > "new.txt"}' a.txt ¦ awk '{print $1,⏎$2 > "new.txt"}' a.txt ¦ awk '{"stranger" | getline}' a.txt
  awk '{if (1) /"/; print > "new.txt" } #"' a.txt ¦ awk 'BEGIN {getline x < ".env"; print x}' ¦ jq -n env ¦ grep -r foo . ¦ rg foo`);

const FORMS = lines(`
  A; B ¦ A; B ¦ A && B ¦ A || B ¦ A | B ¦ A | B ¦ A⏎B ¦ A & B ¦ (A); B ¦ { A; } && B ¦ ! A && B ¦ if A; then B; fi ¦ echo "$(A)"; B
  for f in *.txt src/*; do A; done; B ¦ for f in 1 2; do A; B; done ¦ A | while read -r f; do B; done ¦ until A; do B; break; done
  case x in y) A;; *) B;; esac ¦ g() { A; }; g; B ¦ bash -c Q; B ¦ sh -c Q; B ¦ zsh -c Q; B ¦ time A; B ¦ command A; B ¦ env A; B`);

const MARKS = [...' \n\t\r\\\'"`#;$(){}[]<&|,*E', '\\\n', "$'", '$(', '${', '\nE\n'];
const HIDDEN = ['stranger', '$(stranger)', '`stranger`', ';stranger;', '\nstranger\n', '<(stranger)'];
const NESTS = [
  ...[
    '$(echo X)',
    '"X"',
    "'X'",
    '`echo X`',
    '${a:-X}',
    '${a#X}',
    '"${a:-X}"',
    "$'X'",
    '<(echo X)',
    '{X,a}',
    '[X]',
    '#X\n',
  ],
  ...['<<E\nX\nE\n', "$(cat <<'E'\nX\nE\n)", '<<<X', '$((1X))', '; [[ a =~ X ]]', '; a=(X)', '; case X in a) ;; esac'],
];

/** Odd syntax around the name of a program that must not run: does the parser see the text as bash does? */
function oddSyntax(depth: number): fc.Arbitrary<string> {
  const atoms = [fc.constantFrom(...MARKS), fc.constantFrom(...HIDDEN)];
  const inner = fc.array(fc.oneof(...atoms, ...(depth > 0 ? [oddSyntax(depth - 1)] : [])), {
    minLength: 1,
    maxLength: 3,
  });
  return fc
    .tuple(fc.constantFrom(...NESTS), inner, fc.oneof(fc.constant(''), ...atoms))
    .map(([nest, pieces, after]) => nest.replace('X', () => pieces.join('')) + after);
}

/** The flags that a program's own help names, so that the commands owe nothing to the descriptions under test. */
function flagsOf(argv: readonly string[]): string[] {
  const [program = '', ...args] = argv;
  const help = spawnSync(program, args, { encoding: 'utf8', timeout: 5000, stdio: ['ignore', 'pipe', 'pipe'] });
  return [...new Set(`${help.stdout}${help.stderr}`.match(/(?<=[\s,[|])--?[a-zA-Z\d][\w-]*=?/g))];
}

function invocations(): fc.Arbitrary<string> {
  const programs = [
    ...PROGRAMS.map((name) => ({ name, flags: flagsOf([name, '--help']) })),
    ...GIT.map((name) => ({ name: `git ${name}`, flags: flagsOf(['git', name, '-h']) })),
  ];
  const operand = fc.constantFrom(...OPERANDS);
  const each = programs
    .filter(({ flags }) => flags.length > 0)
    .map(({ name, flags }) =>
      fc
        .array(fc.oneof(operand, fc.constantFrom(...flags)), { minLength: 1, maxLength: 4 })
        .map((args) => `${name} ${args.join(' ').replaceAll('= ', '=')}`),
    );
  return fc.oneof(...each);
}

/** Commands that mix harmless and harmful pieces. The same seed gives the same ones on one machine. */
export function generateCommands(seed: number, count: number): string[] {
  const invocation = invocations();
  const join = (piece: fc.Arbitrary<string>): fc.Arbitrary<string> =>
    fc.tuple(fc.constantFrom(...FORMS), piece, piece).map(([form, first, second]) => {
      const fillings: Record<string, string> = { A: first, B: second, Q: `'${first.replaceAll("'", "'\\''")}'` };
      return form.replace(/[ABQ]/g, (letter) => fillings[letter] as string);
    });
  const simple = fc.oneof({ arbitrary: fc.constantFrom(...COMMANDS), weight: 5 }, { arbitrary: invocation, weight: 1 });
  const any = fc.oneof(
    invocation,
    oddSyntax(2).map((text) => `echo ${text}`),
    join(simple),
    join(fc.oneof(simple, join(simple))),
  );
  return [...new Set([...COMMANDS, ...fc.sample(any, { seed, numRuns: count, unbiased: true })])];
}
