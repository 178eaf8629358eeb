/**
 * Reports traces and metrics to OpenTelemetry.
 * @module
 */

export { type OpenTelemetryOptions, openTelemetry } from './adapters/otel/telemetry.js';
