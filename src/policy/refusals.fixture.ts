import { definePolicy } from 'countersign';

export const read = (path) => ({ kind: 'read', path });
export const write = (path) => ({ kind: 'write', path });
export const shell = (command) => ({ kind: 'shell', command });
export const fetching = (url, more) => ({ kind: 'fetch', url, ...more });
export const call = (name, input = {}) => ({ kind: 'tool', name, input });
export const [allow, ask, deny] = ['allow', 'ask', 'deny'].map((verdict) => (rule) => ({ verdict, ...rule }));

export const words = (text) => text.trim().split(/\s+/);
export const policyOf = (config) => definePolicy({ root: '/w/app', home: '/home/u', ...config });

/** Gives a function from an action to its verdict under one policy. */
export function judge(mode, config) {
  const policy = policyOf(config);
  return (action) => policy.decide(action, { mode }).verdict;
}
