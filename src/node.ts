/**
 * What needs Node: a workspace on disk, coding tools, a SQLite file, a ready inbox, and helpers for desktop and daemon hosts.
 * @module
 */

export * from './adapters/tools/index.node.js';
export * from './gate/store/index.node.js';
export * from './policy/file/index.node.js';
export * from './proposals/workspace/index.node.js';
export * from './system/home/index.node.js';
export * from './system/process/index.node.js';
export * from './transport/channel/index.node.js';
export * from './transport/loopback/index.node.js';
export * from './transport/socket/index.node.js';
export * from './ui/inbox/index.node.js';
export * from './ui/terminal/index.node.js';
