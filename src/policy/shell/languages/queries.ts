import type { QueryLanguage } from '../description.js';

// Databases differ on whether a backslash escapes a quote and `#` starts a comment, so text is read in both ways.
const PLAIN_TEXT = /'[^']*'|"[^"]*"|--[^\n]*|\/\*(?!!)[^*]*\*\//g;
const ESCAPED_TEXT = /'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?|(?:--\s|^#)[^\n]*/gms;
/** With these, a string may be run as a statement. */
const RUNS_STRINGS = /\b(?:exec(?:ute)?|gexec|prepare|do)\b/i;
const DESTROYS =
  /\bdrop\s+(?!not\s|default\b)\S|\btruncate\s+(?!on\s)[^\s(]|\bdelete\s+(?:[\w.,]+\s+){0,3}from\b|^[ \t]*\.restore\b/im;
const UPDATES = /\b(?<!\bon\s)update\s+(?:\S+\s+){1,4}(?:set|join)\b/i;
const SUBQUERY = /\(\s*select\b[^()]*(?:\([^()]*\)[^()]*)*\)/gi;
const ONLY_EXPLAINS = /^\s*explain\s+(?!\(|analy[sz]e)/i;

const blank = (text: string): string => (/^['"]/.test(text) ? ' _ ' : ' ');

function isDestroyingStatement(statement: string): boolean {
  if (ONLY_EXPLAINS.test(statement)) return false;
  if (DESTROYS.test(statement)) return true;
  return UPDATES.test(statement) && !/\b(?:where|insert)\b/i.test(statement.replace(SUBQUERY, ''));
}

/** Whether text for a database drops, empties or deletes something, or overwrites every row of a table. */
export function destroysData(language: QueryLanguage, text: string): boolean {
  if (language === 'redis') return /^[ \t]*(?:flushall|flushdb|del|unlink|shutdown)(?!\S)/im.test(text);
  if (language === 'mongo')
    return /\.\s*(?:drop\w*|delete(?:One|Many)|remove|findOneAndDelete)\s*\(|\bdropDatabase\b/.test(text);
  const readings = [text.replace(PLAIN_TEXT, blank)];
  if (/\\|^#/m.test(text)) readings.push(text.replace(ESCAPED_TEXT, blank));
  if (RUNS_STRINGS.test(readings[0] as string)) readings.push(text);
  return readings.some((reading) => reading.split(';').some(isDestroyingStatement));
}

const LISTS_SCHEMA =
  /^(?:\\(?:d[a-zA-Z]{0,2}|l)\+?|\.(?:tables|schema|indexes))(?: [\w.*]+)?;?$|^(?:pragma|PRAGMA) table_info\('?\w+'?\);?$/;
const READING_START = /^\s*(?:(?:select|with|show|explain|describe|desc|table)\b|$)/i;
const WRITING_WORD = /\b(?:into|insert|update|delete|merge|replace|create|execute|refresh|declare|share|procedure)\b/i;
/** The words that may precede a bracket. Any other word is a function call, and a function can do anything. */
const BEFORE_BRACKET =
  /^(?:|select|from|join|on|using|where|and|or|not|in|exists|any|as|by|over|filter|count|sum|avg|min|max|round|abs|length|lower|upper|coalesce|cast|now|date|date_trunc|version)$/i;

/** Whether SQL certainly only reads. Comments, escapes and functions that are not listed leave that in doubt. */
export function onlyReads(sql: string): boolean {
  if (LISTS_SCHEMA.test(sql.trim())) return true;
  if (/[\\$#`[]|--|\/\*/.test(sql)) return false;
  const bare = sql.replace(/'[^']*'|"[^"]*"/g, ' _ ').replace(/\s+/g, ' ');
  if (/['"]/.test(bare) || WRITING_WORD.test(bare)) return false;
  const beforeBrackets = bare.split('(').slice(0, -1);
  const isPlain = (text: string): boolean =>
    BEFORE_BRACKET.test(
      text
        .trimEnd()
        .split(/[ ,=<>+*/-]/)
        .at(-1) ?? '',
    );
  return beforeBrackets.every(isPlain) && bare.split(';').every((statement) => READING_START.test(statement));
}
