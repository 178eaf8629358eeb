import * as z from 'zod/mini';

/**
 * A text of at most so many characters. zod counts them by reading the whole text, so one that cannot fit is refused by
 * its size first.
 */
export function textUpTo(most: number): z.ZodMiniType<string, string> {
  const mayFit = z.refine<string>((text) => text.length <= 2 * most, `must have at most ${most} characters`);
  return z.pipe(z.string().check(mayFit), z.string().check(z.maxLength(most)));
}
