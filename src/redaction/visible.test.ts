import { expect, test } from 'vitest';
import { showInvisible } from './visible.js';

test.each(['می\u200cخواهم', 'क्\u200dष', '👩🏽\u200d💻 ❤\ufe0f 1\ufe0f\u20e3', 'a\tb\r\n'])(
  'leaves %s alone',
  (text) => {
    expect(showInvisible(text)).toBe(text);
  },
);

test('shows controls and hidden characters', () => {
  expect(showInvisible('\x1b\r\u202ea\u200d\u{e0041}')).toBe('⟨U+001B⟩⟨U+000D⟩⟨U+202E⟩a⟨U+200D⟩⟨U+E0041⟩');
});
