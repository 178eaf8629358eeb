import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from '../../../src/cli/commands/hook.js';
import { PRODUCTS, type ProductName } from '../../../src/cli/hook/settings.js';
import { cut, mutate, sizes, some, type Target } from '../inputs.js';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'countersign-fuzz-')));
process.once('exit', () => rmSync(folder, { recursive: true }));
// The project lies deep, because a search of `..` takes as long as that folder is large, whatever the request's size.
const root = join(folder, 'a/b/c/project');
mkdirSync(join(root, 'private'), { recursive: true });
writeFileSync(join(root, 'private/a'), '');
writeFileSync(join(root, 'countersign.json'), '{ "rules": [{ "verdict": "deny", "read": "private/**" }] }');

const EVENTS = {
  claude: ['PreToolUse', 'PreToolUse', 'PreSkillShellCommand', 'PostToolUse', 'UserPromptSubmit'],
  gemini: ['BeforeTool', 'BeforeTool', 'AfterTool'],
  codex: ['PreToolUse', 'PreToolUse', 'PostToolUse'],
  opencode: ['tool.execute.before', 'tool.execute.before', 'tool.execute.after'],
};
const FIELDS = `command file_path filePath path dir_path workdir pattern glob include include_pattern exclude prompt url
  patchText skill isolation old_string cwd`.split(/\s+/);
const TEXTS = [
  ...['private/a', 'cat private/a', 'See @private/a.', '**/*.{a,b}', '../%2e', '~/a', 'https://github.com/a/blob/b'],
  '*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** End Patch',
  '<task-notification><event>DB_PASSWORD=&quot;a&quot;</event>',
];
const TEXT_TOKENS = [...'@"./*{},%#~ \n\\', '..', '@"', '%25', '<event>', '*** Add File: '];
const JSON_TOKENS = [...'{}[]",:\\', 'null', '1e999', '"__proto__":', '"mcp_context":{},', '"turn_id":"",'];
/** The tool and the field by which each product reads a file. */
const READS = {
  claude: 'Read file_path',
  gemini: 'read_file file_path',
  codex: 'view_image path',
  opencode: 'read filePath',
};

function readsDeniedFile(product: ProductName, text: string): boolean {
  const [tool, field = ''] = READS[product].split(' ');
  const event = JSON.parse(text);
  const isPlain = event.cwd === root && !event.mcp_context && !('turn_id' in event);
  const isBefore = event.hook_event_name === EVENTS[product][0];
  return isPlain && isBefore && event.tool_name === tool && event.tool_input[field] === 'private/a';
}

export const target: Target<{ product: ProductName; text: string; sizes: number[] }> = {
  make(random) {
    const product = random.pick(Object.keys(PRODUCTS)) as ProductName;
    const someText = (): string => mutate(random, random.pick(TEXTS), TEXT_TOKENS, 50_000);
    const value = (): unknown => (random.below(8) ? someText() : random.pick([null, 7, true, {}, [someText()]]));
    const [tool, field = ''] = READS[product].split(' ');
    const isRead = random.below(4) === 0;
    const fields = Object.fromEntries(some(random, 1, 12, () => [random.pick(FIELDS), value()]));
    const text = JSON.stringify({
      hook_event_name: random.pick(EVENTS[product]),
      cwd: 'ROOT',
      tool_name: isRead ? tool : random.pick([...PRODUCTS[product].effects.keys(), 'constructor']),
      tool_input: { ...fields, ...(isRead && { [field]: 'private/a' }) },
      tool_response: value(),
      prompt: value(),
    });
    return { product, text: random.below(3) ? text : mutate(random, text, JSON_TOKENS, 50_000), sizes: sizes(random) };
  },
  async check({ product, text: template, sizes }) {
    const text = template.replace('"ROOT"', JSON.stringify(root)).toWellFormed();
    async function* stdin(): AsyncGenerator<Buffer> {
      yield* cut(Buffer.from(text), sizes);
    }
    const said = { stdout: '', stderr: '' };
    const into = (name: keyof typeof said) => ({ write: (more: string) => (said[name] += more) });
    const io = { stdin: stdin(), stdout: into('stdout'), stderr: into('stderr'), cwd: () => root };
    const code = await run([product, '--root', root], { ...io, env: {} });
    if (code !== 0) {
      assert.deepEqual([code, said.stdout], [2, ''], 'a failure does not block');
      assert.match(said.stderr, /The hook's request/, 'a failure does not name its cause');
      return;
    }
    const { decision, hookSpecificOutput } = JSON.parse(said.stdout);
    const verdict = decision ?? hookSpecificOutput?.permissionDecision;
    assert.ok(verdict !== 'ask' || product === 'claude', 'a product that runs the call after an ask was given one');
    if (readsDeniedFile(product, text.replace(/^\ufeff/, '')))
      assert.equal(verdict, 'deny', 'a denied read got through');
  },
};
