import { lineStarts } from '../../core/lines.js';
import { endOf, matchAt } from '../rules/rule.js';
import { secretsInText } from './files.js';
import { KnownValues } from './known-values.js';
import { lineTest } from './lines.js';
import type { Span } from './text-set.js';

/** What may precede a line of a diff: the lines that `--graph` draws, and colour codes. */
const MARGIN = String.raw`(?:[|/] ?|\x1b\[[\d;]*m| {2}){0,40}`;
const FILE_HEADER = /diff --(?:git|cc|combined) ([^\r\n\x1b]{1,2048})/g;
const HUNK_START = new RegExp(String.raw`(?:.*\r?\n(?!.*diff --)){1,8}?(?=${MARGIN}@@)`, 'y');
/** The next file or commit. Only in a diff by words does a line of the file, such as `A=1`, start with a letter. */
const END_OF_HUNKS = new RegExp(String.raw`\n(?:(?![^\s=]+ ?=)\w|${MARGIN}(?:\* |diff --|commit ))`, 'g');
/** What git adds around a file's own text. After a hunk's header, it also repeats an earlier line of the file. */
const DECORATION = /\x1b\[[\d;]*m|\[-|-\]|\{\+|\+\}|\ufeff/g;
const LINE_LEAD = /^[|/ ]*(?:@@+[^@\n]*@@+ ?|\\ No newline.*|[-+]{1,2}(?!---\w))?/gm;
/** A line that `git grep` found in a commit: the commit, the path and perhaps a line number. */
const GREP_LINE = /(?:HEAD[~^\d]*|[\da-f]{7,64}|main|master|origin\/[\w./-]+):([^\n:]{1,1024}):(?:\d+:)?(.+)/y;
const isGrepLine = /* @__PURE__ */ lineTest(GREP_LINE, /[\da-fHEmor]/);

const SHORTEST = 'HEAD:.env:A=secret'.length;

/** The paths that a header may name. They can hold blanks and need not have a prefix, so each reading is given. */
function pathsIn(header: string): string[] {
  const names = header.replaceAll('"', '');
  return [...names.split(/(?:^| )[a-z]\//), names.slice(names.length / 2 + 1), names].filter(Boolean);
}

/**
 * Finds the secrets in what git prints from old versions of secret files. Such a value may no longer be in any file, so
 * it was never learned. It is hidden only within those lines and is not kept, since anyone can write text of this shape.
 */
export function findInHistory(
  text: string,
  isSecretFile: (path: string) => boolean,
  lines: Uint32Array = lineStarts(text),
): Span[] {
  const spans: Span[] = [];
  if (text.length < SHORTEST) return spans;
  let searched = 0;
  const search = (path: string, start: number, end: number, content: string): void => {
    for (const span of new KnownValues(secretsInText(path, content)).findIn(text.slice(start, end)))
      spans.push({ start: start + span.start, end: start + span.end });
  };
  for (const { 1: names = '', index } of text.includes('@@') ? text.matchAll(FILE_HEADER) : []) {
    const path = index < searched ? undefined : pathsIn(names).find(isSecretFile);
    const start = path === undefined ? -1 : endOf(HUNK_START, text, index);
    if (path === undefined || start === -1) continue;
    searched = matchAt(END_OF_HUNKS, text, start)?.index ?? text.length;
    search(path, start, searched, text.slice(start, searched).replace(DECORATION, '').replace(LINE_LEAD, ''));
  }
  for (const at of lines) {
    if (!isGrepLine(text, at)) continue;
    const [line = '', path = '', content = ''] = matchAt(GREP_LINE, text, at) ?? [];
    if (isSecretFile(path)) search(path, at + line.length - content.length, at + line.length, content);
  }
  return spans;
}
