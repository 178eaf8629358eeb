export * from './adapters/acp/index.js';
