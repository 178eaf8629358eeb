// Names each module of the API reference as it is imported, and groups the names of the large ones by task.
import { relative } from 'node:path';
import { Comment, CommentTag, Converter, ReflectionKind } from 'typedoc';

const MAIN = 'Start here';
const MAIN_NAMES = new Set([
  ...['createGate', 'definePolicy', 'defineTool', 'parsePolicy', 'Gate', 'Conversation', 'Policy', 'Rule', 'Action'],
  ...['nodeWorkspace', 'codingTools', 'loadPolicy', 'openSqlite', 'serveInbox', 'terminalApprover'],
  ...['approvalsHandler', 'httpApprovals', 'defineInboxElement', 'createInbox', 'createInboxScreen'],
]);
const LARGE_MODULES = new Set(['index', 'node', 'transport', 'ui']);

/** The tasks in the order shown, each with the paths in src/ that serve it. The longest matching path decides. */
const TASKS = {
  [MAIN]: [],
  'Writing a policy': ['policy/'],
  'Running actions': ['gate/', 'core/action', 'adapters/', 'system/process/'],
  'Asking people': ['proposals/', 'ui/', 'gate/approvals/', 'gate/state/grants', 'transport/approvals/'],
  'Drawing a card': ['ui/render/'],
  'Working with files': ['proposals/files/', 'proposals/workspace/', 'proposals/look'],
  'Following events': ['gate/events', 'gate/consume/', 'gate/telemetry', 'gate/replay/'],
  'Storing and auditing': ['gate/store/'],
  'Hiding secrets and handling untrusted text': ['redaction/'],
  'Limiting turns and subagents': ['gate/limits/'],
  'Results, errors and digests': ['core/'],
  'Desktop and daemon hosts': ['transport/', 'system/', 'gate/evidence/', 'proposals/workspace/bookmark'],
};
const PATHS = Object.entries(TASKS)
  .flatMap(([task, paths]) => paths.map((path) => ({ task, path })))
  .sort((a, b) => b.path.length - a.path.length);

export function load(app) {
  app.on('bootstrapEnd', () => app.options.setValue('categoryOrder', Object.keys(TASKS)));
  app.converter.on(Converter.EVENT_RESOLVE_BEGIN, (context) => {
    for (const module of context.project.getChildrenByKind(ReflectionKind.Module)) {
      const isLarge = LARGE_MODULES.has(module.name);
      module.name = module.name === 'index' ? 'countersign' : `countersign/${module.name}`;
      for (const member of isLarge ? module.children : []) {
        // A name that two entry points export is only a link in the second.
        const declared = member.tryGetTargetReflectionDeep?.() ?? member;
        const file = context.getSymbolFromReflection(declared)?.declarations?.[0].getSourceFile().fileName ?? '';
        const source = relative('src', file);
        const task = MAIN_NAMES.has(member.name) ? MAIN : PATHS.find(({ path }) => source.startsWith(path))?.task;
        const documented = member.signatures?.[0] ?? member;
        documented.comment ??= new Comment();
        if (task) documented.comment.blockTags.push(new CommentTag('@category', [{ kind: 'text', text: task }]));
      }
    }
  });
}
