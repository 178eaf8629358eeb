import { readCondition } from './conditions.js';
import { checkArithmetic, evaluate } from './expansions.js';
import type { Reading } from './reading.js';
import { openStreams, outputThrough, redirect } from './redirects.js';
import { isEquallyKnown, joinScopes, type Scope, type ShellFunction } from './scope.js';
import { readSimpleCommand, SPECIAL_BUILTIN } from './simple-command.js';
import {
  type Case,
  type For,
  type If,
  type ParsedScript,
  type Pipeline,
  parseScript,
  type Statement,
  type SyntaxNode,
  type While,
} from './syntax.js';
import { isNumber, NUMBER, oneOf, UNKNOWN, UNKNOWN_WORDS, type Value } from './value.js';
import { assign, isVariableName } from './variables.js';
import { expandText, expandWord } from './words.js';

/** Reads a script that runs in a subshell or a shell of its own, and returns its output. */
export function readScript(reading: Reading, script: string | ParsedScript, stdin?: Value): Value {
  reading.scripts++;
  return reading.isolated(() => {
    if (typeof script === 'string') {
      reading.spendOnSource(script.length);
      if (script.includes('\0')) {
        reading.unreadable('it holds a NUL character');
        return UNKNOWN;
      }
      reading.source = script;
    }
    const tree = typeof script === 'string' ? parseScript(script) : script;
    reading.source = tree.source ?? reading.source;
    if (tree.errors?.[0]) reading.unreadable(`it has a syntax error: ${tree.errors[0].message.slice(0, 80)}`);
    reading.abandoned = undefined;
    readList(reading, tree.commands, stdin, true);
    return reading.abandoned && typeof reading.output === 'string' ? UNKNOWN : reading.output;
  });
}

function readList(
  reading: Reading,
  statements: readonly Statement[],
  stdin: Value | undefined,
  outermost = false,
): Scope {
  let failed = reading.scope;
  // If several commands share the input, each may consume any part of it or replace it, so it is unknown.
  const input = statements.length === 1 ? stdin : undefined;
  let previousEnd = 0;
  for (const { command, background, pos, end } of statements) {
    reading.scope = joinScopes(reading.scope, failed);
    if (outermost && reading.abandoned && reading.source.slice(previousEnd, pos).includes('\n')) {
      reading.scope = joinScopes(reading.scope, reading.abandoned);
      reading.abandoned = undefined;
    }
    previousEnd = end;
    if (background) reading.isolated(() => readNode(reading, command));
    failed = background ? reading.scope : readNode(reading, command, input);
  }
  if (statements.length !== 1) reading.output = UNKNOWN;
  return failed;
}

function readPipeline(reading: Reading, node: Pipeline, stdin: Value | undefined): Scope {
  const first = node.commands[0];
  if (first && node.commands.length === 1) {
    const failed = readNode(reading, first, stdin);
    const succeeded = reading.scope;
    if (node.prefixes.filter((prefix) => prefix.type === 'Negation').length % 2 === 0) return failed;
    reading.scope = failed;
    return succeeded;
  }
  const { scope, passed } = reading;
  let input = stdin;
  let last = scope;
  reading.passed = undefined;
  let index = 0;
  for (const command of node.commands) {
    reading.scope = scope;
    const failed = readNode(reading, command, input);
    last = joinScopes(reading.scope, failed);
    input = node.operators[index++] === '|&' ? UNKNOWN : reading.output;
  }
  reading.passed = passed;
  // zsh runs the last command of a pipeline in the shell itself.
  reading.scope = reading.dialect === 'zsh' || reading.dialect === 'any' ? joinScopes(scope, last) : scope;
  passed?.push(reading.scope);
  return reading.scope;
}

function readIf(reading: Reading, node: If): void {
  const ends: Scope[] = [];
  for (const branch of [node, ...node.elif]) {
    const otherwise = readNode(reading, branch.clause);
    ends.push(readNode(reading, branch.then), reading.scope);
    reading.scope = otherwise;
  }
  if (node.else) ends.push(readNode(reading, node.else));
  reading.scope = ends.reduce(joinScopes, reading.scope);
}

function readCase(reading: Reading, node: Case): void {
  expandText(reading, node.word);
  for (const item of node.items) {
    const before = reading.scope;
    for (const pattern of item.pattern) expandText(reading, pattern);
    const failed = readNode(reading, item.body);
    reading.scope = joinScopes(before, joinScopes(reading.scope, failed));
  }
}

/** Reads a body that may be left at any point, and ends with a scope that covers every such point. */
function readLeavable(reading: Reading, read: () => void): Scope {
  const { scope, passed: outer } = reading;
  const passed: Scope[] = [];
  reading.passed = passed;
  read();
  reading.passed = outer;
  reading.scope = passed.reduce(joinScopes, scope);
  outer?.push(reading.scope);
  return reading.scope;
}

/** Reads a loop repeatedly, until the scope at the start of an iteration stops changing. */
function readLoop(reading: Reading, node: SyntaxNode, readRound: () => void): void {
  const { effects, placements } = reading;
  const [effectCount, placementCount] = [effects.length, placements.length];
  for (let start = reading.scope; readLeavable(reading, readRound) !== start; start = reading.scope) {
    // What `local` does depends on whether the variable was set.
    if (!reading.inFunction && isEquallyKnown(start, reading.scope)) return;
    reading.spendOnSource(node.end - node.pos);
    effects.length = effectCount;
    placements.length = placementCount;
  }
}

function readFor(reading: Reading, node: For): void {
  const words: Value[] = node.wordlist ? [] : [...(reading.scope.parameters ?? [UNKNOWN_WORDS])];
  for (const word of node.wordlist ?? []) expandWord(reading, word, words);
  if (!isVariableName(node.name.text)) reading.unreadable('the variable of a loop has no plain name');
  const values =
    words.length > 3 && words.every((word) => typeof word === 'string' && isNumber(word))
      ? [NUMBER]
      : words.length > 0
        ? words.map(oneOf)
        : [UNKNOWN];
  readLoop(reading, node, () => {
    const start = reading.scope;
    for (const value of values) {
      reading.spendOnSource(node.body.end - node.body.pos + node.name.text.length);
      reading.scope = start;
      assign(reading, node.name.text, value);
      readNode(reading, node.body);
    }
  });
}

function readWhile(reading: Reading, node: While, stdin: Value | undefined): void {
  readLoop(reading, node, () => {
    const failed = readNode(reading, node.clause, typeof stdin === 'string' ? UNKNOWN : stdin);
    if (node.kind === 'until') reading.scope = failed;
    readNode(reading, node.body);
  });
}

function callFunction(reading: Reading, { body, source }: ShellFunction, parameters: readonly Value[]): void {
  const { source: outerSource, inFunction, scope } = reading;
  reading.spendOnSource(body.end - body.pos);
  reading.source = source;
  reading.inFunction = true;
  reading.scope = { ...scope, parameters };
  readLeavable(reading, () => readNode(reading, body));
  reading.change({ parameters: scope.parameters });
  reading.source = outerSource;
  reading.inFunction = inFunction;
  reading.output = UNKNOWN;
}

/** Reads a construct after which success and failure are not told apart. */
function readCompound(reading: Reading, node: SyntaxNode, stdin: Value | undefined): void {
  switch (node.type) {
    case 'Subshell':
      reading.isolated(() => readNode(reading, node.body, stdin));
      return;
    case 'If':
      readIf(reading, node);
      break;
    case 'Case':
      readCase(reading, node);
      break;
    case 'For':
      readFor(reading, node);
      break;
    case 'While':
      readWhile(reading, node, stdin);
      break;
    case 'ArithmeticFor':
      reading.differsIn('sh', 'for ((…))');
      evaluate(reading, node.initialize, expandText);
      readLoop(reading, node, () => {
        evaluate(reading, node.test, expandText);
        const failed = readNode(reading, node.body);
        reading.scope = (reading.passed ?? []).reduce(joinScopes, failed);
        evaluate(reading, node.update, expandText);
      });
      break;
    case 'ArithmeticCommand':
      reading.differsIn('sh', '((…))');
      checkArithmetic(reading, node.body, node.expression);
      evaluate(reading, node.expression, expandText);
      break;
    case 'TestCommand':
      reading.differsIn('sh', '[[…]]');
      readCondition(reading, node.expression);
      break;
    case 'Function': {
      const name = node.name.text;
      // The shell calls some functions by itself.
      if (!/^[\w-]+$/.test(name) || /^(?:command_not_found_handler?|chpwd|zshexit|TRAP\w+)$/.test(name))
        reading.unreadable('it defines a function that the shell may call by itself');
      if (SPECIAL_BUILTIN.test(name)) reading.differsIn('sh', `a function named ${name}`);
      if (reading.source.startsWith('function', node.pos)) reading.differsIn('sh', 'the word function');
      const definition = { body: node.body, source: reading.source };
      reading.change({ functions: new Map(reading.scope.functions).set(name, definition) });
      break;
    }
    default:
      reading.unreadable('select and coproc are not read');
      if (node.type === 'Select' || node.type === 'Coproc') readNode(reading, node.body);
  }
  reading.output = UNKNOWN;
}

/** Reads a command of any kind. Leaves the scope as it is after success, and returns the one after failure. */
function readNode(reading: Reading, node: SyntaxNode, stdin?: Value): Scope {
  reading.enter();
  const { inputFiles } = reading;
  let failed = reading.scope;
  if (node.type === 'Command') failed = readSimpleCommand(reading, node, stdin, callFunction);
  else if (node.type === 'Pipeline') failed = readPipeline(reading, node, stdin);
  else if (node.type === 'CompoundList') failed = readList(reading, node.commands, stdin);
  else if (node.type === 'BraceGroup') failed = readNode(reading, node.body, stdin);
  else if (node.type === 'AndOr') {
    let index = 0;
    for (const command of node.commands) {
      const operator = index > 0 ? node.operators[index - 1] : undefined;
      const succeeded = reading.scope;
      const skipped = failed;
      index++;
      if (operator === '||') reading.scope = failed;
      failed = readNode(reading, command);
      if (operator === '&&') failed = joinScopes(skipped, failed);
      if (operator === '||') reading.scope = joinScopes(succeeded, reading.scope);
    }
    reading.output = UNKNOWN;
  } else if (node.type === 'Redirected') {
    const streams = openStreams(stdin);
    for (const item of node.redirects) redirect(reading, item, streams);
    failed = joinScopes(reading.scope, readNode(reading, node.command, streams.stdin));
    reading.output = outputThrough(streams, reading.output);
  } else {
    readCompound(reading, node, stdin);
    failed = reading.scope;
  }
  reading.inputFiles = inputFiles;
  reading.leave();
  return failed;
}
