/** For each letter from a to z, the letters that commonly follow it in the words of identifiers and comments. */
const FOLLOWERS = (
  'bcdgiklmnprstuvy aegilmnorsu aceghiklmnortuw adeilmorsuv abcdefghilmnpqrstvwx aefiloruy aehilnorsux abcdeilort abcdefglmnoprstvz ' +
  'e eis abcdehilostuvy abcdeilmopsu acdefgiklnostuv abcdfgiklmnoprstuvw abehiloprstu u acdegiklmnoprstuvy ' +
  'acehilopstuy acehilorstuy abcdegilmnprst abceio aehinors ehilpt mp e'
).split(' ');

/** Terms that are words to a programmer, although they do not look it. */
const TERMS =
  /base(?:32|64)|sha-?(?:1|256|384|512)|utf-?(?:8|16)|oauth2?|x509|ed25519|pkcs\d{1,2}|(?<![a-z])v\d(?![a-z\d])|json|http|jw[tk]|csrf|xsrf|pwd/gi;
const SHORT_WORD = /^(?:a[nst]|b[ey]|d[bo]|i[dfnps]|js|m[sy]|no|o[fknrs]|t[os]|u[ip])$/i;

/** Splits `apiKey`, `API_KEY` and `api-key` alike. */
export function wordsOf(text: string): string[] {
  return text.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
}

/** How much a run of letters is unlike a word. */
function oddness(word: string): number {
  if (word.length < 3) return SHORT_WORD.test(word) ? 0.25 : 1;
  const lower = word.toLowerCase();
  let rarePairs = /[aeiouy]/.test(lower) ? 0 : 1;
  for (let i = 1; i < lower.length; i++) {
    if (!FOLLOWERS[lower.charCodeAt(i - 1) - 97]?.includes(lower[i] as string)) rarePairs++;
  }
  // An abbreviation may be any letters.
  return word.length <= 4 && word[1] !== lower[1] ? Math.min(rarePairs, 1) + 0.25 : rarePairs;
}

/** Whether a text reads as words, such as an identifier, a path or a phrase, and not as generated characters. */
export function readsAsWords(text: string): boolean {
  if (/^(?:(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|\d{1,3})[_-]){5}/.test(text)) return true;
  const plain = text.replace(TERMS, 'Term');
  if (/\d{5}|[a-z]\d{2,}[a-z]/.test(plain)) return false;
  const all = wordsOf(plain);
  const words = all.filter((word) => word >= 'A');
  const numbers = all.length - words.length;
  const letters = words.reduce((sum, word) => sum + word.length, 0);
  const odd = words.reduce((sum, word) => sum + oddness(word), numbers / 2);
  // Generated characters seldom fall into several parts that are all as long as words.
  const isCompound = words.length > 1 && words.every((word) => word.length > 2 || SHORT_WORD.test(word));
  return letters >= 2 && numbers <= 1 && odd <= 0.5 + letters / (isCompound ? 4 : 7);
}
