import { readEnvironment } from '../access.js';
import type { Call } from '../call.js';
import type { Value } from '../value.js';

const TOKEN =
  /[ \t\r]+|\\\n|#[^\n]*|"(?:[^"\\\n]|\\.)*"|[A-Za-z_]\w*|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\|\||&&|\+\+|--|[^"\\]/sy;
// Some versions of awk end the pattern at a slash between brackets. So one may stand only in the plainest, such as
// `[^/]`, where those versions are left with an open bracket and run nothing.
const PATTERN =
  /(?:[^\\/[\n]|\\.|\[\^?(?=[\w .:,-]*\/)[\w .:,/-]+\]|\[\^?\]?(?:\[:\w+:\]|[^\\\]/\n[]|\[(?![:.=])|\\[^\]\n])*\]|\[\\\]\])*\//y;
const TO_OWN_STREAM = />?\s*"\/dev\/(?:stderr|stdout|null)"\s*(?=[;}\n]|$)/y;
const EXPECTS_OPERAND = /^(?:print|printf|return|case|do|else|in|exit|delete)$/;
// After these, a slash starts a pattern in one awk and divides in another.
const AMBIGUOUS = /^(?:\+\+|--|length|getline|condition\))$/;
// Looked for in the raw text, so that no misread string or pattern can hide them.
const ESCAPES = /system[\s\\]*\(|\w\\\n\w|ARG[VC]|SYMTAB|extension[\s\\]*\(/;

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? text.slice(at, pattern.lastIndex) : undefined;
}

/** Whether a program only reads its input and prints. */
function onlyPrints(call: Call, text: string): boolean {
  // Nothing else can start a redirect, a pipe or an indirect call.
  if (!/[|@]|getline/.test(text) && !text.includes('>', Math.max(text.indexOf('print'), 0))) return true;
  const openers: string[] = [];
  let previous = '';
  let afterOperand = false;
  let printDepth: number | undefined;
  let readsLine = false;
  for (let at = 0; at < text.length; ) {
    let token = matchAt(TOKEN, text, at);
    if (token === undefined || token === '|' || token === '@') return false;
    at += token.length;
    if (/^[ \t\r\\#]/.test(token)) continue;
    if (token === '/' && AMBIGUOUS.test(previous)) return false;
    if (token === '/' && afterOperand && text[at] === '=' && !/^[\w\]]/.test(previous)) return false;
    const skipped =
      token === '/' && !afterOperand
        ? matchAt(PATTERN, text, at)
        : token === '>' && printDepth !== undefined && openers.length <= printDepth
          ? matchAt(TO_OWN_STREAM, text, at)
          : '';
    if (skipped === undefined || (token === '<' && readsLine)) return false;
    if (skipped) {
      at += skipped.length;
      call.reading.reopensStreams ||= token === '>';
      token = '""';
    }
    if (token === 'print' || token === 'printf') printDepth = openers.length;
    else if (token === 'getline') readsLine = true;
    else if (token === '(') openers.push(previous);
    else if (token === ')' && /^(?:if|while|for|switch)$/.test(openers.pop() ?? '')) token = 'condition)';
    else if (
      token === ';' ||
      token === '}' ||
      (token === '\n' && afterOperand && openers.length <= (printDepth ?? 0))
    ) {
      printDepth = undefined;
      readsLine = false;
    }
    afterOperand = /^[\w")\]]|^\.\d|^\+\+|^--/.test(token) && !EXPECTS_OPERAND.test(token);
    previous = token;
  }
  return true;
}

/** Understands an awk program that only prints. One that redirects, runs commands or picks its own files is not. */
export function readAwk(call: Call, program: Value): void {
  if (typeof program !== 'string') return void call.doubt('the awk program cannot be told');
  if (ESCAPES.test(program) || !onlyPrints(call, program)) call.doubt('the awk program may do more than print');
  if (program.includes('ENVIRON')) readEnvironment(call.reading, call.index);
}
