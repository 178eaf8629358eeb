import { isAlreadyRedacted, isGenerated, isScrambled, SAMPLE } from './judge.js';
import { CHOSEN, classOf, isSecretValue, STATE } from './names.js';
import { readsAsWords } from './words.js';

/** Whether a text could head a column. An empty one can, as above the index of a data frame. */
export function isColumnName(text: string): boolean {
  return /^(?:[\p{L}_#%(][\p{L}\w .#%/()?:-]{0,60})?$/u.test(text) && !/\d{3}|\d[A-Za-z]+\d/.test(text);
}

/** What tables show instead of a secret: a time, a count, a state, a package with its version, or a missing value. */
const ABOUT_A_SECRET =
  /^(?:\d{4}-\d\d-\d\d|\d\d?[/.:]\d\d?[/.:]\d|[\d,]+(?:\.\d+)?[%a-z]{1,3}$|\d+[dhm]\d+[hms]$|[\w./-]+(?:[=<>~]=|:)v?\d[\w-]*\.\d[\w.-]*$|\\N$|not_|(?:active|strong|medium|present|absent|never|always|varchar|success|failure)\b)/i;

/** Words joined as in code, some of which may be too short or too odd to read as words. */
const IDENTIFIER = /^[a-z]{0,12}(?:[A-Z][a-z]{2,12}){1,8}$|^[A-Za-z]+\d?(?:[_-](?:[a-z]+\d?|[A-Z]+\d?|\d{1,3})){2,}$/;

/**
 * A weak password, such as `Sunflower88`. The numbers 16, 32 and 64 are excluded, since they are usually the size of a
 * type or a hash.
 */
const WORD_AND_NUMBER = /^[A-Za-z]{5,}[_.-]?(?!16|32|64)\d\d$/;

/** Whether a value was generated or made up as a password, and so is no word, name or number. */
export function looksSecret(value: string): boolean {
  if (/\s/.test(value) || IDENTIFIER.test(value)) return false;
  return CHOSEN.test(value) || WORD_AND_NUMBER.test(value) || isScrambled(value) || isGenerated(value);
}

/**
 * Whether a cell is a secret, given its column's name.
 * @param isSure - Whether it is surely a cell of that column. Only then does a plain word count as a password.
 */
export function isSecretCell(column: string, whole: string, isSure = true): boolean {
  const nameClass = classOf(column);
  const value = whole.slice(0, SAMPLE);
  if (!nameClass || isAlreadyRedacted(value) || ABOUT_A_SECRET.test(value) || STATE.test(value.toLowerCase()))
    return false;
  if (isSure && /pass(?:word|wd|phrase|code)$|pwd?$/i.test(column))
    return isSecretValue(column, nameClass, value, /^[A-Z][a-z]{0,5}$|^[A-Z_]+$|\s/.test(value) ? 'quoted' : 'setting');
  // A column called `secret` or `token` often holds the names of secrets, or the words of a text.
  const isIssued = isSure && /^(?=.*\d)\S{8,}$/.test(value) && !IDENTIFIER.test(value) && !readsAsWords(value);
  return (looksSecret(value) || isIssued) && isSecretValue(column, nameClass, value, 'quoted');
}
