import { expect, test } from 'vitest';
import { definePolicy } from '../index.js';

/** A policy at `/project`, as a function from a command and a mode to the decision. */
export function decider(config = {}) {
  const policy = definePolicy({ root: '/project', home: '/home/ada', ...config });
  return (command, mode = 'plan', more = {}) => policy.decide({ kind: 'shell', command, ...more }, { mode });
}

/** One test for each line of `commands`, in which `⏎` is a newline, `§` a dollar sign and `´` a backtick. */
export function expectVerdict(verdict, mode, commands, config = {}) {
  const decide = decider(config);
  const lines = commands.trim().split(/\n\s*/);
  test.each(lines)(`${mode}, ${verdict}: %s`, (line) => {
    const decision = decide(line.replaceAll('⏎', '\n').replaceAll('§', '$').replaceAll('´', '`'), mode);
    expect(decision.verdict, decision.reasons[0]?.message).toBe(verdict);
  });
}

/** A command's effects other than runs, each in a few words. */
export function effectsOf(command, config = {}) {
  return decider(config)(command).effects.flatMap((effect) => {
    if (effect.kind === 'net') return `${effect.method} ${effect.scheme}://${effect.host}:${effect.port}`;
    const verb = effect.namesOnly ? 'list' : effect.deletes ? 'delete' : effect.kind;
    return effect.kind === 'run' ? [] : `${verb} ${effect.path}${effect.tree ? '/**' : ''}`;
  });
}
