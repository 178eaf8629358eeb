/** A set of letters, with one bit for each. A shift counts only five bits of a letter's code, so case makes no difference. */
const bitsOf = (letters: string): number => [...letters].reduce((bits, one) => bits | (1 << one.charCodeAt(0)), 0);

const [UPPER_A, LOWER_A] = [65, 97];
const VOWELS = bitsOf('aeiouy');
/** For each letter from a to z, the letters that commonly follow it in the words of identifiers and comments. */
const FOLLOWERS = (
  'bcdgiklmnprstuvy aegilmnorsu aceghiklmnortuw adeilmorsuv abcdefghilmnpqrstvwx aefiloruy aehilnorsux abcdeilort abcdefglmnoprstvz ' +
  'e eis abcdehilostuvy abcdeilmopsu acdefgiklnostuv abcdfgiklmnoprstuvw abehiloprstu u acdegiklmnoprstuvy ' +
  'acehilopstuy acehilorstuy abcdegilmnprst abceio aehinors ehilpt mp e'
)
  .split(' ')
  .map(bitsOf);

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
  let seen = 0;
  let rarePairs = 0;
  for (let i = 0, common = -1; i < word.length; i++) {
    const code = word.charCodeAt(i);
    if ((common & (1 << code)) === 0) rarePairs++;
    seen |= 1 << code;
    common = FOLLOWERS[(code & 31) - 1] as number;
  }
  if ((seen & VOWELS) === 0) rarePairs++;
  // An abbreviation may be any letters.
  return word.length <= 4 && word.charCodeAt(1) < LOWER_A ? Math.min(rarePairs, 1) + 0.25 : rarePairs;
}

/** Whether a text reads as words, such as an identifier, a path or a phrase, and not as generated characters. */
export function readsAsWords(text: string): boolean {
  if (/^(?:(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|\d{1,3})[_-]){5}/.test(text)) return true;
  const plain = text.replace(TERMS, 'Term');
  if (/\d{5}|[a-z]\d{2,}[a-z]/.test(plain)) return false;
  let [words, numbers, letters, odd, areAllLong] = [0, 0, 0, 0, true];
  for (const word of wordsOf(plain)) {
    if (word.charCodeAt(0) < UPPER_A) {
      if (++numbers > 1) return false;
      continue;
    }
    words++;
    letters += word.length;
    odd += oddness(word);
    areAllLong &&= word.length > 2 || SHORT_WORD.test(word);
  }
  // Generated characters seldom fall into several parts that are all as long as words.
  return letters >= 2 && odd + numbers / 2 <= 0.5 + letters / (words > 1 && areAllLong ? 4 : 7);
}
