/**
 * Sends a signed webhook for each step of a request.
 * @module
 */

export type { PerScope } from './transport/notifications.js';
export type { WebhookEndpoint } from './transport/webhook/endpoint.js';
export type { WebhookPayload } from './transport/webhook/message.js';
export { sendWebhooks, type WebhookOptions } from './transport/webhook/send.js';
