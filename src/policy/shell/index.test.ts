import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { definePolicy } from '../index.js';
import { createPaths } from '../paths.js';
import { createCommandReader, programsSchema } from './index.js';
import { MAX_COMMAND_LENGTH } from './limits.js';
import { decider, effectsOf } from './verdicts.fixture.js';

const read = createCommandReader({ paths: createPaths({ root: '/project' }), protectedBranches: [], dialect: 'bash' });

describe('actions', () => {
  const policy = definePolicy({ root: '/project' });
  test.each([
    [{ kind: 'exec', argv: ['cat', '$(rm x)', '*', '~/a'] }, 'allow'],
    [{ kind: 'exec', argv: ['bash', '-c', 'rm x'] }, 'deny'],
    [{ kind: 'exec', argv: ['bash'], stdin: 'ls\n' }, 'allow'],
    [{ kind: 'exec', argv: ['bash'], stdin: 'rm x' }, 'deny'],
    [{ kind: 'exec', argv: ['bash'], stdin: 'head -c1\n#rm x\n' }, 'deny'],
    [{ kind: 'shell', command: 'head -c1; bash', stdin: '#rm x' }, 'deny'],
    [{ kind: 'shell', command: 'cat ../a', cwd: 'lib' }, 'allow'],
    [{ kind: 'shell', command: 'true', cwd: '..' }, 'ask'],
    [{ kind: 'shell', command: 'ls', env: { NO_COLOR: '1' } }, 'allow'],
    [{ kind: 'shell', command: 'ls', env: { PATH: '.' } }, 'deny'],
    [{ kind: 'shell', command: 'x=1', env: { BASH_ENV: 'x' } }, 'deny'],
    [{ kind: 'shell', command: 'x=1', env: { LD_PRELOAD: 'x' } }, 'deny'],
    [{ kind: 'shell', command: 'cat $DEBUG', env: { DEBUG: '.env' } }, 'ask'],
  ])('in plan mode, %j is %s', (action, verdict) => {
    expect(policy.decide(action, { mode: 'plan' }).verdict).toBe(verdict);
  });

  test('effects say whose doing they are', () => {
    expect(read({ kind: 'shell', command: 'sort a > b' })).toEqual([
      { kind: 'write', path: 'b' },
      { kind: 'run', argv: ['sort', 'a'], status: 'understood' },
      { kind: 'read', path: 'a', of: 1 },
    ]);
  });

  test('any text gives effects that point at runs, and never throws', () => {
    const piece = fc.constantFrom(
      ...'ls cat sudo find xargs git cd for do done -exec \\; $( ) ` " \' { } , * [ ] $x ; | && < > <<E \n'.split(' '),
      ' ',
    );
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 14 }), (pieces) => {
        const effects = read({ kind: 'shell', command: pieces.join(' ') });
        for (const { of } of effects) if (of !== undefined) expect(effects[of].kind).toBe('run');
        expect(effects.map(({ why }) => why)).not.toContain('it cannot be parsed');
      }),
      { numRuns: 2000 },
    );
  });
});

describe('limits', () => {
  test('a large here-document is read', () => {
    const body = 'const a = `${b}`;\n'.repeat(50_000);
    expect(decider()(`cat > a.ts <<'E'\n${body}E`, 'accept-edits').verdict).toBe('allow');
  });

  test('so is a long script full of quoted substitutions', () => {
    const body = 'here="$(dirname "$0")"\necho "One of many lines, and then another that says a little more."\n'.repeat(
      600,
    );
    expect(decider()(`cat > a.sh <<'E'\n${body}E`, 'accept-edits').verdict).toBe('allow');
  });

  test.each([
    ['length', `echo ${'a'.repeat(MAX_COMMAND_LENGTH)}`],
    ['substitutions', `${'echo $('.repeat(5000)}${')'.repeat(5000)}`],
    ['unclosed arithmetic', 'a $((1$(b'.repeat(100_000)],
    ['nesting behind quoted brackets', `a ${"$((1$(b'))'".repeat(80_000)}`],
    ['nesting behind case patterns', `a ${'$(case a in b) '.repeat(60_000)}`],
    ['nesting behind comments', '$(#)\n'.repeat(4000)],
    ['a long word in a function', `f() { echo ${'"a"'.repeat(100_000)}; };${'f;'.repeat(5000)}`],
    ['a long sum in a function', `f() { ((${'1+'.repeat(100_000)}1)); };${'f;'.repeat(5000)}`],
    ['a long here-document in a function', `f() { cat <<'E'\n${'a'.repeat(500_000)}\nE\n};${'f;'.repeat(5000)}`],
    ['unknown flags in one word', `tee -a${'.'.repeat(900_000)} b`],
    ['here-documents', '<<E'.repeat(300_000)],
    ['groups', `${'{ '.repeat(5000)}ls${'; }'.repeat(5000)}`],
    ['wrappers', `${'env '.repeat(5000)}ls`],
    ['commands', 'ls;'.repeat(100_000)],
    ['loops', `${'for a in b c d e f g; do '.repeat(20)}ls${'; done'.repeat(20)}`],
    ['parent folders', `mkdir -p ${'a/../'.repeat(190_000)}`],
    ['doubling', `x=aaaa;${'x=$x$x;'.repeat(100)}`],
  ])('too much of %s is unreadable', (_, command) => {
    expect(read({ kind: 'shell', command })).toContainEqual(expect.objectContaining({ status: 'unreadable' }));
  });
});

describe("a policy's own programs", () => {
  const programs = {
    'bat batcat': { flags: '-pn --style= --output=write', operands: 'read...' },
    retry: { flags: '-n=', operands: 'command' },
    './tools/lint': { operands: 'read...' },
    sort: { flags: '--radixsort' },
    git: { subcommands: { lfs: { subcommands: { 'ls-files': {} } }, status: { flags: '--new' } } },
  };
  test.each([
    ['batcat -pn --style plain a', 'allow'],
    ['bat .env', 'ask'],
    ['bat --pager=x a', 'deny'],
    ['retry -n 3 cat a', 'allow'],
    ['retry -n 3 rm a', 'deny'],
    ['./tools/lint a', 'allow'],
    ['sort -r --radixsort a', 'allow'],
    ['git lfs ls-files; git status --new -s; git log', 'allow'],
    ['git lfs prune', 'deny'],
  ])('%s is %s', (command, verdict) => {
    expect(decider({ programs })(command).verdict).toBe(verdict);
  });

  test('their roles become effects', () => {
    expect(effectsOf('bat --output=b a', { programs })).toEqual(['write b', 'read a']);
  });

  test.each([{ flag: '-a' }, { flags: 'a' }, { flags: '-o=writes' }, { operands: 'read... write...' }])(
    '%j is rejected',
    (tool) => expect(programsSchema.safeParse({ tool }).success).toBe(false),
  );

  test('one with a grammar of its own cannot be described', () => {
    expect(() => decider({ programs: { find: {} } })).toThrow(/programs\.find/);
  });
});
