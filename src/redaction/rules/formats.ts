/** A kind, its prefixes with spaces between them, and a sticky pattern for what follows a prefix. */
export type Format = readonly [kind: string, prefixes: string, body: RegExp];

/** Credentials that can be told by their own shape. */
export const FORMATS: readonly Format[] = [
  ['countersign-run-token', 'csr_', /[\w-]{43,}/y],
  ['countersign-device-key', 'csd_', /[\w-]{43,}/y],
  ['countersign-inbox-token', 'csi_', /[\w-]{43,}/y],
  ['anthropic-key', 'sk-ant-', /[\w-]{20,}/y],
  ['openai-key', 'sk-', /[\w-]{20,}/y],
  ['aws-access-key', 'AKIA ASIA', /[A-Z\d]{16}\b/y],
  ['github-token', 'ghp_ gho_ ghu_ ghs_ ghr_ github_pat_', /\w{22,}/y],
];
