import { isSystemPath } from '../../policy/confined.js';
import type { Engine } from '../../policy/engine.js';
import { NO_HISTORY } from '../../policy/history/history.js';
import type { Finding } from '../../policy/judge.js';
import { targetOf } from '../../policy/rule.js';
import type { Match } from '../../policy/rule-set.js';
import type { SandboxView } from '../../proposals/sandbox.js';
import type { Workspace } from '../../proposals/workspace/workspace.js';
import type { GateContext } from '../context.js';
import type { ConversationState } from '../conversation-state.js';

/** Packages ship certificates and test keys, which are no secrets, and which pip and others need. */
const SHIPPED_KEY = /(?:^|\/)(?:node_modules|site-packages)\/.+\.(?:pem|key|p8|p12|pfx|jks|keystore)$/;
/** The parts of git's folder that decide what runs. The rest is git's own data. */
const GIT_SETTINGS = /(?:^|\/)\.git\/(?:.+\/)?(?:hooks|info|config(?:\.worktree)?|commondir)(?:\/|$)/;
const GIT_FOLDER = /(?:^|\/)\.git(?:\/|$)/;

/** The fixed start of each absolute pattern that an `ask` or `deny` rule on reading names. */
function namedPathsOf({ engine, lineage }: ConversationState): string[] {
  const rules = [...engine.listed, ...engine.named].map(({ rule }) => rule);
  return [...rules, ...lineage.flatMap(({ data }) => data.rules ?? [])]
    .filter((rule) => rule.verdict !== 'allow' && 'read' in rule)
    .flatMap((rule) => targetOf(rule).patterns)
    .filter((pattern) => pattern.startsWith('/'))
    .map((pattern) => pattern.replace(/\/?[^/]*[*?[{].*$/s, ''));
}

function createView(conversation: ConversationState, workspace: Workspace | undefined): SandboxView {
  const { engine, modes, worktrees, rulesWithoutGrants: rules } = conversation;
  // The view is shared and cached, so it knows the marks alone. A file behind a prerequisite needs `access`.
  const history = { ...NO_HISTORY, marks: conversation.history.marks };
  const findings = (kind: 'read' | 'write', path: string): Finding[] =>
    modes.flatMap(
      (mode) => engine.judge([{ kind, path }], { mode, resolved: true, history, worktrees }, rules).findings,
    );
  const guards = (kind: 'read' | 'write', path: string): Match[] =>
    findings(kind, path).flatMap(({ tightening = [] }) => tightening);
  // A rule such as "ask about all reads except src" is about the project. Hiding /usr would only break every program.
  const catchAll = new Set(guards('read', '/usr').map(({ value }) => value));

  /** A folder is guarded whole only by a rule without exceptions. Otherwise each file in it is looked at. */
  const covers = ({ value }: Match, isFolder: boolean): boolean => !isFolder || value.rule.except === undefined;

  return {
    namedPaths: namedPathsOf(conversation),

    isHidden(path, isFolder) {
      if (workspace?.isExcluded?.(path)) return true;
      const inside = engine.paths.isInside(path);
      return findings('read', path).some(({ verdict, tightening }) => {
        if (tightening === undefined) return inside && !isFolder && verdict !== 'allow';
        return tightening.some(
          (match) =>
            covers(match, isFolder) &&
            !(match.value.list && SHIPPED_KEY.test(path)) &&
            !(isSystemPath(path) && catchAll.has(match.value)),
        );
      });
    },

    isOnlyListed: (path) => !workspace?.isExcluded?.(path) && guards('read', path).every(({ value }) => value.list),

    isReadOnly(path, isFolder) {
      const isGitData = GIT_FOLDER.test(path) && !GIT_SETTINGS.test(path) && (isFolder || !path.endsWith('.git'));
      return guards('write', path).some((match) => covers(match, isFolder) && !(match.value.list && isGitData));
    },
  };
}

const views = new WeakMap<object, Map<string, { readonly engine: Engine; readonly view: SandboxView }>>();
const CACHED_VIEWS = 64;

/**
 * What a conversation's confined commands may see and change. The sandbox caches the answers, so this gives the same
 * object for as long as the rules and modes are the same.
 */
export function viewOf(gate: Pick<GateContext, 'options'>, conversation: ConversationState): SandboxView {
  const cache = views.get(gate) ?? new Map();
  views.set(gate, cache);
  const { modes, lineage, engine } = conversation;
  const key = JSON.stringify([
    modes,
    conversation.worktrees?.(),
    Object.keys(conversation.history.marks),
    lineage.flatMap(({ data }) => data.rules ?? []),
  ]);
  if (cache.get(key)?.engine !== engine) {
    if (cache.size === CACHED_VIEWS) cache.clear();
    cache.set(key, { engine, view: createView(conversation, gate.options.workspace) });
  }
  return cache.get(key).view;
}
