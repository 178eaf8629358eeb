// A redactor knows a secret by its whole shape, or by the words before it. These cuts keep both together.

// A line longer than this, such as minified JSON, is cut between its fields instead of being dropped.
const LONG_LINE = 2048;
const FIELD_END = /["}\]],|[.;] /g;
const KEY_BEGINS = /-----BEGIN [A-Z0-9 ]*PRIVATE KEY/g;
const KEY_ENDS = /-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----/g;

const endOf = (match: RegExpExecArray | undefined): number | undefined => match && match.index + match[0].length;

/** The start of a text that was cut at its end, without anything that could be the first part of a secret. */
export function safeHead(text: string): string {
  let end = text.lastIndexOf('\n') + 1;
  if (text.length - end > LONG_LINE) end = Math.max(end, endOf([...text.matchAll(FIELD_END)].at(-1)) ?? 0);
  const head = text.slice(0, end);
  const begins = [...head.matchAll(KEY_BEGINS)].at(-1)?.index;
  return begins !== undefined && head.slice(begins).search(KEY_ENDS) < 0 ? head.slice(0, begins) : head;
}

/** The end of a text that was cut at its start, without anything that could be the last part of a secret. */
export function safeTail(text: string): string {
  let start = text.indexOf('\n') + 1 || text.length;
  if (start > LONG_LINE) start = Math.min(start, endOf([...text.matchAll(FIELD_END)][0]) ?? start);
  const tail = text.slice(start);
  const ends = endOf([...tail.matchAll(KEY_ENDS)][0]);
  return ends !== undefined && tail.slice(0, ends).search(KEY_BEGINS) < 0 ? tail.slice(ends) : tail;
}
