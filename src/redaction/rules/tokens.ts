import { FORMATS } from './formats.js';
import { endOf, type Rule } from './rule.js';

export function tokenRules(): Rule[] {
  return FORMATS.map(([kind, prefixes, body]) => ({
    anchors: prefixes.split(' '),
    match(text, at, after) {
      const end = endOf(body, text, after);
      return end === -1 ? undefined : { kind, start: at, end };
    },
    waits: (text, at) => endOf(/\S*$/y, text, at) !== -1,
  }));
}
