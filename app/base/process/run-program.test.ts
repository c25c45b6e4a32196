import { expect, test } from 'vitest';
import { runProgram } from './run-program.ts';

const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;

test('a missing program leaves no timer that would keep a command from ending', async () => {
  const before = timers();
  const { ok, output } = await runProgram('trtscope-no-such-program', [], { timeout: 600_000 });
  expect([ok, output]).toEqual([false, expect.stringContaining('ENOENT')]);
  expect(timers()).toBeLessThanOrEqual(before);
});

test('a program that outlasts its time is stopped', async () => {
  const { ok } = await runProgram(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { timeout: 50 });
  expect(ok).toBe(false);
});
