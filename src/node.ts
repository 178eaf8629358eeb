export * from './gate/process/index.node.js';
export * from './gate/store/index.node.js';
export * from './policy/file/index.node.js';
export * from './proposals/workspace/index.node.js';
export * from './transport/channel/index.node.js';
export * from './transport/loopback/index.node.js';
export * from './transport/socket/index.node.js';
export * from './transport/terminal/index.node.js';
