export { canonicalJson } from './core/canonical.js';
