import { quoteUntrusted, untrusted } from 'countersign';
import type { Input } from './policy.js';
import type { Mode } from './vocabulary.js';

const MAX_HOPS = 4;

/** A conversation, as the user sees it. */
export interface Thread {
  readonly id: string;
  readonly title: string;
  /** Whose Slack account may answer for it. */
  readonly owner: string | undefined;
  mode: Mode;
  /** Messages from other agents, not yet read. */
  readonly unread: string[];
  /** How many agents' messages led here since a person last wrote. */
  hops: number;
}

export class Threads extends Map<string, Thread> {
  open(title: string, mode: Mode, owner?: string): Thread {
    const thread = { id: crypto.randomUUID().slice(0, 8), title, owner, mode, unread: [], hops: 0 };
    this.set(thread.id, thread);
    return thread;
  }

  /** Says who a message would go to, for the person who is asked. Throws where it cannot be sent. */
  describe(from: Thread, id: string): string {
    const to = this.get(id);
    if (!to) throw new Error('There is no such conversation. Use an id from thread_list.');
    if (from.hops >= MAX_HOPS) throw new Error(`Agents have passed on ${MAX_HOPS} messages. Wait for the user.`);
    return `${to.title}, in ${to.mode} mode`;
  }

  send(from: Thread, { to: id, receiver, text }: Input<'thread_send'>): void {
    if (this.describe(from, id) !== receiver) throw new Error('The receiver changed while this waited. Send it again.');
    const to = this.get(id) as Thread;
    to.hops = Math.max(to.hops, from.hops + 1);
    to.unread.push(quoteUntrusted(untrusted(text, `the agent of ${from.title} (${from.id})`)));
  }
}
