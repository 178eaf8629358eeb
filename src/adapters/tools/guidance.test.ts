import { expect, test } from 'vitest';
import { setup } from '../../gate/gate.fixture.js';
import { loadGuidance } from './guidance.js';

const jump = '\ufeff---\r\nname: "jump"\r\ndescription: >\r\n  How to\r\n  jump\r\n---\r\nHigh.\r\n';

test('gives the instructions and the catalogue, a body only on request, and can take them out again', async () => {
  const { chat } = setup({ files: { 'AGENTS.md': 'Use tabs.', 'skills/jump/SKILL.md': jump } });
  const { text, warnings, skill, strip } = await loadGuidance(chat);
  expect(text).toMatch(/Use tabs.*jump: How to jump/s);
  expect([text.includes('High.'), warnings]).toEqual([false, []]);
  expect(skill('jump').text).toContain('High.');
  expect(strip(text + skill('jump').text)).not.toMatch(/tabs|jump|High/);
});

test('a project without guidance gets no text and no warning', async () => {
  expect(await loadGuidance(setup().chat)).toMatchObject({ text: '', warnings: [] });
});

test('what the policy asks about, or is no skill, is left out, and leaves no card waiting', async () => {
  const files = { 'AGENTS.md': 'Shout.', 'skills/bare/SKILL.md': 'Shout.', 'skills/Upper/SKILL.md': jump };
  const { chat, gate } = setup({ files, wait: true, config: { rules: [{ verdict: 'ask', read: 'AGENTS.md' }] } });
  expect(await loadGuidance(chat)).toMatchObject({ text: '', warnings: { length: 3 } });
  expect((await gate.list({ status: 'pending' })).proposals).toEqual([]);
});
