import type { Rule } from './rule.js';

/** The base64 of a value at each of its three alignments, less the characters that depend on its neighbours. */
function base64Forms(value: string): string[] {
  const binary = Array.from(new TextEncoder().encode(value), (byte) => String.fromCharCode(byte)).join('');
  const inner = [0, 1, 2].map((shift) =>
    btoa('\0'.repeat(shift) + binary).slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + binary.length) * 4) / 3)),
  );
  const forms = [btoa(binary), btoa(binary).replace(/=+$/, ''), ...inner];
  return [...forms, ...forms.map((form) => form.replaceAll('+', '-').replaceAll('/', '_'))];
}

/** A rule for each form in which a known value may appear: as it is, and base64-, URL- and JSON-encoded. */
export function exactRules(value: string): Rule[] {
  const json = JSON.stringify(value).slice(1, -1);
  const url = encodeURIComponent(value.toWellFormed());
  const forms = new Set([
    value,
    json,
    JSON.stringify(json).slice(1, -1),
    json.replaceAll('/', '\\/'),
    json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
    url,
    url.replace(/%../g, (code) => code.toLowerCase()),
    url.replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`),
    encodeURI(value.toWellFormed()),
    new URLSearchParams({ v: value }).toString().slice(2),
    ...base64Forms(value),
  ]);
  return Array.from(forms, (form) => ({
    anchors: [form],
    waits: () => false,
    match: (_text, start, end) => ({ kind: 'known-secret', start, end }),
  }));
}
