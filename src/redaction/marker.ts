/** What a kind's name may look like. */
export const KIND = /^[a-z0-9][a-z0-9-]{0,63}$/;

/** Every marker, also in the percent-encoded form that it takes inside a URL. */
export const MARKERS = /(?:\[|%5[Bb])redacted(?::|%3[Aa])([a-z0-9][a-z0-9-]{0,63})(?:\]|%5[Dd])/g;

/** The text that stands in for a secret of this kind: `[redacted:<kind>]`. */
export function marker(kind: string): string {
  return `[redacted:${kind}]`;
}

/** Every `[redacted:<kind>]` in a text, in order and with repeats. One that is percent-encoded is given as written. */
export function findMarkers(text: string): string[] {
  return text.match(MARKERS) ?? [];
}
