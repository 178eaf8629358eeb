import type { Tree } from '../../effect.js';
import { type Access, LIST, READ } from '../access.js';
import type { Arguments } from '../arguments.js';
import type { Call } from '../call.js';
import type { BuiltIn, BuiltIns } from '../described.js';
import { NAME, type Vague, type Value } from '../value.js';
import { namesIn } from './output.js';

// `--ext-diff`, `--textconv` and `--show-signature` run other programs.
const DIFF_FLAGS = `-abpRrsuwWz -U=? -M=? -C=? -B=? -S= -G= -I= --patch --no-patch --unified=? --raw --stat=? --numstat
  --shortstat --dirstat=? --summary --compact-summary --name-only --name-status --patch-with-stat --color=? --no-color
  --color-words=? --word-diff=? --word-diff-regex= --color-moved=? --no-renames --find-renames=? --find-copies=?
  --find-copies-harder --diff-filter= --check --full-index --binary --abbrev=? --relative=? --text --minimal --patience
  --histogram --diff-algorithm= --ignore-space-change --ignore-all-space --ignore-blank-lines --ignore-space-at-eol
  --ignore-cr-at-eol --function-context --exit-code --quiet --no-ext-diff --no-textconv --submodule=? --no-prefix
  --ignore-submodules=? --src-prefix= --dst-prefix= --pickaxe-all --pickaxe-regex --stat-width= --inter-hunk-context=
  --output=write`;
const REVISION_FLAGS = `-#EFgiP -n= --max-count= --skip= --since= --after= --until= --before= --author= --committer= --grep=
  --all-match --invert-grep --regexp-ignore-case --extended-regexp --fixed-strings --perl-regexp --merges --no-merges
  --first-parent --not --all --branches=? --tags=? --remotes=? --exclude= --reflog --walk-reflogs --left-right
  --left-only --right-only --cherry --cherry-pick --cherry-mark --boundary --ancestry-path --full-history --reverse
  --simplify-by-decoration --simplify-merges --topo-order --date-order --author-date-order --no-walk=? --pretty=?
  --format= --oneline --abbrev-commit --no-abbrev-commit --no-abbrev --date= --relative-date --parents --children
  --graph --decorate=? --no-decorate --source --count --objects --max-parents= --min-parents= --notes=? --no-notes`;
/** The flags of `git log`, which `git stash list` and `git reflog` take too. */
export const LOG_FLAGS = `${DIFF_FLAGS} ${REVISION_FLAGS} -cm -L= --follow --cc --root --no-commit-id --diff-merges= --use-mailmap`;
/** The flags that choose and format references. */
export const REF_FLAGS =
  '--contains=? --no-contains=? --merged=? --no-merged=? --points-at= --sort= --format= --color=? --no-color';

const SHOWS_CONTENTS = '-p -u -U -L -c --patch --unified --cc --patch-with-stat --word-diff --color-words';
const SHOWS_NAMES = '--stat --numstat --shortstat --name-only --name-status --summary --quiet -s --no-patch';
const HASH: Vague = { start: '', pattern: '[0-9a-f]*', inert: 'name' };

/** Records a pathspec. Git matches its wildcards itself, at any depth. */
export function touchPathspec(call: Call, access: Access, spec: Value): void {
  if (typeof spec !== 'string') return void (spec.inert || call.touch(access, spec));
  if (/^:(?:[!^]|\(exclude)/.test(spec)) return;
  const path = spec.replace(/^:(?:\([^)]*\)|\/)?/, '');
  if (!/[*?[]/.test(path)) return void call.touch(access, path || '.');
  const folder = /^[^*?[]*\//.exec(path)?.[0] ?? '.';
  const name = path.slice(path.lastIndexOf('/') + 1);
  // A wildcard matches slashes too, so only what follows the last one narrows the name.
  const include = [name.replace(/^.*[*?\]]/s, '*')];
  call.touch({ ...access, tree: { ...access.tree, tracked: true, include } }, folder);
  call.touch(access, { start: '', pattern: path });
}

/** Records the files among operands that may be revisions, paths, or both, as in `HEAD:.env`. */
function touchOperands(call: Call, args: Arguments, access: Access): void {
  call.touch(LIST, '.');
  for (const [index, operand] of args.operands.entries()) {
    const isPath = index >= (args.separator ?? Number.POSITIVE_INFINITY);
    const inRevision =
      typeof operand === 'string' && !isPath && /^(?::\d|(?:[^:{]|\{[^}]*\})*):(?![/(!^])(.*)$/s.exec(operand)?.[1];
    if (inRevision) {
      call.touch(READ, inRevision);
      // Such a path starts from the top of the repository, wherever git runs.
      if (!call.folders.includes('.') && !inRevision.startsWith('.', 0))
        call.touch(READ, `${call.reading.reader.paths.absolute('.')}/${inRevision}`);
    } else if (isPath || typeof operand !== 'string' || !/^(?:HEAD|@)(?:$|[~^@{.])|^[^/]*[^/.]\.\.[^/]/.test(operand))
      touchPathspec(call, access, operand);
  }
  for (const range of args.values('-L'))
    call.touch(READ, typeof range === 'string' ? range.slice(range.lastIndexOf(':') + 1) : range);
}

function history(flags: string, showsContents: (args: Arguments) => boolean): BuiltIn {
  return {
    flags,
    operands: 'text...',
    refine(call, args) {
      touchOperands(call, args, showsContents(args) ? READ : LIST);
      if (args.values('--format --pretty').some((format) => typeof format !== 'string' || format.includes('%G')))
        call.doubt('a format that shows signatures runs gpg');
    },
  };
}

const unlessNames = (args: Arguments): boolean => args.has(SHOWS_CONTENTS) || !args.has(SHOWS_NAMES);

/** A subcommand that shows names and never what files hold. */
export function inspects(flags: string, refine?: BuiltIn['refine']): BuiltIn {
  return {
    flags,
    operands: 'text...',
    refine(call, args, delegates) {
      call.touch(LIST, '.');
      refine?.(call, args, delegates);
    },
  };
}

const DIFF = history(`${DIFF_FLAGS} --cached --staged --merge-base --no-index`, unlessNames);

function diff(call: Call, args: Arguments): void {
  DIFF.refine?.(call, args, false);
  // Outside a repository, or with `--no-index`, two folders are compared as they are on disk.
  const mayBeFolders =
    args.operands.length === 2 &&
    args.separator === undefined &&
    !args.operands.some((operand) => typeof operand === 'string' && /^HEAD|[~^:]/.test(operand));
  if (args.has('--no-index') || (mayBeFolders && unlessNames(args)))
    for (const operand of args.operands)
      if (typeof operand === 'string' || !operand.inert) call.touch({ ...READ, tree: {} }, operand);
  if (
    args.has('--name-only') &&
    args.hasOnly('--name-only --cached --staged --diff-filter -z') &&
    call.folders.every((folder) => folder === '.')
  )
    call.output = namesIn(call, ['.'], { tracked: true });
}

/** The tracked files that pathspecs select, as trees. */
function selection(call: Call, specs: readonly Value[], tree: Tree): { path: Value; tree: Tree }[] {
  const isExclusion = (spec: Value): spec is string => typeof spec === 'string' && /^:(?:[!^]|\(exclude\))/.test(spec);
  const excluded = specs
    .filter(isExclusion)
    .map((spec) => `!${spec.replace(/^:(?:[!^]|\(exclude\))/, '').replace(/^(?!\*)/, '/')}`);
  const [from, other] = call.folders;
  const narrowed = excluded.length > 0 && from && !other ? { ...tree, overrides: { from, patterns: excluded } } : tree;
  const chosen = specs.filter((spec) => !isExclusion(spec));
  return (chosen.length > 0 ? chosen : ['.']).map((spec) => {
    const text = typeof spec === 'string' ? spec : spec.literal;

    if (text === undefined || !/^:|[*?[]/.test(text)) return { path: spec, tree: narrowed };
    const ending = text.startsWith(':') ? '' : (text.split(/[*?\]/]/).at(-1) ?? '');
    return { path: /^[^:*?[]*\//.exec(text)?.[0] ?? '.', tree: { ...narrowed, include: [`*${ending}`] } };
  });
}

function printNames(call: Call, selected: readonly { path: Value; tree: Tree }[]): void {
  call.output = {
    start: '',
    optional: true,
    found: selected.flatMap(({ path, tree }) => namesIn(call, [path], tree).found ?? []),
  };
}

function grep(call: Call, args: Arguments): void {
  const first = args.has('-e -f') ? 0 : 1;
  const tree = args.has('--untracked --no-index') ? {} : { tracked: true };
  const before = args.operands.slice(first, args.separator);
  const selected = selection(call, args.operands.slice(Math.max(args.separator ?? 0, first)), tree);
  // Before `--`, a word is a revision, whose whole tree is searched, or else a path.
  const isRevision = (word: Value): boolean =>
    typeof word !== 'string' || /^HEAD|^origin\/|^(?:main|master|[\da-f]{7,})$|[~^:]/.test(word);
  if (args.separator === undefined && before.length > 0 && before.every(isRevision)) selected.push({ path: '.', tree });
  for (const word of before)
    if (typeof word === 'string' && /.:./.test(word)) call.touch(READ, word.slice(word.indexOf(':') + 1));
  for (const { path, tree: narrowed } of selected) call.touch({ ...READ, tree: narrowed }, path);
  if (
    args.has('-l --name-only --files-with-matches') &&
    args.hasOnly('-l --name-only --files-with-matches -z -i -w -E -F -P -I -e') &&
    !before.some(isRevision)
  )
    printNames(call, selected);
}

function listFiles(call: Call, args: Arguments): void {
  const selected = selection(call, args.operands, args.has('-o --others') ? {} : { tracked: true });
  for (const { path } of selected) call.touch(LIST, path);
  if (args.hasOnly('-z -c -m -o --cached --modified --others --exclude-standard')) printNames(call, selected);
}

/** The subcommands of git that only look. */
export const GIT_READS: BuiltIns = {
  status: history(
    `-bsvz -u=? --short --branch --long --verbose --show-stash --porcelain=? --untracked-files=? --ignored=? --column=?
      --ignore-submodules=? --ahead-behind --no-ahead-behind --renames --no-renames`,
    (args) => args.has('-v --verbose'),
  ),
  'log whatchanged rev-list': history(LOG_FLAGS, (args) => args.has(SHOWS_CONTENTS)),
  'show diff-tree diff-index diff-files range-diff': history(`${LOG_FLAGS} --cached`, unlessNames),
  diff: { ...DIFF, refine: diff },
  shortlog: history(`${REVISION_FLAGS} -nsec --numbered --summary --email --group=`, () => false),
  'blame annotate': {
    flags: `-bceflnpstw -L= -M=? -C=? --porcelain --line-porcelain --show-email --show-name --show-number --date= --since=
      --root --abbrev=? --first-parent --ignore-rev=`,
    operands: 'read...',
  },
  'cat-file': history('-epst', () => true),
  grep: {
    flags: `-#acEFGhHiIlLnoPpqrvwWz -e= -f=read -A= -B= -C= -m= --cached --untracked --no-index --text --ignore-case --count
      --word-regexp --invert-match --full-name --extended-regexp --basic-regexp --perl-regexp --fixed-strings --column
      --line-number --files-with-matches --name-only --files-without-match --only-matching --color=? --no-color --break
      --heading --show-function --function-context --context= --after-context= --before-context= --max-count= --null
      --max-depth= --and --or --not --all-match --quiet`,
    operands: 'text...',
    refine: grep,
  },
  'ls-files': {
    flags: `-cdikmostuvz -x= --cached --deleted --modified --others --ignored --stage --unmerged --directory --eol --exclude=
      --no-empty-directory --exclude-standard --error-unmatch --full-name --recurse-submodules --abbrev=? --deduplicate`,
    operands: 'text...',
    refine: listFiles,
  },
  'ls-tree': inspects('-dlrtz --long --name-only --name-status --full-name --full-tree --abbrev=? --format='),
  'rev-parse': inspects(
    `-q --verify --quiet --short=? --abbrev-ref=? --symbolic --symbolic-full-name --all --branches=? --tags=? --git-dir
      --remotes=? --show-toplevel --show-prefix --show-cdup --git-common-dir --absolute-git-dir --git-path=
      --is-inside-work-tree --is-inside-git-dir --is-bare-repository --is-shallow-repository`,
    (call, args) => {
      if (args.operands.length === 1 && args.operands[0] === 'HEAD' && args.hasOnly('--short --verify --abbrev-ref'))
        call.output = args.has('--abbrev-ref') ? NAME : HASH;
    },
  ),
  'merge-base': inspects('-a --all --is-ancestor --fork-point --octopus --independent', (call) => {
    call.output = HASH;
  }),
  describe: inspects(
    '--all --tags --always --long --contains --dirty=? --abbrev=? --exact-match --match= --first-parent',
  ),
  'for-each-ref': inspects(`${REF_FLAGS} --count=`),
  'show-ref': inspects('-dqs --head --heads --tags --verify --hash=? --abbrev=? --dereference --quiet'),
  'name-rev cherry show-branch count-objects check-ignore check-attr version': inspects(
    '-aHnqrv --all --name-only --tags --verbose --human-readable --no-index --non-matching',
  ),
};
