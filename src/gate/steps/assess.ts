import { digestOf } from '../../core/digest.js';
import { type Refusal, type Result, refuse } from '../../core/result.js';
import { Judgement, type Reason } from '../../policy/decision.js';
import type { Effect, PathEffect } from '../../policy/effect.js';
import type { Engine } from '../../policy/engine.js';
import { type Finding, judgeEffects } from '../../policy/judge.js';
import type { MatchContext, Rules } from '../../policy/rule-set.js';
import { isStricter, type Verdict } from '../../policy/verdict.js';
import type { BoundFile, ProposedAction } from '../../proposals/proposal.js';
import { resolveOnDisk } from '../../proposals/reach/index.js';
import type { Runtime } from '../runtime.js';
import type { Seat } from '../state/conversations.js';
import { compiled, grantedRules, isSaved } from '../state/grants.js';
import type { HeldProposal } from '../state/proposals.js';

/** The policy as it binds one conversation at one moment. */
export class Court {
  readonly engine: Engine;
  /** The policy's rules, then the lineage's, then any grants that were loaded. */
  readonly rules: Rules[];
  /** The conversation's mode and those of its ancestors. Each judges alone, and the strictest wins. */
  readonly modes: readonly string[];
  readonly #staged: boolean;

  constructor(
    readonly runtime: Runtime,
    readonly seat: Seat,
  ) {
    this.engine = runtime.engine();
    this.modes = seat.lineage.length === 1 ? [seat.mode] : [...new Set(seat.lineage.map(({ data }) => data.mode))];
    this.#staged = seat.lineage.some(({ data }) => data.staged);
    this.rules = [...this.engine.rules];
    if (seat.rules.length > 0) this.rules.push(compiled(this.engine, seat.rules));
  }

  judge(effects: readonly Effect[], extra?: Rules): Judgement {
    const { scope, requester, context } = this.seat;
    const resolved = this.runtime.options.workspace !== undefined;
    const rules = extra ? [...this.rules, extra] : this.rules;
    return this.modes
      .map((mode) => this.#judgeIn(effects, { mode, scope, requester, context, resolved }, rules))
      .reduce((all, one) => all.and(one));
  }

  /** A stage's permissions cannot bound what is not understood, so no mode lets that run there unasked. */
  #judgeIn(effects: readonly Effect[], context: MatchContext, rules: readonly Rules[]): Judgement {
    const { engine } = this;
    if (!this.#staged || engine.mode(context.mode).unknown !== 'allow') return engine.judge(effects, context, rules);
    const mode = { ...engine.mode(context.mode), name: `a stage in ${context.mode}`, unknown: 'ask' } as const;
    return new Judgement(effects, judgeEffects(effects, { paths: engine.paths, mode, rules, context }));
  }

  /** Judges effects, and consults grants only where they could make a difference. */
  async judgeWithGrants(effects: readonly Effect[]): Promise<Judgement> {
    const judgement = this.judge(effects);
    const heeded = judgement.verdict === 'ask' && this.runtime.options.offers !== false;
    const granted = heeded ? await grantedRules(this.runtime, this.engine, this.seat) : undefined;
    if (granted === undefined) return judgement;
    this.rules.push(granted);
    return this.judge(effects);
  }
}

/** What the policy and the disk say of an action. */
export interface Assessment {
  /** The action as it will run: a command's folder is absolute and real. */
  readonly action: ProposedAction;
  readonly judgement: Judgement;
  /** It is a consent that was given before, to be kept. */
  readonly saved?: boolean;
}

/** Pins a command to the real folder that it will run in, so that an approval binds the folder and not a name for it. */
async function inRealFolder(
  { runtime, engine: { paths } }: Court,
  action: ProposedAction,
): Promise<Result<{ action: ProposedAction }>> {
  if ((action.kind !== 'shell' && action.kind !== 'exec') || paths.root === undefined) return { ok: true, action };
  let folder = paths.resolve(action.cwd ?? '.');
  if (folder === null)
    return refuse('invalid', 'The working directory cannot be told. Give a path relative to the project.');
  if (runtime.options.workspace && folder !== '.') {
    const real = await runtime.options.workspace.locate(folder);
    if (!real.ok) return real;
    if (real.type !== 'folder')
      return refuse('not_found', `The working directory ${action.cwd} is not a folder. Give one that exists.`);
    folder = real.path;
  }
  return { ok: true, action: Object.freeze({ ...action, cwd: paths.absolute(folder) }) };
}

function spelledEffects(engine: Engine, action: ProposedAction, bound: readonly BoundFile[] = []): Effect[] | Refusal {
  const judged = action.kind === 'consent' ? action.about : action.kind === 'mode' ? undefined : action;
  const effects = judged ? engine.effectsOf(judged) : [];
  // Whether a file has a given hash says something of its content, so binding one is reading it.
  const files = action.kind === 'consent' ? [...(action.files ?? []), ...bound] : bound;
  if (files.length === 0 || !Array.isArray(effects)) return effects;
  return [...effects, ...files.map(({ path }): Effect => ({ kind: 'read', path: engine.paths.resolve(path) }))];
}

/**
 * Turns an action into effects, sees where they lead on disk, and judges them. Grants only ever spare a person from
 * being asked, so they are not read for what a person has `answered`.
 */
export async function assess(
  court: Court,
  asked: ProposedAction,
  signal: AbortSignal | undefined,
  { answered = false, bound }: { readonly answered?: boolean; readonly bound?: readonly BoundFile[] | undefined } = {},
): Promise<Result<Assessment>> {
  const pinned = await inRealFolder(court, asked);
  if (!pinned.ok) return pinned;
  const { action } = pinned;
  let effects: readonly Effect[] | Refusal = spelledEffects(court.engine, action, bound);
  if ('ok' in effects) return effects;
  const { workspace } = court.runtime.options;
  if (workspace && effects.some(({ kind }) => kind === 'read' || kind === 'write')) {
    const reached = await resolveOnDisk(effects, {
      workspace,
      paths: court.engine.paths,
      signal,
      isStricter: strictness(court),
    });
    // What is denied as spelled needs no advice on how to try again.
    if (!reached.ok && court.judge(effects).verdict !== 'deny') return reached;
    if (reached.ok) effects = reached.effects;
  }
  const judgement = answered ? court.judge(effects) : await court.judgeWithGrants(effects);
  const saved = action.kind === 'consent' && !answered && (await isSaved(court, action, bound));
  const settled = saved && judgement.findings.every(yieldsToGrant);
  return { ok: true, action, saved, judgement: settled ? new Judgement(effects, []) : judgement };
}

/** Like any grant, a saved consent stands in for a mode's question, and for no rule's or list's. */
const yieldsToGrant = ({ verdict, tightening }: Finding): boolean =>
  verdict === 'allow' || (verdict === 'ask' && !tightening?.length);

/**
 * Compares a path that a pattern or tree reaches with that pattern or tree. Their verdicts alone would not do: where
 * both ask, the reviewer must still see a secret among the files, and a grant for the tree must not cover it.
 */
export function strictness(court: Pick<Court, 'engine' | 'judge'>): (effect: PathEffect, than: PathEffect) => boolean {
  const known = new Map<PathEffect, Judgement>();
  return (effect, than) => {
    const whole = known.get(than) ?? court.judge([than]);
    known.set(than, whole);
    const part = court.judge([effect]);
    if (part.verdict !== whole.verdict || part.verdict !== 'ask') return isStricter(part.verdict, whole.verdict);
    const [own, outer] = [part.findings[0], whole.findings[0]];
    const isNew = own?.tightening?.some(
      ({ value }) =>
        (!value.list || own.row !== outer?.row) && !outer?.tightening?.some((match) => match.value === value),
    );
    return (
      isNew === true ||
      (effect.path !== null &&
        than.path !== null &&
        court.engine.paths.isInside(than.path) &&
        !court.engine.paths.isInside(effect.path))
    );
  };
}

/** Names an action whoever proposes it. It is given the redacted action, so that the name gives no secret away. */
export function actionKeyOf(shown: ProposedAction): string {
  return digestOf(shown);
}

/** A proposal of the same action that once started and was never seen to end. */
export async function inDoubt(runtime: Runtime, scope: string, actionKey: string): Promise<HeldProposal | undefined> {
  const rows = await runtime.ledger.list<HeldProposal>({ kind: 'proposal', scope, tag: actionKey, limit: 100 });
  return rows.find(({ status, due }) => status === 'unknown' || (due !== null && due <= runtime.clock.now()));
}

/** The ids of the rules that gave a verdict. */
export function decidingRules(reasons: readonly Reason[], verdict: Verdict): string[] {
  const rules = new Set<string>();
  for (const reason of reasons) if (reason.verdict === verdict && reason.rule !== undefined) rules.add(reason.rule);
  return [...rules];
}
