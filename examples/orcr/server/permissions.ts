import { statSync } from 'node:fs';
import { type Conversation, createGate, definePolicy, type Gate, type Rule, type Store } from 'countersign';
import { nodeWorkspace } from 'countersign/node';
import type { Config, Provider } from '../config.js';
import { OrcrError } from '../errors.js';
import type { Agent, RunRequest } from '../protocol.js';

/** What the server's parts share. */
export interface Setting {
  readonly home: string;
  readonly config: Config;
  readonly store: Store;
}

/** What an agent is, and what binds it. */
export interface Seat {
  readonly provider: Provider;
  readonly permissions: Agent['permissions'];
  readonly gate: Gate;
  readonly chat: Conversation;
}

function gateFor(root: string, { home, store }: Setting): Gate {
  const rules: Rule[] = [
    // Only the server proposes a launch: an agent can put nothing but shell commands to its gate.
    { verdict: 'allow', tool: 'launch', modes: ['plan', 'work', 'accept-edits', 'auto'] },
    { verdict: 'deny', write: home, reason: "An agent may not change orcr's own files." },
  ];
  return createGate({ policy: definePolicy({ root, rules }), workspace: nodeWorkspace(root), store });
}

/** Works out a new agent's limits, or throws. Nothing is stored or started. */
export function seatFor(id: string, request: RunRequest, parent: Seat | undefined, setting: Setting): Seat {
  const { providers, profiles } = setting.config;
  const { provider: name = 'scripted', profile, readOnly, cwd } = request;
  const provider = Object.hasOwn(providers, name) ? providers[name] : undefined;
  if (!provider) throw new OrcrError('integration_missing', `config.json has no provider ${name}.`);
  if (profile !== undefined && !Object.hasOwn(profiles, profile))
    throw new OrcrError('invalid_request', `config.json has no profile ${profile}.`);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new OrcrError('invalid_request', `${cwd} is not a folder.`);

  const inherited = parent?.permissions === 'restricted' ? parent : undefined;
  const restricted = Boolean(inherited || readOnly || profile !== undefined);
  if (restricted && !provider.gated)
    throw new OrcrError('not_gated', `${name} does not call through the gate, so no limit could bind it.`);

  const { mode = 'auto', rules = [] } = (profile !== undefined && profiles[profile]) || {};
  const options = { id, mode: readOnly ? 'plan' : mode, rules };
  // A child keeps its parent's gate, and so its root: another folder cannot widen a profile.
  const gate = inherited?.gate ?? gateFor(cwd, setting);
  const chat = inherited?.chat.child(options) ?? gate.conversation(options);
  return { provider, gate, chat, permissions: restricted ? 'restricted' : provider.gated ? 'gated' : 'bypass' };
}
