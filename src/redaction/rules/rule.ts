/**
 * Where a secret was. It never holds the secret itself.
 *
 * | Kind | What is hidden |
 * |---|---|
 * | `github-token`, `openai-key` and so on | A provider's token, by its shape. |
 * | `countersign-run-token`, `countersign-device-key`, `countersign-inbox-token` | What Countersign issues |
 * | `private-key` | A PEM, OpenSSH, PGP or PuTTY key: whole, cut off, quoted line by line, JSON-escaped or base64-encoded. The private members of a JSON Web Key |
 * | `jwt` | A JSON Web Token |
 * | `url-credentials`, `url-parameter` | A URL's password, and secret query values |
 * | `authorization-header`, `cookie` | The header's value; also a generated value after `Bearer` or `Basic` |
 * | `secret-flag` | The value of `--password` and the like, and of short flags such as `curl -u` and `mysql -p` |
 * | `secret-assignment` | The value after a secret's name in env, JSON, YAML, TOML, INI, XML, HTML and source code, in a map such as `api_keys`, and every value in the `data` or `stringData` of a Kubernetes Secret |
 * | `secret-column` | A cell under a secret's name, or after one in its row: CSV, TSV, Markdown, HTML, the output of database clients, columns aligned by spaces, SQL's `INSERT` and `COPY`, and lists of rows. A table may have any length |
 * | `secret-beside-id` | A generated value within three lines after a credential's id, such as an AWS access key or a `client_id` |
 * | `secret-field` | In structured data, the whole string under a secret's name, in such a column, or beside such an id |
 * | `known-secret` | A value that a gate has learned, or one of `values` or `env`, also encoded |
 */
export interface Finding {
  /** The kind that its marker names, such as `github-token`. */
  readonly kind: string;
  /** The index of its first character in the original text. */
  readonly start: number;
  /** The index after its last character in the original text. */
  readonly end: number;
}

/** A text without its secrets. */
export interface RedactedText {
  /** The text with a marker for each secret. It has the same lines and line endings as the original. */
  readonly text: string;
  /** What was removed, in order. */
  readonly findings: readonly Finding[];
}

/** How far past its anchor a rule can see. This bounds a stream's memory, and the length of one secret. */
export const REACH = 65_536;

/** How far before its anchor a rule may look for context. */
export const CONTEXT = 2048;

/** One row of a table, as it was read. */
export interface Row {
  readonly secrets: readonly Finding[];
  /** Where the next row starts. */
  readonly end: number;
  /** Whether it is clearly a row of this table, and so cannot be the header of another. */
  readonly fits: boolean;
}

/** The rows under a header. They are read one at a time, so a table may have any length. */
export interface Table {
  /** Where the first row starts. */
  readonly start: number;
  /** Returns `undefined` where the table has ended, and `wait` where the text can grow and the row is not complete. */
  readRow(text: string, at: number, canGrow: boolean): Row | 'wait' | undefined;
}

/** One way to recognise a secret. It is tried only where one of its anchors occurs. */
export interface Rule {
  /** Literal texts of at least three characters. */
  readonly anchors: readonly string[];
  /** Whether the anchors, given in lower case, match in any case. */
  readonly ignoreCase?: boolean;
  /**
   * Set if the rule recognises a secret only by its context. A rule that recognises its shape takes priority in naming
   * the kind.
   */
  readonly byContext?: boolean;
  /** A quick test that there is nothing to find at an anchor. More text must not turn `true` into `false`. */
  skips?(text: string, after: number): boolean;
  /** The secret, or the secrets in order, that belong to the anchor from `at` to `after`. */
  match(text: string, at: number, after: number): Finding | readonly Finding[] | undefined;
  /** The table whose header holds the anchor, if a column has a secret's name. */
  table?(text: string, at: number, after: number): Table | undefined;
  /** Whether more text could change the answer. A stream always waits if a match ends where the text ends. */
  waits(text: string, at: number, after: number): boolean;
}

/** Runs a sticky pattern at one place, or a global one from there on. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Where a sticky pattern's match at one place ends, or -1. */
export function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : -1;
}
