import type { FindTest } from '../../policy/effect.js';
import type { EntryType } from '../workspace/workspace.js';
import { type Maybe, matches } from './names.js';

/** A file as `find` sees it. `path` is as it would print it, and `undefined` where that is not known. */
export interface Candidate {
  readonly name: string;
  readonly path: string | undefined;
  readonly type: EntryType;
}

const LETTERS: Readonly<Record<EntryType, string | undefined>> = {
  file: 'f',
  folder: 'd',
  link: 'l',
  other: undefined,
};

/** Whether a file may reach an action of a `find` expression, and whether `find` certainly does not enter it. */
export function evaluateFind(test: FindTest, action: number, file: Candidate): { reached: boolean; pruned: boolean } {
  const outcome = { reached: false, pruned: false };
  const evaluate = (node: FindTest, certain: boolean): Maybe => {
    switch (node.is) {
      case 'and':
      case 'or': {
        const decisive = node.is === 'or';
        let sure = true;
        for (const inner of node.tests) {
          const answer = evaluate(inner, certain && sure);
          if (answer === decisive) return decisive;
          sure &&= answer !== undefined;
        }
        return sure ? !decisive : undefined;
      }
      case 'not': {
        const answer = evaluate(node.test, certain);
        return answer === undefined ? undefined : !answer;
      }
      case 'name':
      case 'path': {
        const text = file[node.is];
        if (text === undefined) return undefined;
        return node.caseless ? matches(node.pattern.toLowerCase(), text.toLowerCase()) : matches(node.pattern, text);
      }
      case 'type': {
        const letter = LETTERS[file.type];
        return letter === undefined ? undefined : node.letters.includes(letter);
      }
      case 'action':
        outcome.reached ||= node.action === action;
        return node.mayFail ? undefined : true;
      case 'prune':
        outcome.pruned ||= certain;
        return true;
      default:
        return node.is === 'true' ? true : undefined;
    }
  };
  evaluate(test, true);
  return outcome;
}
