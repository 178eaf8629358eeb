// Pieces of patterns for what tools add to a text: colours, margins and a layer or two of JSON escapes.

/** The character that starts a terminal's control sequence, also escaped. */
export const ESCAPE = String.raw`(?:\x1b|\\{1,4}(?:u001[bB]|x1[bB]|033))`;

/** One colour code. */
export const COLOUR_CODE = String.raw`(?:${ESCAPE}\[[\d;]{0,20}[mK])`;

/** Any colour codes. */
export const COLOUR = `${COLOUR_CODE}{0,3}`;

/** A quotation mark, also escaped for JSON or HTML. */
export const QUOTE = String.raw`(?:\\{0,7}["'\x60]|&quot;)`;

/** One space, also a non-breaking one, or a tab. */
export const BLANK = String.raw`(?:[ \t\xa0]|\\{1,4}t)`;

/** The end of a line. */
export const LINE_BREAK = String.raw`(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)`;

/** The file and line number that grep or a numbered listing puts before a line. */
export const LINE_NUMBER = String.raw`(?:(?:[\w./-]{1,100}[:-]| {1,8})?\d{1,7}(?:[\t:|→-]|\\t))`;

/** All that may stand before a line's content: a number or the sign of a diff, a quotation or a comment, and an indent. */
export const MARGIN = `${COLOUR}(?:${LINE_NUMBER}|[+>#-])?${BLANK}{0,40}`;

/** From the end of one line's content to the start of the next one's. */
export const NEXT_LINE = `(?:${COLOUR}${LINE_BREAK}${MARGIN})`;

const COMMENT = `(?:#|//) (?:(?!${LINE_BREAK}).){0,200}`;

/** The comment that ends a line, and as few lines of comments after it as will do. */
export const COMMENTS = `(?:(?:(?<= )|(?<! ) {1,40})${COMMENT})?(?:${NEXT_LINE}${COMMENT}){0,3}?`;

/** From the end of one line's content to the start of the next content that is no comment. */
export const NEXT_CONTENT = `(?:${COMMENTS}${NEXT_LINE}(?! *(?:#|//) ))`;

/** A backslash that continues a command, and the start of the next line. */
export const CONTINUATION = String.raw`(?:(?:\\\r?\n|(?<!\\)\\{3}(?:r\\)?n)${MARGIN})`;

/** A look ahead for the end of a line's content. */
export const AT_LINE_END = String.raw`(?=[ \t]{0,8}(?:[\r\n]|\\{1,4}[rn]|${ESCAPE}|$)| {1,8}#)`;

/** Makes a sticky pattern of such pieces. */
export function sticky(source: string, flags = ''): RegExp {
  return new RegExp(source, `y${flags}`);
}
