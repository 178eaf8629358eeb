export { type ClaudeImport, type ClaudeImportOptions, importClaudeSettings } from './claude.js';
export { PolicyFileError } from './document.js';
export { type ParsePolicyOptions, parsePolicy } from './parse.js';
export { type ReloadablePolicy, reloadablePolicy } from './reload.js';
