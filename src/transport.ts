/**
 * Serves approvals over HTTP or a channel, with helpers for desktop and daemon hosts.
 * @module
 */

export * from './transport/approvals/index.js';
export * from './transport/channel/index.js';
export * from './transport/endpoints/index.js';
export * from './transport/guards/index.js';
export * from './transport/loopback/index.js';
