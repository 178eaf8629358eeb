import { endOf } from '../rules/rule.js';

/**
 * Makes a test for whether a sticky pattern matches at the start of a line. A pattern with `^` would be tried at every
 * character.
 * @param first - The characters that the first two of a match can be. They rule out most lines quickly.
 * @param mayIndent - Whether a match can have up to two blanks before them.
 */
export function lineTest(pattern: RegExp, first: RegExp, mayIndent = false): (text: string, at: number) => boolean {
  const mayStart = Array.from({ length: 128 }, (_, code) => first.test(String.fromCharCode(code)));
  return (text, at) => {
    const blanks = !mayIndent || text[at] !== ' ' ? 0 : text[at + 1] !== ' ' ? 1 : 2;
    const mayMatch = mayStart[text.charCodeAt(at + blanks)] && mayStart[text.charCodeAt(at + blanks + 1)];
    return mayMatch === true && endOf(pattern, text, at) !== -1;
  };
}
