import { NEXT_LINE, QUOTE, sticky } from './layout.js';
import { endOf, type Finding, matchAt, type Rule } from './rule.js';

/** From one field of a manifest to the next, in YAML or JSON. */
const GAP = String.raw`${QUOTE}?(?: ?[,{}]){0,2}(?:${NEXT_LINE}(?:\},${NEXT_LINE})?| )?${QUOTE}?`;
const IS = `${QUOTE}?: ?${QUOTE}?`;

/** kubectl sorts the fields, so the data comes before the kind. People write the kind first. */
const DATA_FIRST = sticky(`${IS}v1${GAP}data${QUOTE}?:`);
const KIND_AFTER = sticky(String.raw`${GAP}(?:immutable${IS}\w{4,5}${GAP})?kind${IS}Secret\b`);
/** Base64, or what someone wrote without encoding it, which must not end the reading of the entries after it. */
const VALUE = String.raw`[A-Za-z\d+/](?:[^\s"'\x60\\\x1b,&}]+|[,&}](?!quot;|[\s"'\\\x1b,}]|$))*`;
const ENTRY = sticky(
  String.raw`(?!${GAP}(?:kind|type|immutable|apiVersion|metadata|stringData)${IS})${GAP}[\w.-]{1,253}${IS}(${VALUE}|\[redacted:[\w-]{1,64}\]|(?=${QUOTE}))`,
);
/** Matches when so few lines follow that the next field may still arrive in a stream. */
const UNFINISHED = /(?:[^\n]{0,512}\n){0,3}[^\n]{0,512}$/y;

/** Reads the entries of `data`, and returns their values and where they end. */
function readEntries(text: string, from: number): { secrets: Finding[]; end: number } {
  const secrets: Finding[] = [];
  for (let end = from; ; ) {
    const [whole, value] = matchAt(ENTRY, text, end) ?? [];
    if (!whole) return { secrets, end };
    end += whole.length;
    if (value && !value.startsWith('[')) secrets.push({ kind: 'secret-assignment', start: end - value.length, end });
  }
}

const dataFirst: Rule = {
  anchors: ['apiVersion'],
  byContext: true,
  waits(text, _at, after) {
    const data = endOf(DATA_FIRST, text, after);
    return endOf(UNFINISHED, text, data === -1 ? after : readEntries(text, data).end) !== -1;
  },
  match(text, _at, after) {
    const data = endOf(DATA_FIRST, text, after);
    const entries = data === -1 ? undefined : readEntries(text, data);
    return entries && endOf(KIND_AFTER, text, entries.end) !== -1 ? entries.secrets : undefined;
  },
};

const IS_SECRET = /(?<=kind: Secret)\b/y;
/** How far after the kind, or after another heading within that distance, a heading may stand. */
const MAX_DISTANCE = 2000;

function kindFirst(heading: string): Rule {
  const toHeading = sticky(`(?:(?!kind: |---|${heading})[^]){0,${MAX_DISTANCE}}(${heading})?`);
  /** Reads under every heading, since the first may be only the end of a label or a comment. */
  function read(text: string, after: number): ReturnType<typeof readEntries> {
    const secrets: Finding[] = [];
    let end = after;
    while (end <= after + MAX_DISTANCE && endOf(IS_SECRET, text, after) !== -1) {
      const [passed = '', found] = matchAt(toHeading, text, end) ?? [];
      if (!found) return { secrets, end: end + passed.length };
      const entries = readEntries(text, end + passed.length);
      secrets.push(...entries.secrets);
      end = entries.end;
    }
    return { secrets, end };
  }
  return {
    // The anchor omits the start of `kind`, because that word is very common in source code.
    anchors: ['nd: Secret'],
    byContext: true,
    waits: (text, _at, after) => endOf(UNFINISHED, text, read(text, after).end) !== -1,
    match: (text, _at, after) => read(text, after).secrets,
  };
}

/** Every value in the `data` or `stringData` of a Kubernetes Secret, whatever its name. */
export const kubernetesRules: readonly Rule[] = [dataFirst, kindFirst('(?<!meta)data:'), kindFirst('stringData:')];
