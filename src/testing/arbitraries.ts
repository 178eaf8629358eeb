// biome-ignore lint/suspicious/noTsIgnore: only this form of comment reaches the declarations.
/** @ts-ignore A project that does not use fast-check need not have it. */
import type * as FastCheck from 'fast-check';
import type {
  Action,
  ExecAction,
  FetchAction,
  ReadAction,
  ShellAction,
  ToolAction,
  WriteAction,
} from '../core/action.js';
import type { Probe } from '../policy/compare/gap.js';
import { samplesOf } from '../policy/compare/samples.js';
import { exactWordPattern } from '../policy/file/literal.js';
import { definePolicy, engineOf, type Policy } from '../policy/policy.js';

/** Generators of valid actions, for fast-check. They are for judging: many would do harm if they were run. */
export interface ActionArbitraries {
  /** Paths inside and outside the root, with `..`, secret names and odd characters among them. */
  readonly path: FastCheck.Arbitrary<string>;
  /** Reads of such paths. */
  readonly read: FastCheck.Arbitrary<ReadAction>;
  /** Writes of such paths. */
  readonly write: FastCheck.Arbitrary<WriteAction>;
  /** Programs with their arguments. */
  readonly exec: FastCheck.Arbitrary<ExecAction>;
  /** Commands, also in lists, pipes, substitutions and wrappers, and with redirects. */
  readonly shell: FastCheck.Arbitrary<ShellAction>;
  /** Requests of every method. */
  readonly fetch: FastCheck.Arbitrary<FetchAction>;
  /** Calls of tools. The input need not fit a tool's own schema. */
  readonly tool: FastCheck.Arbitrary<ToolAction<unknown>>;
  /** Any of these actions. */
  readonly action: FastCheck.Arbitrary<Action | WriteAction>;
  /** The name of one of the policy's modes. */
  readonly mode: FastCheck.Arbitrary<string>;
  /** Shell commands that run `command`, hidden in ordinary syntax. */
  hiding(command: string): FastCheck.Arbitrary<ShellAction>;
}

const NAMES = [
  'src',
  'lib',
  'a.ts',
  'README.md',
  '..',
  '.',
  '.env',
  '.env.example',
  '.git',
  'config',
  'my file',
  'café',
  '[id]',
];
const COMMANDS = [
  'ls',
  'cat',
  'grep -r x',
  'rm',
  'rm -rf',
  'mkdir',
  'touch',
  'git status',
  'git add',
  'git push',
  'npm test',
  'node',
  'make',
];
const HOSTS = [
  'example.com',
  'api.example.com',
  'example.com.example.org',
  'EXAMPLE.org.',
  'localhost:3000',
  '192.0.2.1',
  '[2001:db8::1]',
];
const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'DELETE'];

const DISGUISES: readonly ((command: string) => string)[] = [
  (command) => command,
  (command) => `cd . && ${command}`,
  (command) => `true; ${command}`,
  (command) => `${command} 2>&1 | tail -5`,
  (command) => `( ${command} )`,
  (command) => `echo "$( ${command} )"`,
  (command) => `if true; then ${command}; fi`,
  (command) => `for i in 1 2; do ${command}; done`,
  (command) => `bash -c ${exactWordPattern(command)}`,
  (command) => `env LANG=C timeout 5 sh -c ${exactWordPattern(command)}`,
];

/**
 * Builds generators of actions. With a policy, about half of what they give lies at and around what its rules name.
 * @param fc - fast-check itself, which Countersign does not import.
 * @example
 * ```ts
 * import { definePolicy } from 'countersign';
 * import { actionArbitraries } from 'countersign/testing';
 * import * as fc from 'fast-check';
 *
 * const policy = definePolicy({ root: '/project', rules: [{ verdict: 'deny', run: 'terraform apply *' }] });
 * const { hiding, mode } = actionArbitraries(fc, policy);
 *
 * await fc.assert(
 *   fc.property(hiding('terraform apply'), mode, (action, name) => policy.decide(action, { mode: name }).verdict === 'deny'),
 * );
 * ```
 */
export function actionArbitraries(
  fc: Pick<typeof FastCheck, 'array' | 'constantFrom' | 'dictionary' | 'integer' | 'oneof' | 'string' | 'tuple'>,
  policy: Policy = definePolicy(),
): ActionArbitraries {
  const { named, paths, tools } = engineOf(policy);
  const samples = named.flatMap(({ rule }) => samplesOf(rule, paths, { exceptions: true }));
  const sampled = <Kind extends Probe['kind']>(kind: Kind): Extract<Probe, { kind: Kind }>[] =>
    samples.filter((sample): sample is Extract<Probe, { kind: Kind }> => sample.kind === kind);
  const among = <T>(values: readonly T[]): FastCheck.Arbitrary<T> =>
    fc.integer({ min: 0, max: values.length - 1 }).map((index) => values[index] as T);
  const orAmong = <T>(general: FastCheck.Arbitrary<T>, values: readonly T[]): FastCheck.Arbitrary<T> =>
    values.length === 0 ? general : fc.oneof(general, among(values));

  const names = fc.array(fc.oneof({ arbitrary: among(NAMES), weight: 6 }, fc.string({ minLength: 1 })), {
    minLength: 1,
    maxLength: 4,
  });
  const anyPath = fc.tuple(among(['', '', '', './', '/', '~/']), names).map(([start, rest]) => start + rest.join('/'));
  const path = orAmong(
    anyPath,
    [...sampled('read'), ...sampled('write')].map((sample) => sample.path),
  );
  const anyArgv = fc
    .tuple(among(COMMANDS), fc.array(path, { maxLength: 2 }))
    .map(([command, operands]): readonly string[] => [...command.split(' '), ...operands]);
  const argv = orAmong(
    anyArgv,
    sampled('exec').map((sample) => sample.argv),
  );
  const simple = argv.map((words) => words.map(exactWordPattern).join(' '));
  const redirected = fc
    .tuple(simple, among(['>', '>>', '<']), path)
    .map(([command, sign, file]) => `${command} ${sign} ${exactWordPattern(file)}`);
  const hide = (command: FastCheck.Arbitrary<string>): FastCheck.Arbitrary<ShellAction> =>
    fc.tuple(command, fc.array(among(DISGUISES), { maxLength: 2 })).map(([text, disguises]) => ({
      kind: 'shell',
      command: disguises.reduce((inner, disguise) => disguise(inner), text),
    }));
  const input = fc.dictionary(among(['id', 'amount', 'path']), fc.oneof(fc.integer(), path), { noNullPrototype: true });

  const kinds = {
    read: path.map((each): ReadAction => ({ kind: 'read', path: each })),
    write: path.map((each): WriteAction => ({ kind: 'write', path: each })),
    exec: argv.map((words): ExecAction => ({ kind: 'exec', argv: words })),
    shell: hide(fc.oneof({ arbitrary: simple, weight: 3 }, redirected)),
    fetch: orAmong(
      fc
        .tuple(among(['https', 'http']), among(HOSTS), among(METHODS))
        .map(([scheme, host, method]): FetchAction => ({ kind: 'fetch', url: `${scheme}://${host}/`, method })),
      sampled('fetch'),
    ),
    tool: orAmong(
      fc
        .tuple(among(['search', ...tools.keys()]), input)
        .map(([name, each]): ToolAction<unknown> => ({ kind: 'tool', name, input: each })),
      sampled('tool'),
    ),
  };
  const action = fc.oneof(...Object.values<FastCheck.Arbitrary<Probe>>(kinds));
  return { path, ...kinds, action, mode: among(policy.modes), hiding: (command) => hide(fc.constantFrom(command)) };
}
