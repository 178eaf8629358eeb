export { type Comparison, comparePolicies, type Widening } from './compare.js';
