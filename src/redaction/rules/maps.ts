// Maps such as `secrets` and `api_keys`, whose own keys only say what each secret is for.
import { isSecretCell } from './cells.js';
import { type Entries, mayGoOn, readEntries, upTo } from './entries.js';
import { isExpression, SAMPLE } from './judge.js';
import { QUOTE, sticky } from './layout.js';
import { classOf } from './names.js';
import { HARMLESS_LABEL } from './neighbours.js';
import { nameAt } from './places.js';
import { endOf, type Rule } from './rule.js';

const PLURALS = ['secrets', 'passwords', 'keys', 'tokens'];
const PLURAL = new RegExp(`(?:${PLURALS.join('|')})$`, 'i');
const SIGN = sticky(`${QUOTE}?:| ?=`);
const UNFINISHED_SIGN = sticky(String.raw`(?: |${QUOTE}|\\{0,7}|&\w{0,4})$`);
const NEXT_MAP = new RegExp(`(?:${PLURALS.join('|')})(?:${SIGN.source})`, 'gi');

/** Whether a name is that of several secrets. Plain `keys` and `tokens` are more often something else. */
export function isMapName(name: string | undefined): name is string {
  const nameClass = name !== undefined && classOf(name);
  return (nameClass === 'password' || nameClass === 'credential') && PLURAL.test(name as string);
}

/** Whether a value in such a map is one of its secrets. */
export const isSecretInMap = (map: string, key: string, value: string): boolean =>
  !HARMLESS_LABEL.test(key) && isSecretCell(map, value, false);

function readMap(text: string, at: number, after: number): (Entries & { readonly name: string }) | undefined {
  const from = endOf(SIGN, text, after);
  const name = from === -1 ? undefined : nameAt(text, at, after)?.name;
  return isMapName(name) ? { name, ...readEntries(upTo(NEXT_MAP, text, from), from) } : undefined;
}

/** The secrets in such a map, in YAML, JSON or code. */
export const mapRule: Rule = {
  anchors: PLURALS,
  ignoreCase: true,
  byContext: true,
  waits(text, at, after) {
    const map = readMap(text, at, after);
    return map ? mayGoOn(text, map) : endOf(UNFINISHED_SIGN, text, after) !== -1;
  },
  match(text, at, after) {
    const map = readMap(text, at, after);
    return map?.secrets.filter(({ key, start, end }) => {
      const value = text.slice(start, Math.min(end, start + SAMPLE));
      return isSecretInMap(map.name, key, value) && !isExpression(value);
    });
  },
};
