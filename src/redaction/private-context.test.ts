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
