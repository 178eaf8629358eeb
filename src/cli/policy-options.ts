import { existsSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { loadPolicy } from '../policy/file/load.node.js';
import { definePolicy, type Policy } from '../policy/policy.js';
import { type Io, UsageError } from './command.js';

/** The names by which a project's policy file is found. */
export const POLICY_NAMES = ['countersign.json', 'countersign.jsonc'];

/** The options that say which policy a command uses. */
export const POLICY_OPTIONS = {
  policy: { type: 'string', multiple: true },
  untrusted: { type: 'string', multiple: true },
  root: { type: 'string' },
} as const;

/** Their lines in a command's help. */
export const POLICY_HELP = `  --policy <file>     A trusted policy file; repeat it for layers. Defaults to the nearest countersign.json
  --untrusted <file>  A policy file that can only tighten, such as a repository's own
  --root <folder>     The project. Defaults to the folder of that countersign.json, or else this one`;

/** The values of those options. */
export interface PolicyValues {
  readonly policy?: readonly string[] | undefined;
  readonly untrusted?: readonly string[] | undefined;
  readonly root?: string | undefined;
}

/** The policy file in a folder, if it has one. */
export function policyFileIn(folder: string): string | undefined {
  const [file, second] = POLICY_NAMES.map((name) => join(folder, name)).filter((path) => existsSync(path));
  if (second) throw new UsageError(`${folder} has both ${POLICY_NAMES.join(' and ')}. Merge them into one.`);
  return file;
}

/** The nearest folder, from this one upwards, that has a policy file. */
export function projectAround(start: string): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (policyFileIn(folder)) return folder;
    // A file above the repository is not this project's.
    if (folder === dirname(folder) || existsSync(join(folder, '.git'))) return undefined;
  }
}

/** The project's folder: the one given, or the nearest that has a policy file, or the working directory. */
export function rootOf({ root }: PolicyValues, io: Io): string {
  if (root !== undefined) {
    const given = resolve(io.cwd(), root);
    if (statSync(given, { throwIfNoEntry: false })?.isDirectory()) return given;
    throw new UsageError(`--root ${root} is not a folder.`);
  }
  return projectAround(io.cwd()) ?? io.cwd();
}

/**
 * Loads the policy that the options name, and returns it with the names of its files. If they name none, the project's
 * own file is loaded as trusted. That is right for an authoring tool, but not for a command that enforces a policy.
 */
export function policyFrom(values: PolicyValues, io: Io): { policy: Policy; files: string[] } {
  const root = rootOf(values, io);
  const sources = [
    ...(values.policy ?? []).map((name) => ({ name, trusted: true })),
    ...(values.untrusted ?? []).map((name) => ({ name, trusted: false })),
  ];
  const found = sources.length === 0 ? policyFileIn(root) : undefined;
  if (found) sources.push({ name: relative(io.cwd(), found), trusted: true });
  let policy: Policy | undefined;
  for (const source of sources)
    policy = loadPolicy(resolve(io.cwd(), source.name), { ...source, root, layers: policy ? [policy] : [] });
  return { policy: policy ?? definePolicy({ root }), files: sources.map(({ name }) => name) };
}

/** The policy for a command that enforces it. Unless `--policy` names it, the project's own file can only tighten. */
export function enforcedPolicy(values: PolicyValues, root: string, io: Io): Policy {
  const found = values.policy ? undefined : policyFileIn(root);
  return policyFrom({ ...values, root, untrusted: [...(values.untrusted ?? []), ...(found ? [found] : [])] }, io)
    .policy;
}
