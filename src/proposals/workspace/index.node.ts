export { type NodeWorkspaceOptions, nodeWorkspace } from './disk.node.js';
