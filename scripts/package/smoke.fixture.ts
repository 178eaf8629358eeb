import { createGate, createRedactor, memoryWorkspace, parsePolicy, sha256 } from 'countersign';
import { localApprovals } from 'countersign/transport';
import { createInbox } from 'countersign/ui';

function need(result) {
  if (!result.ok) throw new Error(result.message);
  return result;
}

async function streamed(...chunks) {
  const source = new ReadableStream({
    pull: (controller) => (chunks.length > 0 ? controller.enqueue(chunks.shift()) : controller.close()),
  });
  let text = '';
  for await (const chunk of source.pipeThrough(createRedactor().stream())) text += chunk;
  return text;
}

/** Uses each part of the root entry once, in whatever runtime this is, and tells what happened. */
export async function smoke() {
  const workspace = memoryWorkspace({ 'a.ts': 'const retries = 1;\n' });
  const rules = '{ "rules": [{ "verdict": "deny", "read": "**/*.sqlit[e]" }] } // no databases';
  const policy = parsePolicy(rules, { root: workspace.root, trusted: true });
  const verdicts = ['ls | head', 'git push', 'cd db && cat app.sqlite'].map(
    (command) => policy.decide({ kind: 'shell', command }, { mode: 'work' }).verdict,
  );

  const gate = createGate({ policy, workspace });
  const chat = gate.conversation({ mode: 'work' });
  const { sha256: base } = need(await chat.read('a.ts'));
  const changes = [{ path: 'a.ts', base, edits: [{ find: '1', replace: '3' }] }];
  const { id, digest } = need(await chat.propose({ kind: 'edit', changes })).proposal;
  const early = (await gate.apply(id)).ok;

  const inbox = createInbox(localApprovals(gate, { by: 'ada' }));
  let stop;
  const shown = await new Promise((resolve) => {
    stop = inbox.subscribe(({ waiting: [review] }) => review && resolve(review.digest === digest));
  });
  stop();

  need(await gate.approve(id, { digest, by: 'ada' }));
  need(await gate.apply(id));
  const edited = workspace.get('a.ts');
  need(await gate.revert(id));

  return {
    verdicts,
    early,
    shown,
    edited,
    reverted: workspace.get('a.ts'),
    output: need(await chat.run({ kind: 'shell', command: 'ls' }, () => 'DB_PASSWORD=hunter22')).value,
    streamed: await streamed('DB_PASS', 'WORD=hunter22'),
    hash: sha256('abc'),
  };
}
