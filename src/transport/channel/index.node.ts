export { streamPort } from './stream-port.node.js';
