import { AnchorIndex } from './anchors.js';
import { credentialRules } from './rules/credentials.js';
import { kubernetesRules } from './rules/kubernetes.js';
import { mapRule } from './rules/maps.js';
import { nameRules } from './rules/name-rules.js';
import { neighbourRules, startOfUnexplained } from './rules/neighbours.js';
import { phraseRules } from './rules/phrases.js';
import { privateKeyRules, startOfKeyLines } from './rules/private-key.js';
import { matchAt } from './rules/rule.js';
import { tokenRules } from './rules/tokens.js';
import { sqlRule } from './rules/tuples.js';
import type { RuleSet } from './scanner.js';

/** The partial word before a position, which may be the start of a token or the dashes of a key's header. */
const WORD_BEFORE = /(?<=(-{4,5} |[\w~.!@#$%^&*+=/-]{0,80}))/y;

let builtIn: RuleSet | undefined;

/** The built-in kinds. They are indexed on first use, and shared by every redactor. */
export function builtInRules(): RuleSet {
  builtIn ??= {
    index: new AnchorIndex([
      ...tokenRules(),
      ...privateKeyRules,
      ...credentialRules,
      ...phraseRules(),
      ...kubernetesRules,
      mapRule,
      ...nameRules(),
      sqlRule,
      ...neighbourRules,
    ]),
    patterns: [],
    earliestStart(text, at) {
      const word = at - (matchAt(WORD_BEFORE, text, at)?.[1]?.length ?? 0);
      return Math.min(word, startOfKeyLines(text, at), startOfUnexplained(text, at));
    },
    isInMarker: () => false,
  };
  return builtIn;
}
