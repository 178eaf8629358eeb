import { endOf, matchAt, type Rule } from './rule.js';

const LABEL = /[A-Z\d ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}/y;
/** What comes between two lines of a key: line ends, also escaped, and the quotes, signs and line numbers of a listing. */
const GAP =
  /(?:\r?\n(?:[\w./-]{1,80}[:-])?[ \t]{0,8}\d{1,7}[\t:|→-]|\\+[nrt]|&#1[03];|<br ?\/?>|[\s"'`,+#>*\\]|-(?!-)){0,200}/y;
const FIELD = /(?:Proc-Type|DEK-Info|Version|Comment|Charset): [^\r\n\\]{0,200}/y;
const BASE64 = /(?:[A-Za-z\d+/=]|\\+\/)+/y;
const FOOTER = /-{4,5} ?END [A-Z\d ]{0,40}-{4,5}/y;
const MAY_GO_ON = /[^\n]{0,100}$/y;
const LINE_END = /[\r\n"'`\\]|$/y;
/** Full lines of key data, and at most one shorter one, that end here. */
const LINES_BEFORE =
  /(?<=(?:^|\n)((?:(?=[a-z\d+/]{0,40}[A-Z])[A-Za-z\d+/]{64,76}\r?\n){1,200}(?:[A-Za-z\d+/=]{1,76}\r?\n?)?))/y;

/** Reads a key's body. `end` is -1 where there is none, and `read` is where reading stopped. */
function readBody(text: string, from: number): { end: number; read: number } {
  let end = -1;
  for (let at = from; ; ) {
    const next = endOf(GAP, text, at);
    const footer = endOf(FOOTER, text, next);
    if (footer !== -1) return { end: end === -1 ? -1 : footer, read: footer };
    const field = end === -1 && next < from + 1000 ? endOf(FIELD, text, next) : -1;
    at = field === -1 ? endOf(BASE64, text, next) : field;
    if (field !== -1) continue;
    // A short run is the key's last line or the place where it was cut, unless it begins a sentence.
    const isLast = () => endOf(LINE_END, text, at) !== -1 || endOf(FOOTER, text, endOf(GAP, text, at)) !== -1;
    if (at === -1 || (at - next < 16 && (end === -1 || !isLast()))) return { end, read: next };
    end = at;
    if (at - next < 16 && endOf(/\s{0,4}(?:\\+[nr]){0,2}=/y, text, at) === -1) {
      const gap = endOf(GAP, text, at);
      const last = endOf(FOOTER, text, gap);
      return { end: Math.max(end, last), read: Math.max(gap, last) };
    }
  }
}

/** Where the lines of key data that end at `at` begin; `at` itself if there are none. */
export function startOfKeyLines(text: string, at: number): number {
  return at - (matchAt(LINES_BEFORE, text, at)?.[1]?.length ?? 0);
}

function dashesBefore(text: string, at: number): number {
  return matchAt(/(?<=(-{4,5} ?))/y, text, at)?.[1]?.length ?? 0;
}

/** A PEM, OpenSSH or PGP private key: whole, without its end, or without its beginning. A lone header is left alone. */
export const privateKeyRules: readonly Rule[] = [
  {
    anchors: ['BEGIN '],
    waits(text, at, after) {
      if (dashesBefore(text, at) === 0) return false;
      const body = endOf(LABEL, text, after);
      return endOf(MAY_GO_ON, text, body === -1 ? after : readBody(text, body).read) !== -1;
    },
    match(text, at, after) {
      const body = dashesBefore(text, at) === 0 ? -1 : endOf(LABEL, text, after);
      const end = body === -1 ? -1 : readBody(text, body).end;
      return end === -1 ? undefined : { kind: 'private-key', start: at - dashesBefore(text, at), end };
    },
  },
  {
    anchors: ['END '],
    waits: (text, at, after) => dashesBefore(text, at) > 0 && endOf(MAY_GO_ON, text, after) !== -1,
    match(text, at, after) {
      const dashes = at - dashesBefore(text, at);
      const end = dashes === at ? -1 : endOf(LABEL, text, after);
      const start = end === -1 ? dashes : startOfKeyLines(text, dashes);
      return start === dashes ? undefined : { kind: 'private-key', start, end };
    },
  },
];
