import { expect, test } from 'vitest';
import { matchCommands } from './match-commands.ts';
import { matchesShortcut, shortcutLabels } from './shortcut.ts';

const press = (key, more = {}) => ({
  key,
  code: '',
  ctrlKey: false,
  metaKey: false,
  altKey: false,
  shiftKey: false,
  ...more,
});

test.each([
  ['Mod+O', press('o', { ctrlKey: true }), true],
  ['Mod+O', press('o', { metaKey: true }), true],
  ['Mod+O', press('o'), false],
  ['N', press('N'), true],
  ['N', press('N', { shiftKey: true }), false],
  ['Shift+N', press('N', { shiftKey: true }), true],
  ['N', press('n', { ctrlKey: true }), false],
  ['N', press('т', { code: 'KeyN' }), true],
  ['N', press('b', { code: 'KeyN' }), false],
  ['?', press('?', { shiftKey: true }), true],
  ['+', press('+', { shiftKey: true }), true],
  ['Alt+Left', press('ArrowLeft', { altKey: true }), true],
])('%s against %j is %s', (shortcut, event, matches) => {
  expect(matchesShortcut(shortcut, event)).toBe(matches);
});

test('the plus key is not taken for a separator', () => {
  expect(shortcutLabels('Shift++')).toEqual(['Shift', '+']);
});

test('the palette ranks a title’s start over its middle, and that over a keyword', () => {
  const commands = [
    { title: 'Cancel the check', menu: 'Model', keywords: 'stop build' },
    { title: 'Try a build', menu: 'Model' },
    { title: 'Build settings', menu: 'File' },
    { title: 'Back', menu: 'Go' },
  ];
  const titles = (typed) => matchCommands(commands, typed).map(({ title }) => title);
  expect(titles('BUILD')).toEqual(['Build settings', 'Try a build', 'Cancel the check']);
  expect(titles('build try')).toEqual(['Try a build']);
  expect(titles('')).toHaveLength(4);
});
