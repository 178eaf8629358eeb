/**
 * Guards a Model Context Protocol server or client.
 * @module
 */

export * from './adapters/mcp/index.js';
