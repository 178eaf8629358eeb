/**
 * Lets people answer requests in Slack.
 * @module
 */

export { type SlackApprovals, slackApprovals } from './adapters/slack/approvals.js';
export type { SlackClient, SlackOptions, SlackUser } from './adapters/slack/options.js';
export type { PerScope } from './transport/notifications.js';
