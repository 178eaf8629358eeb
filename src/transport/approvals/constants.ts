// What both ends must agree on. It stands apart from the manifest, so that a browser's client needs no schemas.

/** The version of the approval protocol. */
export const APPROVALS_VERSION = 1;

/** A watch gives an update at least this often. */
export const HEARTBEAT_MS = 15_000;

/** How many reviews a page holds at most, and how much history a watch starts with. */
export const PAGE_SIZE = 50;
