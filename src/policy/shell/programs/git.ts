import type { Tree } from '../../effect.js';
import { DELETE, LIST, READ, WRITE, withTree } from '../access.js';
import type { Arguments } from '../arguments.js';
import { type Call, shown } from '../call.js';
import type { BuiltIn, BuiltIns } from '../described.js';
import { baseName, concatenate, isFromSystem, startOf, UNTOLD, type Value } from '../value.js';
import { selection, TRACKED, touchPathspec } from './git-paths.js';
import { GIT_READS, inspects, LOG_FLAGS, REF_FLAGS, REF_NAME, STASH_SHOW } from './git-reads.js';
import { reachRemote, readPush } from './git-remotes.js';
import { move } from './writers.js';

type Refine = (call: Call, args: Arguments) => void;

// Most settings can name a program to run, so only these may be given with `-c`.
const HARMLESS_SETTING =
  /^(?:color\.[\w.]+|advice\.\w+|core\.(?:quotepath|abbrev)|user\.(?:name|email)|diff\.(?:renames|noprefix|algorithm)|log\.(?:date|decorate)|init\.defaultbranch)=|^(?:core\.pager|pager\.\w+)=(?:cat|false|)$|^(?:commit\.gpgsign|core\.fsmonitor)=false$/i;
const UNIGNORED: Tree = { ignoreFiles: ['.gitignore'] };

function writeData(call: Call, folder: Value = '.'): void {
  call.touch({ kind: 'write', gitData: true }, concatenate([folder, '/.git']));
}

function writeSettings(call: Call): void {
  call.touch(WRITE, '.git/config');
}

/** A subcommand that changes git's own index, objects or refs. */
function records(flags: string, refine?: Refine): BuiltIn {
  return {
    flags,
    operands: 'text...',
    refine(call, args) {
      writeData(call);
      refine?.(call, args);
    },
  };
}

/** A subcommand that also brings the files in line with a commit. Which files those are is not known beforehand. */
function updates(flags: string, refine?: Refine): BuiltIn {
  return records(flags, (call, args) => {
    call.touch(WRITE, '.');
    refine?.(call, args);
  });
}

/**
 * Whether one of these flags was given, or may have been: git takes any unambiguous start of a long flag, and a word
 * that cannot be told may be anything.
 */
export function mayHave(args: Arguments, flags: string): boolean {
  const long = flags.split(' ').filter((flag) => flag.startsWith('--'));
  const mayBe = (word: Value): boolean =>
    typeof word !== 'string' || long.some((flag) => flag.startsWith(word.split('=')[0] ?? ''));
  return args.has(flags) || args.strays.some(mayBe);
}

function losesWork(why: string, flags?: string): Refine {
  return (call, args) => {
    if (flags === undefined || mayHave(args, flags)) call.doubt(why, 'destructive');
  };
}

function overwrite(call: Call, specs: readonly Value[]): void {
  if (specs.length > 0) call.doubt('it discards changes that were never committed', 'destructive');
  for (const spec of specs) touchPathspec(call, { ...WRITE, tree: { tracked: true } }, spec);
}

const forcesBranch = losesWork(
  'it discards changes, or resets a branch',
  '-f -B -C --force --discard-changes --force-create',
);

function checkout(call: Call, args: Arguments): void {
  forcesBranch(call, args);
  if (args.has('-b -B --orphan')) return;
  const [first = ''] = args.operands;
  // No branch has such a name, or is likely to.
  const isPath = typeof first === 'string' ? /(?:^|\/)\.|[*?[:]|\/$|\.[a-z]{1,4}$/i.test(first) : !isFromSystem(first);
  overwrite(call, args.operands.slice(args.separator ?? (isPath || args.has('--ours --theirs') ? 0 : 1)));
}

function stage(call: Call, args: Arguments): void {
  // What is staged can be shown, so a file that is named counts as read.
  for (const spec of args.operands) touchPathspec(call, READ, spec);
}

/** Records the new and changed files that git takes in. Once in its history, they can be shown under no name. */
function takeIn(call: Call, specs: readonly Value[], among: Tree): void {
  const tree = { ...among, changed: true, excludeFolders: ['.git'], wholeRepository: specs.length === 0 };
  for (const selected of selection(call, specs, tree)) call.touch(withTree(READ, selected.tree), selected.path);
}

function add(call: Call, args: Arguments): void {
  stage(call, args);
  if (!args.has('-u -n --update --dry-run')) takeIn(call, args.operands, args.has('-f --force') ? {} : UNIGNORED);
}

function stash(call: Call, args: Arguments, specs: readonly Value[]): void {
  writeData(call);
  call.touch(WRITE, '.');
  // That takes ignored files away too, secrets among them.
  if (args.has('-a --all')) call.touch(WRITE, UNTOLD);
  else takeIn(call, specs, args.has('-u --include-untracked') ? UNIGNORED : TRACKED);
}

function commit(call: Call, args: Arguments): void {
  stage(call, args);
  if (args.has('-v --verbose') && args.has('--dry-run'))
    call.touch(withTree(READ, { ...TRACKED, wholeRepository: true }), '.');
}

/** For `git branch` and `git tag`, which list unless they are given a name or told to change something. */
function references(flags: string, lists: string, changes: string, forces: string): BuiltIn {
  return inspects(`${REF_FLAGS} ${flags}`, (call, args) => {
    const listing = args.has(`${lists} --contains --no-contains --merged --no-merged --points-at`);
    if (args.has(changes) || (args.operands.length > 0 && !listing)) writeData(call);
    losesWork('it drops or overwrites a reference, whatever it held', forces)(call, args);
    if (args.has('--show-current') && args.hasOnly('--show-current')) call.output = REF_NAME;
  });
}

function config(call: Call, args: Arguments, delegates: boolean): void {
  const [first, ...rest] = args.operands;
  const reads = delegates || args.has('-l --list --get --get-all --get-regexp');
  const sets = rest.length > 0 || typeof first !== 'string' || !first.includes('.');
  if (!args.has('--add --unset --unset-all --replace-all') && (reads || !sets)) call.touch(LIST, '.');
  else if (args.has('--global --system'))
    call.touch(WRITE, args.has('--system') ? '/etc/gitconfig' : `${call.reading.reader.paths.home ?? ''}/.gitconfig`);
  else writeSettings(call);
}

function clone(call: Call, args: Arguments): void {
  const [source = '', folder] = args.operands;
  reachRemote(call, source, false);
  call.touch(
    WRITE,
    folder ?? (typeof source === 'string' ? baseName(source.replace(/^.*:/, '')).replace(/\.git$/, '') : source),
  );
}

const FETCH_FLAGS = `-fnpqtv -j= --all --force --prune --prune-tags --tags --no-tags --quiet --verbose --depth= --deepen=
  --unshallow --dry-run --jobs= --progress --no-recurse-submodules`;
const MERGE_FLAGS = `-nqv -X= --ff --no-ff --ff-only --squash --no-commit --commit --no-edit --no-verify --stat --no-stat
  --quiet --autostash --allow-unrelated-histories --signoff --strategy-option=`;
const CONFIG_FLAGS =
  '-z --global --system --local --worktree --show-origin --show-scope --name-only --bool --int --type= --default= --path';
const SWITCH_FLAGS = '-dfmqt --force --detach --orphan= --track=? --no-track --quiet --merge';
const SEQUENCE_FLAGS = '--continue --abort --skip --quit';
const fetches: Refine = (call, args) => reachRemote(call, args.operands[0], false);
const STASH: BuiltIn = {
  flags: '-akqu -m= --all --keep-index --include-untracked --quiet --message= --staged',
  operands: 'text...',
  refine: (call, args, delegates) => delegates || stash(call, args, args.operands),
};
const LOG = GIT_READS['log whatchanged rev-list'] as BuiltIn;

const SUBCOMMANDS: BuiltIns = {
  ...GIT_READS,
  'add stage': records(
    '-AfnNuv --all --force --dry-run --intent-to-add --update --verbose --renormalize --chmod=',
    add,
  ),
  commit: records(
    `-anqsv -m= -F=read -C= --all --message= --file=read --amend --no-edit --no-verify --signoff --quiet --verbose --author=
      --date= --allow-empty --allow-empty-message --fixup= --squash= --reuse-message= --reset-author --no-gpg-sign
      --dry-run --only --trailer= --cleanup=`,
    commit,
  ),
  rm: records('-fnqr --cached --force --dry-run --quiet --ignore-unmatch', (call, args) => {
    const access = args.has('--cached') ? LIST : args.has('-r') ? { ...DELETE, tree: { tracked: true } } : DELETE;
    for (const spec of args.operands) touchPathspec(call, access, spec);
  }),
  mv: records('-fknv --force --dry-run --verbose', move),
  reset: records('-qN --soft --mixed --hard --merge --keep --quiet', (call, args) => {
    if (args.has('--hard --merge --keep')) call.touch(WRITE, '.');
    losesWork('a hard reset discards changes that were never committed', '--hard --merge')(call, args);
  }),
  restore: records('-qSW -s= --staged --worktree --source= --quiet --ours --theirs', (call, args) => {
    if (!args.has('-S --staged') || mayHave(args, '-W --worktree'))
      overwrite(call, args.operands.length > 0 ? args.operands : ['.']);
  }),
  checkout: updates(`${SWITCH_FLAGS} -b= -B= --ours --theirs`, checkout),
  switch: updates(`${SWITCH_FLAGS} -c= -C= --create= --force-create= --discard-changes`, forcesBranch),
  clean: inspects('-dfinqxX -e= --force --dry-run --quiet --exclude=', (call, args) => {
    if (args.has('-n --dry-run') && args.strays.length === 0) return;
    call.doubt('it deletes files that git does not track', 'destructive');
    for (const spec of args.operands.length > 0 ? args.operands : ['.']) touchPathspec(call, WRITE, spec);
  }),
  merge: updates(`${MERGE_FLAGS} ${SEQUENCE_FLAGS} -m=`),
  rebase: updates(`-q ${SEQUENCE_FLAGS} -X= --onto= --autostash --autosquash --keep-base --root --no-verify --quiet`),
  'cherry-pick revert': updates(
    `-nsx -m= -X= ${SEQUENCE_FLAGS} --no-commit --no-edit --signoff --mainline= --allow-empty`,
  ),
  stash: {
    ...STASH,
    subcommands: {
      list: LOG,
      show: STASH_SHOW,
      'pop apply branch': updates('-q --quiet --index'),
      push: STASH,
      // Its operands are a message.
      save: { ...STASH, refine: (call, args) => stash(call, args, []) },
      'drop clear': records('-q', losesWork('it discards stashed changes')),
    },
  },
  branch: references(
    `-acCdDfilmMqrtv -u= --all --remotes --list --verbose --show-current --delete --force --move --copy --track=? --no-track
      --set-upstream-to= --unset-upstream --quiet --column=? --no-column --abbrev=? --no-abbrev --ignore-case`,
    '-l --list',
    '-c -C -d -D -f -m -M -u --delete --force --move --copy --set-upstream-to --unset-upstream',
    '-C -D -f -M --force',
  ),
  tag: references(
    '-adfil -n=? -m= -F=read --list --annotate --delete --force --message= --column=? --ignore-case',
    '-l -n --list',
    '-a -d -f -m -F --annotate --delete --force --message',
    '-f --force',
  ),
  reflog: {
    ...LOG,
    flags: LOG_FLAGS,
    refine(call, args, delegates) {
      if (!delegates) LOG.refine?.(call, args, false);
      if (!delegates && args.operands.some((word) => typeof word !== 'string'))
        call.doubt('the subcommand cannot be told');
    },
    subcommands: {
      'show list exists': LOG,
      'expire delete drop write': records('', losesWork('it removes the record of lost commits')),
    },
  },
  config: {
    flags: `${CONFIG_FLAGS} -l --list --get --get-all --get-regexp --add --unset --unset-all --replace-all`,
    // `git config core.pager --list` sets the pager to `--list`.
    style: 'ordered',
    operands: 'text...',
    refine: config,
    subcommands: { 'get list': inspects(`${CONFIG_FLAGS} --all --regexp --show-names`) },
  },
  remote: {
    flags: '-v --verbose',
    operands: '',
    subcommands: {
      'get-url': inspects('--push --all'),
      show: inspects('-n', (call, args) => args.operands.length > 0 && !args.has('-n') && fetches(call, args)),
      'add remove rm rename set-url': { flags: '--push --add', operands: 'text...', refine: writeSettings },
      'update prune': records('-p --prune', fetches),
    },
  },
  worktree: {
    subcommands: {
      list: inspects('-vz --porcelain --verbose'),
      add: { ...records('-dfq -b= --detach --force --quiet'), operands: 'write text', recursive: true },
      remove: {
        ...records('-f --force', losesWork('it discards changes in a worktree', '-f --force')),
        operands: 'delete',
      },
    },
  },
  notes: { operands: '', subcommands: { 'list show': inspects('') } },
  'sparse-checkout': { subcommands: { list: inspects('') } },
  bisect: { subcommands: { log: inspects('') } },
  submodule: { operands: '', subcommands: { 'status summary': inspects('-q --cached --recursive --quiet') } },
  'symbolic-ref': inspects('-q --short --quiet', (call, args) => {
    if (args.operands.length > 1 || typeof args.operands[0] !== 'string') writeData(call);
  }),
  init: {
    flags: '-q -b= --quiet --initial-branch=',
    operands: 'write',
    refine: (call, args) => writeData(call, args.operands[0]),
  },
  clone: {
    flags: '-nq -b= -o= --branch= --depth= --single-branch --no-tags --no-checkout --quiet --filter= --bare --origin=',
    operands: 'text text',
    refine: clone,
  },
  fetch: records(FETCH_FLAGS, fetches),
  pull: updates(`${FETCH_FLAGS} ${MERGE_FLAGS} -r --rebase=? --no-rebase`, fetches),
  'ls-remote': inspects('-hqt --heads --tags --refs --symref --quiet --exit-code', fetches),
  push: records(
    `-dfnquv -o= --all --branches --mirror --tags --follow-tags --delete --prune --force --force-with-lease=? --dry-run
      --force-if-includes --set-upstream --no-verify --quiet --verbose --porcelain --atomic --progress --push-option=`,
    (call, args) => readPush(call, args, mayHave(args, '-f -d --force --force-with-lease --mirror --delete --prune')),
  ),
  gc: records(
    '-q --auto --aggressive --quiet --prune=?',
    losesWork('it removes commits that nothing refers to', '--prune'),
  ),
  'prune filter-branch filter-repo': records('', losesWork('it rewrites or removes history')),
  'update-ref': records('-d -m=', losesWork('it drops or overwrites a reference, whatever it held')),
  apply: {
    flags:
      '-3Rv -p= --check --stat --numstat --summary --cached --index --reverse --3way --verbose --whitespace= --reject',
    operands: 'read...',
    refine(call, args) {
      if (args.has('--check --stat --numstat --summary') && args.strays.length === 0 && !args.has('--reject -3 --3way'))
        return;
      call.doubt('the patch decides which files are written');
      call.touch(WRITE, '.');
    },
  },
};

/** `git`, by subcommand. It trusts the repository's own settings and hooks, which are protected files. */
export const GIT: BuiltIns = {
  git: {
    flags: `-Phv -C=folder -c= --no-pager --version --no-optional-locks --literal-pathspecs --no-replace-objects
      --git-dir=unknown --work-tree=unknown --namespace=unknown --config-env=unknown`,
    subcommands: SUBCOMMANDS,
    refine(call, args) {
      if (args.operands.length > 0) call.effect.gitFolders = call.folders;
      if (args.has('-h') && args.operands.length > 0) call.doubt('it opens a manual');
      if (typeof args.operands[0] === 'object') call.doubt('the subcommand cannot be told', 'destructive');
      const setting = args.values('-c').find((value) => typeof value !== 'string' || !HARMLESS_SETTING.test(value));
      if (setting !== undefined)
        call.doubt(`the setting ${shown(startOf(setting).split('=')[0] ?? '')} may change what git runs`);
      // An alias that is made up on the spot can stand for any command, where no rule would see it.
      if (
        args.values('-c --config-env').some((value) => typeof value !== 'string' || /^(?:alias|include)/i.test(value))
      )
        call.doubt('it defines an alias for git', 'unreadable');
    },
  },
};
