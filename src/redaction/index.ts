export { findMarkers } from './marker.js';
export { createRedactor, type Redactor, type RedactorOptions, redact } from './redactor.js';
export type { Finding } from './rules/rule.js';
export type { RedactedText, RedactedValue, ValueFinding } from './value.js';
export { showInvisible } from './visible.js';
