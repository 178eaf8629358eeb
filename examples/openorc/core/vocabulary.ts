/** From the least free to the most: Plan, Review everything, Accept edits and Autonomous. */
export const MODES = ['planning', 'review', 'trusted', 'autonomous'] as const;
export type Mode = (typeof MODES)[number];

/** The secrets that the app itself keeps. No agent's login is among them. */
export const SECRETS = ['slack-bot-token', 'slack-app-token', 'memory-api-key'] as const;
