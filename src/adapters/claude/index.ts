export {
  type ClaudeHookMatcher,
  type ClaudeOptions,
  type ClaudePermission,
  type GuardClaudeOptions,
  guardClaude,
} from './options.js';
export type { ClaudeHookOutput } from './protocol.js';
export { claudeLayer } from './tools.js';
