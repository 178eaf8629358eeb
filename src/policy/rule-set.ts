import { messageOf } from '../core/errors.js';
import type { Confinement } from './confined.js';
import type { Effect, NetEffect, PathEffect, RunEffect, ToolEffect } from './effect.js';
import type { History } from './history/history.js';
import { originalsOf } from './lists.js';
import { CommandIndex, type Hit } from './match/command-index.js';
import { meets, type Truth } from './match/condition.js';
import { HostIndex } from './match/host-index.js';
import { append, NameIndex, starred } from './match/name-index.js';
import { PathIndex } from './match/path-index.js';
import type { Paths } from './paths.js';
import { at } from './problem.js';
import {
  type CallSource,
  type Condition,
  isPatterns,
  listOf,
  type NetRule,
  type Patterns,
  type Predicate,
  type Rule,
  type RuleKind,
  targetOf,
} from './rule.js';
import { findInWorktree, isAgentWorktree, type Worktrees } from './worktrees.js';

/** A rule, with what the engine needs to know of where it came from. */
export interface NamedRule {
  readonly id: string;
  readonly rule: Rule;
  /** Set for an entry of the secret or protected list, which picks a row of the mode's table and has no verdict. */
  readonly list?: 'secret' | 'protected';
  /** Set for an entry that no layer added to its list. */
  readonly builtIn?: boolean | undefined;
  /** Set for a person's "always allow". */
  readonly grant?: boolean;
}

/** A rule that matches an effect, or might. */
export interface Match extends Hit<NamedRule> {
  /** What went wrong in the rule's predicate. */
  readonly error?: string;
  /** For a rule that depends on earlier calls: why it matches now, for a person. */
  readonly note?: string;
  /** For such a rule: what the model can do about it. */
  readonly remedy?: string;
}

/** What matching depends on besides the effect. */
export interface MatchContext extends CallSource, Confinement {
  readonly mode: string;
  /** Patterns were expanded on disk, so nothing needs to be read into their spelling. */
  readonly resolved?: boolean | undefined;
  readonly history?: History | undefined;
  readonly worktrees?: Worktrees | undefined;
}

/** How the disk compares names, where that is known. */
export interface Disk {
  readonly paths: Paths;
  readonly caseSensitive: boolean | undefined;
}

/** A rule in the one shape that the hot path reads. */
interface Entry extends NamedRule {
  readonly modes: readonly string[] | undefined;
  readonly methods: readonly string[] | undefined;
  readonly except: RuleSet | undefined;
}

/** What an index holds for an `except`, where only the fact of a match counts. */
const EXCEPTED: Entry = {
  id: '',
  rule: { verdict: 'deny', tool: '*' },
  modes: undefined,
  methods: undefined,
  except: undefined,
};

const inMode = (entry: Entry, mode: string): boolean => entry.modes === undefined || entry.modes.includes(mode);

/**
 * An index of either `ask` and `deny` rules (`tightens`) or `allow` rules. Doubt always leads to the stricter verdict:
 * the first kind matches generously (any letter case, options in any order) and its exceptions match narrowly. For
 * `allow` rules it is the other way round.
 */
export class RuleSet {
  private read: PathIndex<Entry> | undefined;
  private write: PathIndex<Entry> | undefined;
  private run: CommandIndex<Entry> | undefined;
  private net: HostIndex<Entry> | undefined;
  private tool: NameIndex<Entry[]> | undefined;
  private hasSecretList = false;

  constructor(
    private readonly disk: Disk,
    private readonly tightens: boolean,
    private readonly reachOutside = tightens,
  ) {}

  /** Adds a rule whose shape is valid. Throws for a malformed pattern. */
  add({ id, rule, list, builtIn, grant }: NamedRule): void {
    const { kind, patterns } = targetOf(rule);
    this.hasSecretList ||= list === 'secret';
    const except = isPatterns(rule.except) ? new RuleSet(this.disk, !this.tightens, true) : undefined;
    // A list's patterns are known to be valid, and reading them would be most of a small policy's cost.
    const how = list ? 'addLater' : 'add';
    if (except) at(['except'], () => except.index(kind, listOf(rule.except as Patterns), EXCEPTED, how));
    const methods = 'methods' in rule ? rule.methods?.map((method) => method.toUpperCase()) : undefined;
    at([kind], () =>
      this.index(kind, patterns, { id, rule, list, builtIn, grant, modes: rule.modes, methods, except }, how),
    );
  }

  /** Appends to `found` the rules that match an effect, or might. */
  match(effect: Effect, context: MatchContext, found?: Match[]): Match[] | undefined {
    switch (effect.kind) {
      case 'read':
        return this.read ? this.matchPath(this.read, effect, context, found) : found;
      case 'write':
        return this.write ? this.matchPath(this.write, effect, context, found) : found;
      case 'run':
        return this.run ? this.matchRun(this.run, effect, context, found) : found;
      case 'net':
        return this.net ? this.matchNet(this.net, effect, context, found) : found;
      case 'tool':
        return this.matchTool(effect, context, found);
    }
  }

  /** The rules that name a tool in a mode, whatever their conditions on its input. */
  naming(tool: string, mode: string): NamedRule[] {
    const name = this.tightens ? tool.toLowerCase() : tool;
    const groups = this.tool?.findName(name);
    if (groups === undefined) return [];
    const entries = groups.length === 1 ? (groups[0] as Entry[]) : [...new Set(groups.flat())];
    return entries.filter((entry) => inMode(entry, mode) && !entry.except?.naming(tool, mode).length);
  }

  private index(kind: RuleKind, patterns: readonly string[], entry: Entry, how: 'add' | 'addLater'): void {
    const { disk, tightens, reachOutside } = this;
    for (const pattern of patterns) {
      if (kind === 'run') {
        this.run ??= new CommandIndex(tightens);
        // A grant records the words that a program was given, so a `~` in it is only that character.
        this.run.add(pattern, entry, entry.grant ? undefined : disk.paths.home);
      } else if (kind === 'net') {
        this.net ??= new HostIndex(tightens);
        this.net.add(pattern, entry);
      } else if (kind === 'tool') {
        this.tool ??= new NameIndex();
        this.tool.slot(starred((tightens ? pattern.toLowerCase() : pattern).split('*')), () => []).push(entry);
      } else {
        const fold = disk.caseSensitive === undefined ? tightens || disk.paths.windows : !disk.caseSensitive;
        this[kind] ??= new PathIndex(disk.paths, { fold, reachOutside, generous: tightens });
        this[kind][how](pattern, entry);
      }
    }
  }

  /** Appends a candidate unless its mode or its exceptions rule it out. */
  private admit(
    entry: Entry,
    sure: boolean,
    effect: Effect,
    context: MatchContext,
    found?: Match[],
  ): Match[] | undefined {
    if (!inMode(entry, context.mode)) return found;
    const excepted = entry.except?.match(effect, context);
    if (excepted?.some((match) => match.sure)) return found;
    // If an exception might apply, the match is not certain: an `allow` then does not allow, and a `deny` only asks.
    return append(found, { value: entry, sure: sure && excepted === undefined });
  }

  /** A pattern matches a path in a worktree as it is spelled, and also as the same path in the project. */
  private matchPath(
    index: PathIndex<Entry>,
    effect: PathEffect,
    context: MatchContext,
    found?: Match[],
  ): Match[] | undefined {
    const { path } = effect;
    // A path that cannot be told asks in any case.
    if (path === null) return found;
    const copy = findInWorktree(path, context.worktrees);
    // A worktree outside the root may hold another's work, so what allows the project does not reach it.
    if (!copy || !(this.reachOutside || this.disk.paths.isInside(path)))
      return this.matchSpelling(index, path, effect, context, found);

    // A worktree under `.claude` is not one of the settings for which that folder is protected.
    const isAmongSettings = isAgentWorktree(copy.folder);
    const asSpelled = this.matchSpelling(index, path, effect, context)?.filter(
      ({ value }) => !(isAmongSettings && value.list === 'protected' && value.builtIn),
    );
    const both = [...(this.matchSpelling(index, copy.original, effect, context) ?? []), ...(asSpelled ?? [])];
    // A rule is kept once, or its total would count the call twice.
    const kept = new Map<NamedRule, Match>();
    for (const match of both) if (!kept.get(match.value)?.sure) kept.set(match.value, match);
    return kept.size === 0 ? found : [...(found ?? []), ...kept.values()];
  }

  private matchSpelling(
    index: PathIndex<Entry>,
    path: string,
    effect: PathEffect,
    context: MatchContext,
    found?: Match[],
  ): Match[] | undefined {
    const entries = index.find(path);
    if (entries !== undefined) for (const entry of entries) found = this.admit(entry, true, effect, context, found);
    if (this.hasSecretList) found = this.matchOriginals(index, path, effect, context, found);
    if (effect.glob && this.tightens && !context.resolved) {
      for (const entry of index.findAimedAt(path) ?? []) found = this.admit(entry, false, effect, context, found);
    }
    return found;
  }

  /** Appends the entries of the secret list that match what a path is a copy of. */
  private matchOriginals(
    index: PathIndex<Entry>,
    copy: string,
    effect: PathEffect,
    context: MatchContext,
    found?: Match[],
  ): Match[] | undefined {
    for (const path of originalsOf(copy)) {
      for (const entry of index.find(path) ?? []) {
        // The exceptions are asked about both names, so that a host can take the copy alone off the list.
        if (
          entry.list === 'secret' &&
          !found?.some(({ value }) => value === entry) &&
          !entry.except?.match(effect, context)
        )
          found = this.admit(entry, true, { ...effect, path }, context, found);
      }
    }
    return found;
  }

  private matchRun(
    index: CommandIndex<Entry>,
    effect: RunEffect,
    context: MatchContext,
    found?: Match[],
  ): Match[] | undefined {
    if (effect.altered && !this.tightens) return found;
    const { argv, same, like } = effect;
    const spellings = same || like ? [argv].concat(same ?? [], (this.tightens && like) || []) : undefined;
    for (let i = 0; i < (spellings?.length ?? 1); i++) {
      const hits = index.find(spellings?.[i] ?? argv);
      if (hits !== undefined) for (const hit of hits) found = this.admit(hit.value, hit.sure, effect, context, found);
    }
    return found;
  }

  private matchNet(
    index: HostIndex<Entry>,
    effect: NetEffect,
    context: MatchContext,
    found?: Match[],
  ): Match[] | undefined {
    const hits = index.find(effect);
    if (hits === undefined) return found;
    for (const { value: entry, sure } of hits) {
      if (effect.of !== undefined && (entry.rule as NetRule).fetchOnly) continue;
      let covered: Truth = this.tightens || entry === EXCEPTED || !effect.changes;
      if (entry.methods)
        covered =
          entry.methods.includes('*') || (effect.method === null ? undefined : entry.methods.includes(effect.method));
      if (covered !== false) found = this.admit(entry, sure && covered === true, effect, context, found);
    }
    return found;
  }

  private matchTool(effect: ToolEffect, context: MatchContext, found?: Match[]): Match[] | undefined {
    const holds = (test: Condition | Predicate, generous: boolean): Truth => {
      if (typeof test !== 'function') return meets(effect.input, test, generous);
      const { mode, scope, requester } = context;
      const answer: unknown = test(effect.input, {
        tool: effect.name,
        mode,
        scope,
        requester,
        context: context.context,
      });
      if (typeof answer === 'boolean') return answer;
      // Nobody awaits it, so its rejection would otherwise end the process.
      if (answer instanceof Promise) answer.catch(() => {});
      throw new Error(`it returned ${answer instanceof Promise ? 'a promise' : typeof answer}, not true or false`);
    };
    for (const value of this.naming(effect.name, context.mode)) {
      const { when, except } = value.rule as {
        when?: Condition | Predicate;
        except?: Patterns | Condition | Predicate;
      };
      try {
        const met = when === undefined || holds(when, this.tightens);
        if (met === false) continue;
        const excepted = except !== undefined && !isPatterns(except) && holds(except, !this.tightens);
        if (excepted !== true) found = append(found, { value, sure: met === true && excepted === false });
      } catch (error) {
        found = append(found, { value, sure: false, error: messageOf(error) });
      }
    }
    return found;
  }
}

/** All rules, with `allow` rules indexed apart from `ask` and `deny` rules. */
export class Rules {
  readonly tightening: RuleSet;
  readonly loosening: RuleSet;

  constructor(disk: Disk) {
    this.tightening = new RuleSet(disk, true);
    this.loosening = new RuleSet(disk, false);
  }

  add(named: NamedRule): void {
    (named.rule.verdict === 'allow' ? this.loosening : this.tightening).add(named);
  }
}
