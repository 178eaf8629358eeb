import { agent, client, methods } from '@agentclientprotocol/sdk';
import { createGate, definePolicy, memoryStore } from 'countersign';
import { acpLayer, guardAgent } from 'countersign/acp';
import { describe, expect, test, vi } from 'vitest';

const { requestPermission, update } = methods.client.session;
const offered = (...kinds) => kinds.map((kind) => ({ optionId: kind, name: kind, kind }));
const at = (path) => [{ path: `/project/${path}` }];

function session({ mode = 'accept-edits', layers = [acpLayer()], approver, tools, cwd, store }, script) {
  const rules = [
    { verdict: 'deny', write: 'dist/**' },
    { verdict: 'deny', read: 'private/**' },
    { verdict: 'deny', run: 'npm publish *' },
    { verdict: 'allow', run: 'npm test' },
    { verdict: 'deny', tool: 'drop' },
    { verdict: 'ask', tool: 'peek' },
    { verdict: 'ask', tool: 'skim', over: { max: 2 } },
  ];
  const guard = guardAgent(
    createGate({ policy: definePolicy({ root: '/project', layers, rules, tools }), approver, store }).conversation({
      mode,
      id: 'c',
    }),
    { cwd },
  );
  const editor = client({ name: 'editor' })
    .onNotification(update, guard.sessionUpdate)
    .onRequest(requestPermission, guard.requestPermission);
  return agent({ name: 'agent' }).connectWith(editor, (peer) =>
    script({
      guard,
      tell: (call) => peer.notify(update, { sessionId: 's', update: { toolCallId: 'a', title: 'A call', ...call } }),
      async ask(call, options = offered('allow_always', 'allow_once', 'reject_always', 'reject_once')) {
        const { outcome, _meta } = await peer.request(requestPermission, {
          sessionId: 's',
          toolCall: { toolCallId: 'a', ...call },
          options,
        });
        return [outcome.optionId ?? outcome.outcome, _meta?.countersign.code].join(' ').trim();
      },
    }),
  );
}

test.each([
  [{ kind: 'read', locations: at('a.ts') }, 'allow_once'],
  [{ kind: 'read', locations: at('a.ts'), rawInput: { path: 'a.ts' } }, 'allow_once'],
  [{ kind: 'read', locations: at('a.ts'), rawInput: { path: '/project/.env' } }, 'reject_once pending'],
  [{ kind: 'edit', locations: at('dist/a.js') }, 'reject_once denied'],
  [{ kind: 'edit' }, 'reject_once pending'],
  [{ kind: 'read', content: [{ type: 'diff', path: '/project/dist/a.js', newText: '' }] }, 'reject_once denied'],
  [{ kind: 'delete', locations: at('src') }, 'reject_once pending'],
  [{ kind: 'move', locations: [...at('a.ts'), ...at('b.ts')] }, 'allow_once'],
  [{ kind: 'read', rawInput: { path: 'a.ts' } }, 'reject_once pending'],
  [{ kind: 'read', rawInput: { path: 'private/c.txt' } }, 'reject_once denied'],
  [{ kind: 'execute', rawInput: { command: 'ls', cwd: '/project' } }, 'allow_once'],
  [{ kind: 'execute', rawInput: { command: 'cat c.txt' } }, 'reject_once pending'],
  [{ kind: 'execute', rawInput: { command: 'cat private/c.txt' } }, 'reject_once denied'],
  [{ kind: 'execute', rawInput: { command: 'npm test' } }, 'allow_once'],
  [{ kind: 'execute', title: 'npm test' }, 'reject_once pending'],
  [{ kind: 'execute', title: 'npm publish' }, 'reject_once denied'],
  [{ kind: 'execute', rawInput: { command: 'touch a', cwd: '/project/dist' } }, 'reject_once denied'],
  [{ kind: 'execute', rawInput: { command: ['touch', 'dist/a'] } }, 'reject_once denied'],
  [{ kind: 'execute', title: 'ls' }, 'reject_once pending'],
  [{ kind: 'fetch' }, 'reject_once pending'],
  [{ kind: 'other', name: 'drop' }, 'reject_once denied'],
  [{ kind: 'execute', name: 'drop', rawInput: { command: 'ls' } }, 'reject_once denied'],
  [{ kind: 'execute', name: 'peek', rawInput: { command: 'ls' } }, 'reject_once pending'],
  [{ kind: 'execute', name: 'peek', rawInput: { command: 'touch dist/a' } }, 'reject_once denied'],
  [{}, 'reject_once pending'],
])('%j: %s', async (call, expected) => {
  expect(await session({}, ({ ask }) => ask(call))).toBe(expected);
});

test('a request that holds only an id is judged by the updates before it', async () => {
  const answer = await session({}, async ({ tell, ask }) => {
    await tell({ sessionUpdate: 'tool_call', kind: 'edit', locations: at('a.ts') });
    await tell({ sessionUpdate: 'tool_call_update', kind: null, locations: at('dist/a.js') });
    return ask({});
  });
  expect(answer).toBe('reject_once denied');
});

test('a call that changes while a person decides is refused', async () => {
  let change;
  const approver = async ({ review }) => {
    change();
    return { decision: 'approve', by: 'ada', digest: review.digest };
  };
  const answer = await session({ approver }, ({ guard, ask }) => {
    const changed = { sessionUpdate: 'tool_call_update', toolCallId: 'a', rawInput: { command: 'make clean' } };
    change = () => guard.sessionUpdate({ params: { sessionId: 's', update: changed } });
    return ask({ kind: 'execute', rawInput: { command: 'make' } });
  });
  expect(answer).toBe('reject_once invalid');
});

test('cancelling a session answers its waiting request as cancelled', async () => {
  let cancel;
  const approver = () => new Promise(() => cancel());
  const answer = await session({ approver }, ({ guard, ask }) => {
    cancel = () => guard.cancel('s');
    return ask({ kind: 'execute', rawInput: { command: 'make' } });
  });
  expect(answer).toBe('cancelled cancelled');
});

test('never picks an option that lasts', async () => {
  const call = { kind: 'read', locations: at('a.ts') };
  expect(await session({}, ({ ask }) => ask(call, offered('allow_always', 'reject_always')))).toBe('cancelled denied');
});

test('refuses where the policy lacks the layer', async () => {
  const call = { kind: 'edit', locations: at('dist/a.js') };
  expect(await session({ mode: 'auto', layers: [] }, ({ ask }) => ask(call))).toBe('reject_once denied');
});

test.each(['work', 'auto'])("an ask rule on a tool's own name holds in %s mode", async (mode) => {
  const call = { kind: 'read', name: 'peek', locations: at('a.ts') };
  expect(await session({ mode }, ({ ask }) => ask(call))).toMatch(/^reject_once/);
});

test("a total on a tool's own name holds for parallel calls that are judged by their kind", () =>
  session({}, async ({ ask }) => {
    const answers = ['a', 'b', 'c'].map((toolCallId) =>
      ask({ toolCallId, name: 'skim', kind: 'read', locations: at('a.ts') }),
    );
    expect((await Promise.all(answers)).sort()).toEqual(['allow_once', 'allow_once', 'reject_once pending']);
  }));

test('what an agent reads without asking marks the conversation', () =>
  session({ mode: 'auto', tools: [{ name: 'post', sends: ['to'] }] }, async ({ tell, ask }) => {
    const ended = { sessionUpdate: 'tool_call', status: 'completed' };
    const post = { name: 'post', kind: 'read', locations: at('a.ts'), rawInput: { to: 'other@example.org' } };
    await tell({ ...ended, kind: 'fetch', rawInput: { url: 'https://example.com/' } });
    expect(await ask({ ...post, toolCallId: 'b' })).toBe('allow_once');
    await tell({ ...ended, kind: 'read', locations: at('.env') });
    expect(await ask({ ...post, toolCallId: 'c' })).toBe('reject_once pending');
  }));

const approving = (meanwhile) =>
  vi.fn(async ({ review }) => {
    await meanwhile?.();
    return { decision: 'approve', by: 'ada', digest: review.digest };
  });

test.each([
  [{ kind: 'read', rawInput: { path: 'a.ts' } }, '/project', 'allow_once'],
  [{ kind: 'read', rawInput: { path: 'c.txt' } }, '/project/private', 'reject_once denied'],
  [{ kind: 'search', rawInput: { pattern: 'a' } }, '/project/src', 'allow_once'],
  [{ kind: 'search', rawInput: { pattern: 'a', filePath: '/project/src' } }, '/project/private', 'reject_once denied'],
  [{ kind: 'execute', rawInput: { command: 'cat c.txt' } }, () => '/project', 'allow_once'],
  [{ kind: 'execute', rawInput: { command: 'cat c.txt' } }, () => '/project/private', 'reject_once denied'],
])("%j starts in the session's folder", async (call, cwd, expected) => {
  const answer = await session({ cwd }, async ({ tell, ask }) => {
    await tell({ sessionUpdate: 'tool_call', ...call });
    return ask({});
  });
  expect(answer).toBe(expected);
});

// These are the messages of OpenCode 1.19.5. The trials in scripts/clients run the product itself.
describe('OpenCode', () => {
  const announced = { sessionUpdate: 'tool_call', kind: 'execute', status: 'pending', rawInput: { cwd: '/project' } };
  const running = (rawInput) => ({ sessionUpdate: 'tool_call_update', status: 'in_progress', rawInput });
  const request = (command) => ({ kind: 'execute', title: command, locations: [], rawInput: { command } });

  describe.each(['before', 'after'])('with the fuller update %s the request', (order) => {
    test.each([
      [{ command: 'cat c.txt', cwd: '/project' }, 'allow_once', 0],
      [{ command: 'cat c.txt', workdir: 'private' }, 'reject_once denied', 0],
      [{ command: 'cat private/c.txt', cwd: '/project/src', args: [] }, 'reject_once denied', 0],
      [{ command: 'make', description: 'Builds', cwd: '/project' }, 'allow_once', 1],
    ])('%j: %s', (input, expected, questions) => {
      const approver = approving();
      return session({ approver }, async ({ tell, ask }) => {
        await tell(announced);
        if (order === 'before') await tell(running(input));
        const answer = ask(request(input.command));
        if (order === 'after') await tell(running(input));
        expect([await answer, approver.mock.calls.length]).toEqual([expected, questions]);
      });
    });
  });

  test.each([
    [{ command: 'cat c.txt', workdir: '/project/private' }, 'reject_once denied'],
    [{ command: 'cat c.txt', cwd: '/project' }, 'allow_once'],
  ])('an update to %j while a person decides is judged afresh: %s', async (input, expected) => {
    let update;
    const answer = await session({ approver: approving(() => update()) }, ({ tell, ask }) => {
      update = () => tell(running(input)).then(() => new Promise(() => {}));
      return ask(request('cat c.txt'));
    });
    expect(answer).toBe(expected);
  });

  test('an update that only rewords the call leaves its approval standing', async () => {
    let update;
    const approver = approving(() => update());
    const answer = await session({ approver }, ({ guard, ask }) => {
      const reworded = { ...running({ command: 'make', description: 'Builds' }), toolCallId: 'a', title: 'Build' };
      update = () => guard.sessionUpdate({ params: { sessionId: 's', update: reworded } });
      return ask(request('make'));
    });
    expect([answer, approver.mock.calls.length]).toEqual(['allow_once', 1]);
  });

  test.each([
    ['a.ts', 'allow_once'],
    ['private/c.txt', 'reject_once denied'],
  ])("a request's empty fields leave the path %s", (path, expected) =>
    session({}, async ({ tell, ask }) => {
      await tell({ ...announced, kind: 'read', rawInput: {} });
      await tell({ ...running({ filePath: `/project/${path}` }), locations: at(path) });
      expect(await ask({ kind: 'read', locations: [], rawInput: {} })).toBe(expected);
    }),
  );

  test('a person is asked once about a command that reads an outside folder', () => {
    const [command, approver] = ['cat /srv/notes.txt', approving()];
    return session({ approver }, async ({ tell, ask }) => {
      await tell(announced);
      await tell(running({ command }));
      const outside = { kind: 'other', locations: [{ path: '/srv' }], rawInput: { command, directories: ['/srv'] } };
      expect([await ask(outside), await ask(request(command))]).toEqual(['allow_once', 'allow_once']);
      expect(approver).toHaveBeenCalledTimes(1);
      await ask(request(command));
      expect(approver).toHaveBeenCalledTimes(2);
    });
  });
});

test.each([
  ['npm test', '[current working directory /project]', 'allow_once'],
  ['npm publish', '[current working directory /project] (Runs the tests)', 'reject_once denied'],
  ['cat c.txt', '[in src] (Shows (a) file) [background]', 'allow_once'],
  ['cat c.txt', '[in private]', 'reject_once denied'],
  ['cat c.txt', '[in src] (/../private] (x)', 'reject_once pending'],
])("Gemini CLI's command %s %s: %s", async (title, text, expected) => {
  const content = [{ type: 'content', content: { type: 'text', text } }];
  expect(await session({}, ({ ask }) => ask({ kind: 'execute', title, content, locations: [] }))).toBe(expected);
});

test('the review of a command that the agent does not give says so', async () => {
  const approver = approving();
  await session({ approver }, ({ ask }) => ask({ kind: 'execute' }));
  const review = JSON.stringify(approver.mock.calls[0][0].review);
  expect(review).toContain('cannot be checked');
  expect(review).not.toContain('eval');
});

describe('a session that is reloaded', () => {
  const skim = (toolCallId, path = 'a.ts') => ({ toolCallId, name: 'skim', kind: 'read', locations: at(path) });
  const ended = (call, status = 'completed') => ({ sessionUpdate: 'tool_call', ...call, status });

  test.each([
    ['it asked about', ({ ask, tell }) => ask(skim('a')).then(() => tell(ended(skim('a'))))],
    ['ran unasked', ({ tell }) => tell(ended(skim('a')))],
  ])('counts a call that %s once, also in another process', async (_, first) => {
    const store = memoryStore();
    await session({ store }, async (agent) => {
      await first(agent);
      await agent.ask(skim('refused', 'private/c.txt'));
    });
    await session({ store }, async ({ tell, ask }) => {
      for (const _ of [1, 2]) {
        await tell(ended(skim('a')));
        await tell(ended(skim('refused', 'private/c.txt'), 'failed'));
      }
      expect([await ask(skim('b')), await ask(skim('c'))]).toEqual(['allow_once', 'reject_once pending']);
    });
  });

  test('is told from a model that gives each call the same id', () =>
    session({}, async ({ tell, ask }) => {
      for (const _ of [1, 2]) {
        await tell(ended(skim('a'), 'in_progress'));
        await tell({ sessionUpdate: 'tool_call_update', status: 'completed' });
      }
      expect(await ask(skim('b'))).toBe('reject_once pending');
    }));
});
