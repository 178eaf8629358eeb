/**
 * Policies, the gate and redaction. Start with `definePolicy` and `createGate`.
 * @module
 */

export * from './adapters/tools/index.js';
export * from './core/index.js';
export * from './gate/evidence/index.js';
export * from './gate/index.js';
export * from './policy/file/index.js';
export * from './policy/index.js';
export * from './proposals/index.js';
export * from './redaction/index.js';
