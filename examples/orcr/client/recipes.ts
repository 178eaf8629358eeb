import { pickUntrusted, quoteUntrusted, type Untrusted, untrusted } from 'countersign';
import type { Orcr, RunOptions } from './orcr.js';

const KINDS = ['bug', 'feature', 'question'] as const;

/** One agent classifies an item, and the handler of that kind gets it. Only one of `KINDS` ever reaches a path. */
export async function classifyAndAct(
  orcr: Orcr,
  item: string,
  options: RunOptions = {},
): Promise<{ kind: (typeof KINDS)[number]; answer: Untrusted }> {
  const quoted = quoteUntrusted(untrusted(item, 'the item'));
  const question = `Classify this item. Answer with one word: ${KINDS.join(', ')}.\n${quoted}`;
  const picked = pickUntrusted(await orcr.ask(question, { ...options, path: 'triage/classify/triage_bot' }), KINDS);
  const kind = picked.ok ? picked.value : 'question';
  const answer = await orcr.ask(`Handle this ${kind}.\n${quoted}`, { ...options, path: `triage/${kind}/handler` });
  return { kind, answer };
}

/** One agent for each task, and another to merge their answers, quoted and bounded. If one fails, the rest are killed. */
export async function fanOut(orcr: Orcr, tasks: readonly string[], options: RunOptions = {}): Promise<Untrusted> {
  const agents = [];
  try {
    for (const [index, task] of tasks.entries())
      agents.push(await orcr.run(task, { ...options, path: `review/fanout/file_${index}` }));
    const answers = await Promise.all(agents.map((agent) => orcr.answer(agent)));
    const prompt = ['Merge these findings.', ...answers.map((answer) => quoteUntrusted(answer))].join('\n\n');
    return await orcr.ask(prompt, { ...options, path: 'review/merge/synthesizer' });
  } catch (error) {
    await orcr.client.call('agent.kill', { targets: agents.map(({ uuid }) => uuid) });
    throw error;
  }
}
