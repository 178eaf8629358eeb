import { expect, test, vi } from 'vitest';

test.each(['ai', 'openai-agents', 'langchain'])('the %s example asks once, and writes the file', async (name) => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  await import(/* @vite-ignore */ `./${name}.ts`);
  expect(log.mock.calls).toEqual([[expect.stringMatching(/^Approving: .*hello\.txt/)], ['Hello.']]);
  log.mockRestore();
});
