import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import { claude } from '../../adapters/claude/protocol.js';
import { skill } from '../../adapters/claude/skills.node.js';
import { codex } from '../../adapters/products/codex.js';
import { gemini } from '../../adapters/products/gemini.node.js';
import { opencode } from '../../adapters/products/opencode.node.js';
import { type Environment, type HookRequest, type Product, toolsNamed } from '../../adapters/products/product.js';
import { coveringPathPattern } from '../../policy/file/literal.js';
import { loadPolicy } from '../../policy/file/load.node.js';
import { definePolicy, engineOf, type Policy, type PolicyConfig } from '../../policy/policy.js';
import { type Io, UsageError } from '../command.js';
import { POLICY_OPTIONS, type PolicyValues, policyFileIn, projectAround, rootOf } from '../policy-options.js';

/** The products, by the name that commands take. */
export const PRODUCTS = {
  claude: { ...claude, effects: new Map([...claude.effects, ['Skill', skill]]) },
  gemini,
  codex,
  opencode,
} satisfies Record<string, Product>;

/** The name of a product. */
export type ProductName = keyof typeof PRODUCTS;

/** The options of `countersign hook`, which `countersign install` passes on to it. */
export const HOOK_OPTIONS = {
  ...POLICY_OPTIONS,
  mode: { type: 'string' },
  store: { type: 'string' },
  wait: { type: 'string' },
  sandbox: { type: 'boolean' },
} as const;

/** Their lines in a command's help, apart from those of the policy files. */
export const HOOK_HELP = `  --mode <name>       Defaults to work, or the mode most like Claude's own. While the product plans, it is plan
  --store <file>      A SQLite file for the audit trail, the history rules and the requests that wait for an answer
  --wait <seconds>    How long a request waits in the store. If it is given, Claude's requests wait there too
  --sandbox           Run programs that are not understood in the sandbox, and judge what they change`;

/** What was given for those options. */
export interface HookValues extends PolicyValues {
  readonly mode?: string | undefined;
  readonly store?: string | undefined;
  readonly wait?: string | undefined;
  readonly sandbox?: boolean | undefined;
}

/** One call of a hook. The paths in `values` are absolute. */
export interface HookCall {
  readonly product: Product;
  readonly request: HookRequest;
  readonly values: HookValues;
  readonly root: string;
  readonly env: Environment;
}

/** The longest wait. `countersign install` gives the hook a day, because some products run the call after a timeout. */
const MAX_WAIT_SECONDS = 23 * 3600;

/** Throws a `UsageError` unless this is the name of a product. */
export function productNamed(name: string | undefined): ProductName {
  if (name !== undefined && Object.hasOwn(PRODUCTS, name)) return name as ProductName;
  throw new UsageError(`Name the product: ${Object.keys(PRODUCTS).join(', ')}.`);
}

/** Throws a `UsageError` for a `--wait` that cannot be used. */
export function checkWait({ wait, store }: HookValues): void {
  if (wait === undefined) return;
  if (store === undefined) throw new UsageError('--wait goes with --store.');
  if (!(Number(wait) > 0 && Number(wait) <= MAX_WAIT_SECONDS))
    throw new UsageError(`--wait must be a number of seconds, above 0 and at most ${MAX_WAIT_SECONDS}.`);
}

/** Whether a path is a folder or lies beneath it. */
export function holds(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return !isAbsolute(way) && way.split(sep)[0] !== '..';
}

/** The options with each of their paths changed. */
export function mapPaths(values: HookValues, change: (path: string) => string): HookValues {
  const { policy, untrusted, root, store, ...others } = values;
  return {
    policy: policy?.map(change),
    untrusted: untrusted?.map(change),
    root: root && change(root),
    store: store && change(store),
    ...others,
  };
}

/** Makes the paths among the options absolute. `~/` is the home folder, so that a team can share its settings. */
export function anchored(values: HookValues, folder: string): HookValues {
  return mapPaths(values, (path) => resolve(folder, path.replace(/^~(?=\/)/, homedir)));
}

/** The project, for a session that started in a folder. The folder of a call is the agent's choice, and never moves it. */
export function projectOf(values: HookValues, started: string, io: Io): string {
  if (values.root !== undefined) return rootOf(values, io);
  const folders = values.policy?.map(dirname) ?? [projectAround(resolve(started)) ?? resolve(started)];
  // A file in the home folder is a user's own, for all projects.
  return folders.findLast((folder) => holds(folder, started) && !holds(folder, homedir())) ?? resolve(started);
}

/**
 * Keeps an agent from turning its guard off unasked. The policy files and the products' usual settings are on the
 * protected list already. Anyone who can write to the store can approve, and it holds earlier inputs.
 */
function selfProtection(store: string | undefined, env: Environment): PolicyConfig {
  const patternOf = (path: string): string => coveringPathPattern(resolve(path).replaceAll(sep, '/'));
  const moved = [env.CLAUDE_CONFIG_DIR, env.CODEX_HOME, env.OPENCODE_CONFIG_DIR, env.OPENCODE_CONFIG];
  return {
    protectedPaths: {
      add: [
        '**/node_modules/{,.bin/}countersign',
        '**/.config/opencode',
        ...moved.flatMap((path) => (path ? patternOf(path) : [])),
      ],
    },
    secretPaths: { add: store ? ['', '-wal', '-shm', '-journal'].map((end) => patternOf(store + end)) : [] },
  };
}

/** The policy that a hook enforces. Only the tool in hand is described, since checking the others would only cost time. */
export function policyFor(
  { product, values, root, env }: Pick<HookCall, 'values' | 'root' | 'env'> & { readonly product?: Product },
  tool = '',
): Policy {
  const found = values.policy ? undefined : policyFileIn(root);
  const files = [
    ...(values.policy ?? []).map((path) => ({ path, trusted: true })),
    ...[...(values.untrusted ?? []), ...(found ? [found] : [])].map((path) => ({ path, trusted: false })),
  ];
  const own = selfProtection(values.store, env);
  const rules = product?.rules?.filter((rule) => 'tool' in rule && [rule.tool].flat().includes(tool)) ?? [];
  let policy: Policy = definePolicy({ ...own, rules, root, shell: 'any', tools: product && toolsNamed(product, tool) });
  for (const { path, trusted } of files)
    policy = loadPolicy(path, { trusted, name: basename(path), root, layers: [policy] });
  return policy;
}

/** The mode to judge in. Throws for a `--mode` that the policy does not have, even while the product plans. */
export function modeFor({ request, values }: HookCall, policy: Policy): string {
  const { name } = engineOf(policy).mode(values.mode ?? request.mode ?? 'work');
  return request.mode === 'plan' ? 'plan' : name;
}
