/** The entries of a list that has one or more on each line, between `¦` marks. A `⏎` is a line break within one. */
export function lines(text: string): string[] {
  return text
    .trim()
    .split(/\s*\n\s*|\s+¦\s+/)
    .map((line) => line.replaceAll('⏎', '\n'));
}
