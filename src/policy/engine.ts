import type { Action, ExecAction, ShellAction, WriteAction } from '../core/action.js';
import { sha256 } from '../core/digest.js';
import { CountersignError } from '../core/errors.js';
import type { Refusal, Result } from '../core/result.js';
import { suggest } from '../core/suggest.js';
import { parseAction } from './action-schema.js';
import { Judgement } from './decision.js';
import type { Effect } from './effect.js';
import { effectsOf } from './effects-of.js';
import { checkExamples } from './examples.js';
import { flowsOf, type KnownFlow } from './history/flows.js';
import { judgeEffects } from './judge.js';
import { isInForce, type Layer, listChanges, namedRules } from './layer.js';
import { type ListEntry, PROTECTED_BRANCHES, PROTECTED_PATHS, SECRET_PATHS } from './lists.js';
import { parseGlob } from './match/glob.js';
import { BUILT_IN_MODES, type BuiltInMode, buildMode, type Mode } from './modes.js';
import { createPaths, type Paths } from './paths.js';
import { at, PolicyError } from './problem.js';
import type { Prerequisite } from './rule.js';
import { type MatchContext, type NamedRule, Rules } from './rule-set.js';
import { createCommandReader } from './shell/index.js';
import type { Tool } from './tool.js';
import { checkSends, checkTool, conditionMismatches } from './tool-rules.js';

/** Where a policy applies. These options come from the host, and a policy file cannot set them. */
export interface PolicyEnvironment {
  /** The project's absolute path. Without it, file effects are denied. */
  readonly root?: string | undefined;
  /** What `~` stands for. Defaults to `HOME`, where there is an environment. */
  readonly home?: string | undefined;
  /**
   * Whether the disk tells `A` from `a`, and one Unicode form from another. If it is left out, `ask` and `deny`
   * rules ignore case and `allow` rules do not. A gate learns the true spelling from the disk in any case.
   */
  readonly caseSensitive?: boolean | undefined;
  /** `any` where the host runs commands itself, in a shell that may be sh or zsh. Defaults to `bash`. */
  readonly shell?: 'bash' | 'any' | undefined;
  /** The host's tools. A tool that is not listed may do anything. */
  readonly tools?: readonly Tool[] | undefined;
}

/** A policy's layers, compiled. This is what the gate and the tools for policy authors work with. */
export class Engine {
  readonly paths: Paths;
  readonly caseSensitive: boolean | undefined;
  readonly tools = new Map<string, Tool>();
  /** What is known of how data flows through each tool, from the host's code and from the layers. */
  readonly flows: ReadonlyMap<string, KnownFlow>;
  /** The calls that rules demand should come first. */
  readonly prerequisites: readonly Prerequisite[];
  readonly modes = new Map<string, Mode>();
  /** Every rule in force, in the order written. The `allow` rules of untrusted layers are left out. */
  readonly named: NamedRule[] = [];
  /** The entries of the secret and protected lists, as rules. */
  readonly listed: NamedRule[] = [];
  readonly protectedBranches: readonly string[];
  readonly readCommand: (action: ShellAction | ExecAction) => Effect[];
  /** Every rule in force and every list entry, indexed. */
  readonly rules: readonly [Rules];
  #digest: string | undefined;

  /** Throws `invalid_policy` for any fault. */
  constructor(
    readonly environment: PolicyEnvironment,
    readonly layers: readonly Layer[],
  ) {
    this.paths = createPaths(environment);
    this.caseSensitive = environment.caseSensitive;
    this.rules = [new Rules(this)];
    for (const [index, tool] of environment.tools?.entries() ?? []) {
      if ((this.tools.get(tool.name) ?? tool) !== tool)
        throw new PolicyError(['tools'], `two tools are named ${tool.name}`, 'Rename one.');
      at(['tools', index], () => checkTool(tool));
      this.tools.set(tool.name, tool);
    }
    this.flows = flowsOf([...this.tools.values()], layers);
    for (const tool of this.tools.values())
      at(['tools', tool.name], () => checkSends(tool, this.flows.get(tool.name)?.sends ?? []));
    const trusted = layers.filter((layer) => layer.trusted);
    const branches = listChanges(layers, 'protectedBranches');
    this.protectedBranches = [...PROTECTED_BRANCHES.filter((name) => !branches.remove.includes(name)), ...branches.add];
    this.readCommand = createCommandReader({
      paths: this.paths,
      protectedBranches: this.protectedBranches,
      programs: Object.assign({}, ...trusted.map((layer) => layer.content.programs)),
      dialect: environment.shell ?? 'bash',
    });
    this.#defineModes(trusted);
    this.#addList('secret', SECRET_PATHS);
    this.#addList('protected', PROTECTED_PATHS);
    for (const named of this.listed) this.rules[0].add(named);
    for (const layer of layers) this.#addRules(layer);
    this.prerequisites = this.named.flatMap(({ rule }) => rule.without ?? []);
  }

  /** Changes when anything that the policy says does. */
  get digest(): string {
    this.#digest ??= sha256(
      JSON.stringify(
        // A schema does not count: the parsed input is in a proposal's own digest.
        {
          ...this.environment,
          tools: [...this.tools.values()].map(({ name, effects, marks, vouches, sends }) => ({
            name,
            effects,
            marks,
            vouches,
            sends,
          })),
          layers: this.layers,
        },
        (_, value) => (typeof value === 'function' ? String(value) : value),
      ),
    );
    return this.#digest;
  }

  /** Throws `unknown_mode` for a name that the policy does not have. */
  mode(name: string): Mode {
    const mode = this.modes.get(name);
    if (mode) return mode;
    throw new CountersignError(
      'unknown_mode',
      'mode',
      `there is no mode named ${name}`,
      suggest(String(name), [...this.modes.keys()]),
    );
  }

  parse(action: unknown): Result<{ readonly action: Action | WriteAction }> {
    return parseAction(action, this.tools);
  }

  effectsOf(action: Action | WriteAction): Effect[] | Refusal {
    return effectsOf(action, this);
  }

  /** Judges effects in a mode. `rules` must start with the policy's own. */
  judge(effects: readonly Effect[], context: MatchContext, rules: readonly Rules[] = this.rules): Judgement {
    return new Judgement(
      effects,
      judgeEffects(effects, { paths: this.paths, flows: this.flows, mode: this.mode(context.mode), rules, context }),
    );
  }

  /** Indexes further rules of valid shape, such as a conversation's or its grants, to pass to `judge`. */
  compile(rules: readonly NamedRule[]): Rules {
    const compiled = new Rules(this);
    for (const [index, named] of rules.entries()) {
      at(['rules', index], () => {
        this.#checkModes(named, []);
        compiled.add(named);
      });
    }
    return compiled;
  }

  #defineModes(layers: readonly Layer[]): void {
    for (const base of Object.keys(BUILT_IN_MODES) as BuiltInMode[]) this.modes.set(base, buildMode(base, { base }));
    for (const [name, definition] of layers.flatMap((layer) => Object.entries(layer.content.modes ?? {}))) {
      if (this.modes.has(name))
        throw new PolicyError(['modes', name], 'there is already a mode of this name', 'Give it another.');
      this.modes.set(name, buildMode(name, definition));
    }
  }

  #checkModes({ rule }: NamedRule, alsoKnown: readonly string[]): void {
    for (const [index, name] of rule.modes?.entries() ?? []) {
      if (this.modes.has(name) || alsoKnown.includes(name)) continue;
      throw new PolicyError(['modes', index], `there is no mode named ${name}`, suggest(name, [...this.modes.keys()]));
    }
  }

  #addList(list: 'secret' | 'protected', builtIn: readonly ListEntry[]): void {
    const key = `${list}Paths` as const;
    for (const { content } of this.layers) {
      for (const side of ['add', 'remove'] as const) {
        content[key]?.[side]?.forEach(
          (pattern, index) => void at([key, side, index], () => parseGlob(pattern, this.paths)),
        );
      }
    }
    const { add, remove } = listChanges(this.layers, key);
    const entries = [
      ...builtIn.map(({ path, except = [] }) => ({ path, except: [...except, ...remove], builtIn: true })),
      { path: add, except: [], builtIn: false },
    ];
    for (const { path, except, builtIn } of entries.filter((entry) => entry.path.length > 0)) {
      const shared = { verdict: 'ask', ...(except.length > 0 && { except }) } as const;
      if (list === 'secret') this.listed.push({ id: key, list, rule: { ...shared, read: path } });
      this.listed.push({ id: key, list, builtIn, rule: { ...shared, write: path } });
    }
  }

  #addRules(layer: Layer): void {
    const ids = new Set<string>();
    for (const [index, named] of namedRules(layer).entries()) {
      at(['rules', index], () => {
        if (ids.has(named.id))
          throw new PolicyError(['id'], `another rule has the id ${named.id}`, 'Give each its own.');
        ids.add(named.id);
        this.#checkModes(named, Object.keys(layer.content.modes ?? {}));
        // An ignored rule is still compiled, so that whether a file is valid does not depend on whether it is trusted.
        (isInForce(layer, named) ? this.rules[0] : new Rules(this)).add(named);
        checkExamples(named.rule, this);
      });
      if (!isInForce(layer, named)) continue;
      this.named.push(named);
      const mismatch = conditionMismatches(named.rule, this.tools).find(({ certain }) => certain);
      if (mismatch === undefined) continue;
      const { place, problem, fix } = mismatch;
      if (layer === this.layers.at(-1)) throw new PolicyError(['rules', index, ...place], problem, fix);
      throw new PolicyError(['layers'], `in the rule ${named.id}, ${problem}`, fix);
    }
  }
}
