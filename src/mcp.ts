export * from './adapters/mcp/index.js';
