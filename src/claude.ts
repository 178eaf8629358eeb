/**
 * Guards a query of the Claude Agent SDK.
 * @module
 */

export * from './adapters/claude/index.js';
