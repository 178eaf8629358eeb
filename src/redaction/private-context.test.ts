import { expect, test } from 'vitest';
import { createPrivateContext } from './private-context.js';

test('guidance and skills are bounded, and leave the history', () => {
  const context = createPrivateContext();
  const skills = [{ name: 'ship', description: 'Releases', body: 'Tag it.' }];
  const history = [
    { content: `Hi ${context.guidance('AGENTS.md', 'Use tabs.').text}` },
    context.skill(skills, 'ship').text,
  ];
  expect(context.strip(history)).toEqual([{ content: 'Hi [guidance removed]' }, '[guidance removed]']);
  expect(context.catalogue(skills).text).toMatch(/\n- ship: Releases\n/);
  expect(context.skill(skills, 'Ship').code).toBe('not_found');
  expect(context.guidance('AGENTS.md', 'a\n'.repeat(401)).code).toBe('too_large');
});

test('stripping keeps images, dates and the original, and reaches into instances', () => {
  class Message {
    content = '';
  }
  const context = createPrivateContext();
  const { text } = context.guidance('AGENTS.md', 'Use tabs.');
  const rest = { image: new Uint8Array([1, 2]), url: new URL('https://example.com'), at: new Date(0), none: undefined };
  const history = [{ text, ...rest }, Object.assign(new Message(), { content: JSON.stringify({ text }) })];
  expect(context.strip(history)).toStrictEqual([
    { text: '[guidance removed]', ...rest },
    Object.assign(new Message(), { content: '{"text":"[guidance removed]"}' }),
  ]);
  expect(history[0].text).toBe(text);
});
