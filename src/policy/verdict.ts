/** What a policy says of an action: run it, ask a person, or refuse. */
export type Verdict = 'allow' | 'ask' | 'deny';

/** Whether `a` is more restrictive than `b`. */
export function isStricter(a: Verdict, b: Verdict): boolean {
  return a !== b && (a === 'deny' || b === 'allow');
}
