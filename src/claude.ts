export * from './adapters/claude/index.js';
