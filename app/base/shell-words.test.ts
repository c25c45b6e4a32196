import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { foldWords, joinWords, splitCommands } from './shell-words.ts';

const AWKWARD = [
  'plain',
  '',
  'my model.onnx',
  "it's",
  "--shapes='in:0':1x3",
  '$(echo no) `echo no`',
  'a\nb',
  '*',
  '~',
  '#1',
  'é;"\\',
];

it('quotes so that a real shell hands back the same words', () => {
  const printed = execFileSync('sh', ['-c', `printf '%s\\0' ${foldWords(AWKWARD, 'posix')}`], {
    encoding: 'utf8',
  });
  expect(printed.split('\0').slice(0, -1)).toEqual(AWKWARD);
});

it('splits what it quoted', () => {
  expect(splitCommands(foldWords(AWKWARD, 'posix'))).toEqual([AWKWARD]);
});

it('quotes commas and doubles quotes for PowerShell', () => {
  expect(joinWords(['C:\\m.onnx', '--shapes=a:1,b:2', "it's $x"], 'powershell')).toBe(
    "C:\\m.onnx '--shapes=a:1,b:2' 'it''s $x'",
  );
});

it.each([
  ['a \\\r\n --b ^\r\n --c `\n --d', ['a', '--b', '--c', '--d']],
  ['\ufeff--onnx=C:\\models\\m.onnx "D:\\my models\\x"', ['--onnx=C:\\models\\m.onnx', 'D:\\my models\\x']],
  ["--a=“b c” --shapes=\\'x:0\\':1", ['--a=b c', "--shapes='x:0':1"]],
  ["--a=b#c # it's not --d \\", ['--a=b#c']],
  ['REM --a\n:: --b\nc `# --d` \\\n --e', ['c', '--e']],
])('splits %j', (line, words) => {
  expect(splitCommands(line)).toEqual([words]);
});

it('keeps commands apart', () => {
  expect(splitCommands('cd x && a --b 2>log | tee --append; c\r\nd')).toEqual([
    ['cd', 'x'],
    ['a', '--b'],
    ['log'],
    ['tee', '--append'],
    ['c'],
    ['d'],
  ]);
});

it('refuses an unclosed quote', () => {
  expect(() => splitCommands('--a="b')).toThrow('does not close');
});
