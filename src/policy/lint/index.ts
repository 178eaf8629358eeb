export { type LintFinding, lintPolicy } from './lint.js';
