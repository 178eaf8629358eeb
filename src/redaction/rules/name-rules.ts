// Source code and its comments are full of words such as `key` and `token`. One quick test passes over most of them,
// for all the rules that start from a secret's name.
import { assignmentRule } from './assignments.js';
import { htmlRule } from './html.js';
import { sticky } from './layout.js';
import { mayLeadToValue, mentionRule } from './mentions.js';
import { explainedRule } from './neighbours.js';
import { REST_OF_NAME } from './places.js';
import { endOf, type Rule } from './rule.js';
import { tableRule } from './tables.js';
import { listRule } from './tuples.js';

/** A call, a member or a very short name. */
const EXPRESSION = String.raw`[a-z]{3,20}\.?[A-Za-z]{0,40}\((?:\)|[a-z]{5})|this\.|\((?:\) =>|[a-z]{3,20}[,:)] )|[\w$]{1,3}(?:[,;)]\s| /\*)`;
/** A type that ends its declaration, such as `string | Buffer,` or `CryptoKey;`. */
const TYPE = String.raw`(?:string|boolean|number|(?:[A-Z][a-z]{2,12}){0,3}(?:Key|Token|Buffer|Like)(?:[A-Z][a-z]{2,12}){0,3})(?: \| \w{1,40}){0,8}[,;)][\s:]`;
/** What follows a name only in code: a member, a call, an operator, the end of a statement, a type or an expression. */
const IN_CODE = sticky(
  String.raw`\w{0,40}(?!\w)(?:\.[a-z]{3,30}[(\s]|\?[:.]|<\w|\( ?[^\\"'\x60& ]|\[[a-z]|"?;\s|\)[;,):]|\) [{=]|,\r?\n|, \w{1,40}\)|>[;,]\s|"\] = \d{1,5}\] |\x60(?:\*\*[^:= ]|\]\()| (?:\*/|[=!]==? \w|(?:&&?|[|+]=|[?+*/]) )|: ${TYPE}|(?::| =) (?:${EXPRESSION}))`,
);
/** The name goes on with another word, as `KeyPair` does, or a sentence goes on after it. */
const NO_NAME = sticky(
  String.raw`(?!${REST_OF_NAME}|(?:word)?_\w{2,16}(?![\w-]))\w[\w-]{0,40}[^\w-]|\w{40}|(?<=[ \x60][a-z]{0,20}(?:key|token|salt))s?\x60? (?!(?:is|to|or|for|of|and|when|on|in|value) )[a-z]{1,20}(?: [a-z\x60]|[.,]\s)`,
  'i',
);

function hasNothingToFind(text: string, after: number): boolean {
  return endOf(IN_CODE, text, after) !== -1 || (endOf(NO_NAME, text, after) !== -1 && !mayLeadToValue(text, after));
}

/** The rules that start from a secret's name. */
export function nameRules(): Rule[] {
  const rules = [assignmentRule, tableRule, listRule, htmlRule, explainedRule, mentionRule];
  return rules.map((rule) => ({ ...rule, skips: hasNothingToFind }));
}
