import { netEffect } from '../net.js';
import { READ, touch, WRITE } from './access.js';
import type { Reading } from './reading.js';
import type { Redirection } from './syntax.js';
import { startOf, UNKNOWN, type Value } from './value.js';
import { expandDocument, expandText, expandWord } from './words.js';

/** What a command's redirects make of its streams. */
export interface Streams {
  /** `undefined` unless it is certainly a pipe or text. */
  stdin: Value | undefined;
  /** Whether the output is exactly what the command prints to standard output. */
  keepsOutput: boolean;
  /** Whether a redirect may fail, so that the command does not run. */
  mayFail: boolean;
}

/** The streams of a command before its redirects. */
export function openStreams(stdin: Value | undefined): Streams {
  return { stdin, keepsOutput: true, mayFail: false };
}

/** What comes out of a command that prints `output`. Known text is no longer known if there may be none. */
export function outputThrough(streams: Streams, output: Value): Value {
  return streams.keepsOutput && !(streams.mayFail && typeof output === 'string') ? output : UNKNOWN;
}

function hereDocument(reading: Reading, node: Extract<Redirection, { type: 'HereDoc' }>): Value {
  const { text } = node.body;
  // The text can lie outside the function or loop that holds its command. Only half counts, as the script holds it too.
  reading.spendOnSource(text.length >> 1);
  if (!node.delimiter) reading.unreadable('a here-document has no delimiter');
  else if (/[$`\n]/.test(node.delimiter.text)) reading.unreadable('the delimiter of a here-document is not plain');
  if (node.operator === '<<-' && node.delimiter?.quoted) return text.replace(/^\t+/gm, '');
  const unsure = { start: '', outline: text };
  if (node.delimiter?.quoted || !/[$`\\]/.test(text)) return node.operator === '<<' ? text : unsure;
  if (text.includes('$\\\n')) reading.unreadable('a line is continued right after a $');
  if (text.includes('\\\n') || reading.source.slice(node.closing?.pos ?? 0, node.closing?.end ?? 0).includes('\\\n'))
    reading.differsIn('sh', 'a continued line in a here-document');
  const { parts = [{ type: 'Literal', pos: 0, end: 0, text, value: text }] } = node.body;
  const value = expandDocument(reading, parts);
  return node.operator === '<<' && !text.includes('\\') && typeof value === 'string' ? value : unsure;
}

function openFile(reading: Reading, operator: string, target: Value): void {
  if (/^\/dev\/(?:tcp|udp)\//.test(startOf(target))) {
    const address = typeof target === 'string' ? /^\/dev\/(\w+)\/([\w.-]+)\/(\d+)$/.exec(target) : null;
    const { host } = netEffect(address && `http://${address[2]}`);
    const port = address ? Number(address[3]) : null;
    reading.effects.push({ kind: 'net', host, scheme: address?.[1] ?? null, port, method: null, changes: true });
    return;
  }
  if (operator[0] === '<') touch(reading, READ, target);
  if (operator !== '<') touch(reading, WRITE, target);
}

/** Reads one redirect, and notes in `streams` what it changes. */
export function redirect(reading: Reading, node: Redirection, streams: Streams): void {
  const { operator, descriptor } = node;
  if (descriptor?.type === 'FileDescriptorVariable') reading.unreadable('a redirect sets a variable');
  const number = descriptor?.type === 'FileDescriptor' ? descriptor.value : operator[0] === '<' ? 0 : 1;
  streams.mayFail ||= number > 2;
  if (number > 9) reading.differsIn('sh', 'a descriptor above 9');
  if (number === 1) streams.keepsOutput = false;
  if (number === 0) streams.stdin = undefined;
  else if (operator[0] === '<') reading.swapsStreams = true;
  if (node.type !== 'Redirect') {
    const text =
      node.type === 'HereDoc' ? hereDocument(reading, node) : node.target && expandText(reading, node.target);
    if (number === 0) streams.stdin = node.type === 'HereString' && typeof text === 'string' ? `${text}\n` : text;
    return;
  }
  streams.mayFail ||= node.target?.text !== '/dev/null';
  if (operator[0] === '&') reading.differsIn('sh', operator);
  if (node.target?.text.startsWith('!')) reading.differsIn('zsh', `${operator}!`);
  const targets: Value[] = [];
  if (node.target) expandWord(reading, node.target, targets);
  const first = reading.effects.length;
  for (const target of targets) {
    if (operator.endsWith('&') && typeof target === 'string' && /^(?:\d+-?|-)$/.test(target)) {
      streams.keepsOutput = false;
      if (!/^[12-]$/.test(target)) reading.swapsStreams = true;
    } else {
      // Bash expands the word after `>&` a second time.
      if (operator.endsWith('&') && (typeof target !== 'string' || !/^[\w./-]+$/.test(target)))
        reading.unreadable(`the word after ${operator} is expanded twice`);
      if (number === 2 && target !== '/dev/null') streams.keepsOutput = false;
      if (number === 0 && typeof target !== 'string' && target.pipe) streams.stdin = reading.output;
      openFile(reading, operator === '<&' ? '<' : operator, target);
    }
  }
  reading.spend(reading.inputFiles.length >> 6);
  if (operator[0] === '<') reading.inputFiles = [...reading.inputFiles, ...reading.effects.slice(first)];
}
