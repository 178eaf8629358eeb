import { sha256 } from '../../core/digest.js';
import { CountersignError } from '../../core/errors.js';
import { type Result, refuse } from '../../core/result.js';
import { redact } from '../redactor.js';
import type { UntrustedCode } from './parse.js';
import type { Untrusted } from './untrusted.js';

/** Words without case, emphasis or punctuation. `C++` and `C#` keep their signs. */
function plain(text: string): string {
  return (
    text
      .normalize('NFKC')
      .toLowerCase()
      .match(/(?:(?<!\S)-(?=\d))?[\p{L}\p{N}][\p{L}\p{N}\p{M}]*[+#]*/gu) ?? []
  ).join(' ');
}

const LEAD_IN =
  /^(?:(?:the |my |final ){0,2}(?:answer|category|classification|label|verdict|result|choice|decision|type|winner)(?: is)?|(?:this|it) (?:is|s)(?: an?)?) /;

/**
 * Picks the choice that an answer names, as in `**Bug**.`, `Answer: bug` or `Bug. It crashes on start.`
 * Choices are a list, or an object's own keys. There is no fallback: `not a bug` and `bug or feature` are refusals.
 */
export function pickUntrusted<const Choice extends string>(
  value: Untrusted,
  choices: readonly Choice[] | Readonly<Record<Choice, unknown>>,
): Result<{ readonly value: Choice }, UntrustedCode> {
  const names = (Array.isArray(choices) ? choices : Object.keys(choices)) as Choice[];
  if (names.length === 0)
    throw new CountersignError('invalid_option', 'choices', 'there are none', 'Pass at least one.');
  const text = value.unsafeText().trim();
  const retry = `Answer with exactly one of: ${names.join(', ')}.`;
  if (text.length > 100_000) return refuse('too_large', `The answer is over 100,000 characters. ${retry}`);
  const exact = names.find((name) => name === text);
  if (exact !== undefined) return { ok: true, value: exact };

  const named = (part: string): Choice[] => {
    const words = part.includes('?') ? '' : plain(part);
    return words ? names.filter((name) => [words, words.replace(LEAD_IN, '')].includes(plain(name))) : [];
  };
  const body = text.replace(/^```\w*\n/, '');
  const sentences = body.split(/\n|[.!][*_]{0,2} | [-–—] /).filter((sentence) => plain(sentence));
  const opening = named(body).length > 0 ? named(body) : named(sentences[0] ?? '');
  const all = new Set([...opening, ...sentences.flatMap(named)]);
  if (all.size > 1) return refuse('ambiguous_match', `The answer names several choices. ${retry}`);
  const [choice] = opening;
  return choice === undefined
    ? refuse('no_match', `The answer does not begin with a choice. ${retry}`)
    : { ok: true, value: choice };
}

/**
 * Makes one path segment of at most 64 characters from `a-z`, `0-9`, `_` and `-`, safe on every file system.
 * A text that had to be changed gets a hash at its end, so that different texts do not share a segment.
 */
export function toPathSegment(value: Untrusted): string {
  const text = value.unsafeText();
  const slug = redact(text.slice(0, 1000))
    .text.normalize('NFKD')
    .toLowerCase()
    .replace(/\p{M}/gu, '')
    .replace(/[^a-z\d_]+/g, '-')
    .replace(/^[_-]+|-$/g, '');
  const isReserved = /^(?:con|prn|aux|nul|com\d|lpt\d|)$|-[\da-f]{12}$/.test(slug);
  if (slug === text && slug.length <= 64 && !isReserved) return slug;
  // Hashed as JSON, which keeps lone surrogates apart.
  return `${slug.slice(0, 51) || 'item'}-${sha256(JSON.stringify(text)).slice(0, 12)}`;
}
