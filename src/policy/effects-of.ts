import type { Action, Change, ExecAction, ShellAction, ToolAction, WriteAction } from '../core/action.js';
import { messageOf } from '../core/errors.js';
import { type Refusal, refuse } from '../core/result.js';
import { invalidAction, parseDeclaredEffects } from './action-schema.js';
import type { Effect, PathEffect } from './effect.js';
import { netEffect } from './net.js';
import { isAbsolute, type Paths } from './paths.js';
import type { DeclaredEffect, Tool } from './tool.js';

/** What turning actions into effects depends on. */
export interface Vocabulary {
  readonly paths: Paths;
  readonly tools: ReadonlyMap<string, Tool>;
  readonly readCommand: (action: ShellAction | ExecAction) => Effect[];
}

function changeEffects(change: Change, paths: Paths): PathEffect[] {
  const path = paths.resolve(change.path);
  if ('delete' in change) return [{ kind: 'write', path, deletes: true }];
  if (!('moveTo' in change)) return [{ kind: 'write', path }];
  // A move is a read too, or it would carry a file out from under the rule that withholds it.
  return [
    { kind: 'write', path, deletes: true },
    { kind: 'read', path },
    { kind: 'write', path: paths.resolve(change.moveTo) },
  ];
}

/** The effects of one declaration, for a list in which the tool stands first and these start at `offset`. */
function declaredEffects(declared: DeclaredEffect, offset: number, { paths, readCommand }: Vocabulary): Effect[] {
  if (declared.kind === 'net') return [{ ...netEffect(declared.url, declared.method), of: 0 }];
  if (declared.kind === 'shell' || declared.kind === 'exec') {
    return readCommand(declared).map((effect) =>
      effect.of !== undefined
        ? { ...effect, of: effect.of + offset }
        : effect.kind === 'run'
          ? { ...effect, of: 0 }
          : effect,
    );
  }
  const { path, recursive, ...rest } = declared;
  // The tool opens the path as spelled, and after a link `..` leads somewhere else than it seems to.
  const start = isAbsolute(path) ? '' : path.startsWith('~/') ? `${paths.home}/` : `${paths.root}/`;
  const spelled = !paths.windows && path.split('/').includes('..') ? start + path.replace(/^~\//, '') : undefined;
  return [{ ...rest, path: paths.resolve(path), ...(spelled && { spelled }), ...(recursive && { tree: {} }), of: 0 }];
}

function toolEffects({ name, input }: ToolAction<unknown>, vocabulary: Vocabulary): Effect[] | Refusal {
  const declare = vocabulary.tools.get(name)?.effects;
  const effects: Effect[] = [{ kind: 'tool', name, input, declared: declare !== undefined }];
  if (declare === undefined) return effects;
  try {
    for (const declared of parseDeclaredEffects(typeof declare === 'function' ? declare(input) : declare)) {
      for (const effect of declaredEffects(declared, effects.length, vocabulary)) effects.push(effect);
    }
    return effects;
  } catch (error) {
    return refuse(
      'denied',
      `The tool ${name} could not say what this call does (${messageOf(error)}), so it is denied.`,
    );
  }
}

/** What an action that `parseAction` gave does, by its spelling alone. */
export function effectsOf(action: Action | WriteAction, vocabulary: Vocabulary): Effect[] | Refusal {
  switch (action.kind) {
    case 'read':
    case 'write':
      return [{ kind: action.kind, path: vocabulary.paths.resolve(action.path) }];
    case 'edit':
      return action.changes.flatMap((change) => changeEffects(change, vocabulary.paths));
    case 'shell':
    case 'exec':
      return vocabulary.readCommand(action);
    case 'tool':
      return toolEffects(action, vocabulary);
    case 'fetch': {
      const effect = netEffect(action.url, action.method, Boolean(action.body));
      if (effect.scheme !== 'https' && effect.scheme !== 'http')
        return invalidAction('url: must be a whole http or https address');
      // These headers make a server treat the request as one of another method, or for another host.
      const names = action.headers ? Object.keys(action.headers).map((name) => name.toLowerCase()) : undefined;
      if (names?.some((name) => /^x-(?:http-)?method(?:-override)?$/.test(name)))
        return [{ ...effect, method: null, changes: true }];
      return names?.includes('host') ? [effect, { ...effect, host: null }] : [effect];
    }
  }
}
