import type { ReadStream, WriteStream } from 'node:tty';
import type { Always, Answer, ApprovalRequest, Approver } from '../../gate/options.js';
import type { Review } from '../../proposals/review.js';
import { showInvisible } from '../../redaction/visible.js';
import { renderText } from '../render/text.js';
import { type Ask, type Terminal, withKeyboard } from './keyboard.node.js';

/** What `terminalApprover` takes. */
export interface TerminalApproverOptions {
  /** The name under which answers are recorded. Defaults to the login name in `USER` or `USERNAME`. */
  readonly by?: string | undefined;
  /** What must be typed to approve, in place of one letter: the start of the digest, say, for something grave. */
  readonly phrase?: ((review: Review) => string) | undefined;
  /** Defaults to standard input. */
  readonly input?: ReadStream | undefined;
  /** Defaults to standard error, which stays on the screen when the output is piped. */
  readonly output?: WriteStream | undefined;
}

interface Choice {
  readonly keys: readonly string[];
  readonly label: string;
  readonly does: 'approve' | 'reject' | 'reveal';
  readonly always?: Always;
}

function choicesFor(review: Review, phrase: string | undefined): Choice[] {
  const words = { mode: ['Switch mode', 'Stay'], consent: ['Agree', 'Decline'] } as Record<
    string,
    [string, string] | undefined
  >;
  const [yes, no] = words[review.kind] ?? ['Apply', 'Reject with a reason'];
  const offers = phrase === undefined ? review.offers : [];
  return [
    { keys: phrase === undefined ? ['a', 'apply', 'y', 'yes'] : [phrase.toLowerCase()], label: yes, does: 'approve' },
    { keys: ['r', 'reject', 'n', 'no'], label: no, does: 'reject' },
    ...(review.hidden ? [{ keys: ['v'], label: 'View the hidden secrets', does: 'reveal' } as const] : []),
    ...offers.map(
      ({ id, label }, index): Choice => ({
        keys: [`${index + 1}`],
        label: `${label}, in this conversation`,
        does: 'approve',
        always: { offer: id, lasts: 'conversation' },
      }),
    ),
  ];
}

function show({ output }: Terminal, review: Review, choices: readonly Choice[]): void {
  const color = !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  const key = (text = ''): string => (color ? `\x1b[1m${text}\x1b[0m` : text);
  const menu = choices.map(({ keys, label }) => `  ${key(keys[0])}  ${label}`);
  output.write(`\n${[renderText(review, { color, width: output.columns || undefined }), ...menu].join('\n')}\n`);
}

async function converse(
  terminal: Terminal,
  request: ApprovalRequest,
  choices: readonly Choice[],
  by: string,
  ask: Ask,
): Promise<Answer | undefined> {
  for (;;) {
    const typed = await ask('Your answer, then Enter: ');
    if (typed === undefined) return undefined;
    const choice = typed === '' ? undefined : choices.find(({ keys }) => keys.includes(typed.toLowerCase()));
    if (choice?.does === 'approve')
      return { decision: 'approve', by, digest: request.review.digest, always: choice.always };
    if (choice?.does === 'reject')
      return { decision: 'reject', by, reason: (await ask('Reason for the agent (optional): '))?.slice(0, 10_000) };
    if (choice?.does !== 'reveal') continue;
    const revealed = await request.reveal();
    if (revealed.ok) show(terminal, revealed.review, choices);
    else terminal.output.write(`${showInvisible(revealed.message)}\n`);
  }
}

/** The last prompt on each keyboard. Two cards at once would leave it open which one a key answers. */
const queues = new WeakMap<ReadStream, Promise<unknown>>();

/**
 * An approver that shows a card in the terminal, in colour unless `NO_COLOR` is set. Typed-ahead input never answers it,
 * and Ctrl-C or Ctrl-D rejects. Without a terminal nobody is asked, and the proposal stays pending: piped input is no person.
 */
export function terminalApprover(options: TerminalApproverOptions = {}): Approver {
  return (request) => {
    const {
      input = process.stdin,
      output = process.stderr,
      by = process.env.USER || process.env.USERNAME || 'terminal',
    } = options;
    if (!input.isTTY || !output.isTTY) return Promise.resolve({ decision: 'defer' });
    const prompt = async (): ReturnType<Approver> => {
      const { review, signal } = request;
      if (signal.aborted) return { decision: 'defer' };
      const terminal = { input, output };
      const choices = choicesFor(review, options.phrase?.(review));
      show(terminal, review, choices);
      const answer = await withKeyboard(terminal, signal, (ask) => converse(terminal, request, choices, by, ask));
      if (answer === undefined)
        output.write(signal.aborted ? '\nThis no longer needs your answer.\n' : '\nRejected.\n');
      return answer ?? { decision: 'reject', by };
    };
    const turn = (queues.get(input) ?? Promise.resolve()).then(prompt, prompt);
    queues.set(input, turn);
    return turn;
  };
}
