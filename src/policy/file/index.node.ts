export { loadPolicy } from './load.node.js';
