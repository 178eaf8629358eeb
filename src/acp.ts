/**
 * Asks and answers permission requests in the Agent Client Protocol.
 * @module
 */

export * from './adapters/acp/index.js';
