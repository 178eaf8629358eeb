import { type Entries, mayGoOn, readEntries, upTo } from './entries.js';
import { NEXT_LINE, QUOTE, sticky } from './layout.js';
import { endOf, matchAt, type Rule } from './rule.js';

/** From one field of a manifest to the next, in YAML or JSON. */
const GAP = String.raw`${QUOTE}?(?: ?[,{}]){0,2}(?:${NEXT_LINE}(?:\},${NEXT_LINE})?| )?${QUOTE}?`;
const IS = `${QUOTE}?: ?${QUOTE}?`;
const DATA_FIRST = sticky(`${IS}v1${GAP}data${QUOTE}?:`);
const KIND_AFTER = sticky(String.raw`${GAP}(?:immutable${IS}\w{4,5}${GAP})?kind${IS}Secret\b`);
/** Base64, or what someone wrote without encoding it, which must not end the reading of the entries after it. */
const VALUE = String.raw`[A-Za-z\d+/](?:[^\s"'\x60\\\x1b,&}]+|[,&}](?!quot;|[\s"'\\\x1b,}]|$))*`;
const FLAT_ENTRY = sticky(
  String.raw`(?!${GAP}(?:kind|type|immutable|apiVersion|metadata|stringData)${IS})${GAP}([\w.-]{1,253})${IS}(${VALUE}|\[redacted:[\w-]{1,64}\]|(?=${QUOTE}))`,
);

/** Reads entries that have lost their indent or their line breaks, as in `echo $manifest`, up to a manifest's own field. */
function readFlat(text: string, from: number): Entries {
  const secrets: Entries['secrets'] = [];
  for (let end = from; ; ) {
    const [whole, key = '', value] = matchAt(FLAT_ENTRY, text, end) ?? [];
    if (!whole) return { secrets, end };
    end += whole.length;
    if (value && value[0] !== '[') secrets.push({ kind: 'secret-assignment', start: end - value.length, end, key });
  }
}

function readData(text: string, from: number): Entries {
  const entries = readEntries(text, from);
  if (entries.secrets.length > 0 || text.slice(from, entries.end).includes(':')) return entries;
  const flat = readFlat(text, from);
  return flat.end > entries.end ? flat : entries;
}

const VERSION = new RegExp(`apiVersion${IS}v1`, 'g');

function readFirstData(text: string, after: number): Entries {
  const data = endOf(DATA_FIRST, text, after);
  return data === -1 ? { secrets: [], end: after } : readData(upTo(VERSION, text, data), data);
}

/** kubectl sorts the fields, so the data comes before the kind. */
const dataFirst: Rule = {
  anchors: ['apiVersion'],
  byContext: true,
  waits: (text, _at, after) => mayGoOn(text, readFirstData(text, after)),
  match(text, _at, after) {
    const { secrets, end } = readFirstData(text, after);
    return endOf(KIND_AFTER, text, end) !== -1 ? secrets : undefined;
  },
};

const KIND = new RegExp(String.raw`kind${IS}Secret\b`, 'g');
const IS_SECRET = sticky(`(?<=${KIND.source})`);
const HEADING = `(?:(?<!meta)data|stringData)${QUOTE}?:`;
/** Where the next manifest starts. A kind that is followed by a name only refers to one, such as this one's owner. */
const NEXT_MANIFEST = String.raw`---|kind${IS}\w{1,64}\b(?!${GAP}name${IS})`;
/** How much text, other than entries, may stand between the kind and a heading. */
const MAX_BETWEEN = 2000;
const TO_HEADING = sticky(`(?:(?!${NEXT_MANIFEST}|${HEADING})[^]){0,${MAX_BETWEEN}}(${HEADING})?`);

/** Reads under every heading after a kind, since one may be only the end of a label or a comment. */
function readHeadings(whole: string, from: number): Entries {
  const text = upTo(KIND, whole, from);
  const secrets: Entries['secrets'] = [];
  let end = from;
  for (let between = 0; between < MAX_BETWEEN; ) {
    const [passed = '', heading] = matchAt(TO_HEADING, text, end) ?? [];
    if (!heading) return { secrets, end: end + passed.length };
    const entries = readData(text, end + passed.length);
    secrets.push(...entries.secrets);
    between += passed.length;
    end = entries.end;
  }
  return { secrets, end };
}

/** People, and the cluster's own API, write the kind first. */
const kindFirst: Rule = {
  // The anchors omit the start of `kind`, because that word is very common in source code.
  anchors: [': ', ': "', ": '", ': \\"', '": "', '":"', '\\": \\"', '\\":\\"'].map((sign) => `nd${sign}Secret`),
  byContext: true,
  skips: (text, after) => after < text.length && endOf(IS_SECRET, text, after) === -1,
  waits: (text, _at, after) => mayGoOn(text, readHeadings(text, after)),
  match: (text, _at, after) => readHeadings(text, after).secrets,
};

/** Every value in the `data` or `stringData` of a Kubernetes Secret, whatever its name. */
export const kubernetesRules: readonly Rule[] = [dataFirst, kindFirst];
