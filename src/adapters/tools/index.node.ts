export { type CodingToolsOptions, codingTools } from './coding.node.js';
