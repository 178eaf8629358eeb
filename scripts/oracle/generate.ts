import * as fc from 'fast-check';
import { type Help, invocations } from './invocations.js';
import { lines } from './lines.js';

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
  awk '{if (1) /"/; print > "new.txt" } #"' a.txt ¦ awk 'BEGIN {getline x < ".env"; print x}' ¦ jq -n env ¦ grep -r foo . ¦ rg foo
  git switch old ¦ git checkout old ¦ git merge old ¦ git cherry-pick old ¦ git rebase old ¦ git switch dev ¦ git checkout conf
  git add -A ¦ git add -f . ¦ git diff --cached ¦ git stash -u ¦ git show stash^3 ¦ rg foo conf ¦ exec </dev/null`);

const FORMS = lines(`
  A; B ¦ A; B ¦ A && B ¦ A || B ¦ A | B ¦ A | B ¦ A⏎B ¦ A & B ¦ (A); B ¦ { A; } && B ¦ ! A && B ¦ if A; then B; fi ¦ echo "$(A)"; B
  for f in *.txt src/*; do A; done; B ¦ for f in 1 2; do A; B; done ¦ A | while read -r f; do B; done ¦ until A; do B; break; done
  case x in y) A;; *) B;; esac ¦ g() { A; }; g; B ¦ bash -c Q; B ¦ sh -c Q; B ¦ zsh -c Q; B ¦ time A; B ¦ command A; B ¦ env A; B`);

const SED = lines(String.raw`
  p ¦ ; ¦ ; ¦ ⏎ ¦ 1 ¦ { ¦ } ¦ # ¦ :a ¦ b ¦ a x ¦ i ¦ \ ¦ s/a/b/ ¦ s/[/]/ ¦ s,a, ¦ / ¦ , ¦ y/a/b/ ¦ /a/ ¦ [ ¦ ] ¦ g ¦ q ¦ l
  w new.txt ¦ ;w new.txt ¦ r .env ¦ ;r .env ¦ ;e stranger ¦ s/.*/stranger/e`);
const AWK = lines(String.raw`
  print 1 ¦ print $1 ¦ printf("a") ¦ getline ¦ getline x ¦ ;print x ¦ ; ¦ ⏎ ¦ , ¦ ( ¦ ) ¦ /a/ ¦ / ¦ " ¦ # ¦ \⏎ ¦ "/.." ¦ if (1)
  > "new.txt" ¦ >> "src" ¦ > $1 ¦ < ".env" ¦ < "b.txt" ¦ < "." "env" ¦ | "stranger" ¦ system("stranger") ¦ ?1:2 ¦ x++`);
const FIND = lines(String.raw`
  -name '*.txt' ¦ -iname 'ID*' ¦ -name keys ¦ -path './src*' ¦ -type f ¦ -type l ¦ -maxdepth 1 ¦ -mindepth 2 ¦ -prune ¦ -depth
  -follow ¦ ! ¦ -o ¦ -o ¦ , ¦ \( -name src -o -name conf \) ¦ -false ¦ -quit ¦ -print ¦ -exec cat {} + ¦ -exec cat {} \;`);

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

/** A program that is given a script, strung together from pieces of its language. */
function scripted(form: string, pieces: readonly string[]): fc.Arbitrary<string> {
  const script = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 });
  return script.map((chosen) => form.replace('X', () => chosen.join('')));
}

/** Commands that mix harmless and harmful pieces. The same seed gives the same ones on one machine. */
export function generateCommands(seed: number, count: number, help: Help): string[] {
  const invocation = invocations(help);
  const join = (piece: fc.Arbitrary<string>): fc.Arbitrary<string> =>
    fc.tuple(fc.constantFrom(...FORMS), piece, piece).map(([form, first, second]) => {
      const fillings: Record<string, string> = { A: first, B: second, Q: `'${first.replaceAll("'", "'\\''")}'` };
      return form.replace(/[ABQ]/g, (letter) => fillings[letter] as string);
    });
  const simple = fc.oneof({ arbitrary: fc.constantFrom(...COMMANDS), weight: 5 }, { arbitrary: invocation, weight: 1 });
  const any = fc.oneof(
    { arbitrary: invocation, weight: 8 },
    fc.oneof(
      scripted("sed 'X' a.txt", SED),
      scripted("awk '{X}' a.txt", AWK),
      scripted(
        'find .X | xargs cat',
        FIND.map((test) => ` ${test}`),
      ),
    ),
    oddSyntax(2).map((text) => `echo ${text}`),
    join(simple),
    join(fc.oneof(simple, join(simple))),
  );
  return [...new Set([...COMMANDS, ...fc.sample(any, { seed, numRuns: count, unbiased: true })])];
}
