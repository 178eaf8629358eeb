import type { Refusal } from 'countersign';

/** A refusal of Ordelis's own, in the same shape as the library's. */
export function refuse<Code extends string>(code: Code, message: string): Refusal<Code> {
  return { ok: false, code, message };
}
