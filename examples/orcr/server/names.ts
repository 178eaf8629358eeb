import { OrcrError } from '../errors.js';
import type { Agent, RunRequest } from '../protocol.js';

/** A relative name starts beside the caller, so children are siblings unless they ask for a deeper path. */
function segmentsOf(text: string, caller: Agent | undefined): string[] {
  if (text.startsWith('/')) return text.slice(1).split('/');
  return [...(caller?.path.split('/').slice(0, -1) ?? []), ...text.split('/')];
}

/** The full path of a new agent. It names an agent, and never a file. */
export function newPath({ name, path }: RunRequest, caller: Agent | undefined): string {
  if ((name === undefined) === (path === undefined))
    throw new OrcrError('invalid_request', 'Give either a name or a path.');
  if (name?.includes('/')) throw new OrcrError('invalid_name', 'A name is one segment. Give a path instead.');
  const segments = segmentsOf(name ?? path ?? '', caller);
  const full = segments.join('/');
  if (full.length > 256) throw new OrcrError('path_too_long', 'A path may have 256 characters.');
  if (segments.length > 8) throw new OrcrError('path_too_deep', `${full} has more than 8 segments.`);
  if (!segments.every((segment) => /^[a-z0-9_]{1,64}$/.test(segment)))
    throw new OrcrError('invalid_segment', 'Each segment takes 1 to 64 of a-z, 0-9 and _.');
  if (/^(idle|unmanaged)(\/|$)/.test(full)) throw new OrcrError('reserved_name', `${segments[0]} is reserved.`);
  return full;
}

function matches([first, ...pattern]: string[], [segment, ...rest]: string[]): boolean {
  if (first === undefined || segment === undefined) return first === segment;
  if (first === '**') return matches(pattern, rest) || matches([first, ...pattern], rest);
  return (first === '*' || first === segment) && matches(pattern, rest);
}

/** The agent with a uuid, or the latest one at each path that matches. `*` is one segment and `**` one or more. */
export function select(all: readonly Agent[], target: string, caller: Agent | undefined): Agent[] {
  if (target.includes('-')) return all.filter(({ uuid }) => uuid === target);
  const pattern = segmentsOf(target, caller);
  const latest = new Map(all.map((agent) => [agent.path, agent]));
  return [...latest.values()].filter(({ path }) => matches(pattern, path.split('/')));
}
