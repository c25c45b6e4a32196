import { Command } from 'commander';
import { expect, test } from 'vitest';
import { splitCommands } from '../../../app/base/shell-words.ts';
import { addBuildCommand } from '../commands/build.ts';
import { addRunCommand } from '../commands/run.ts';
import { causeCommand } from './cause-command.ts';

function parse(words) {
  const program = new Command().enablePositionalOptions().exitOverride();
  addBuildCommand(program);
  addRunCommand(program);
  for (const command of program.commands) command.action(() => {});
  program.parse(words, { from: 'user' });
  return program.commands.find((command) => command.name() === words[0]);
}

test('the command keeps the inputs and the settings of the build, and run takes it', () => {
  const flags = '--saveEngine a.engine --optShapes=x:4x8 --fp16 --vc --seed 7 --dumpProfile --json'.split(
    ' ',
  );
  const build = parse(['build', '--data', 'my samples.npz', 'my model.onnx', ...flags]);
  const [[, ...words]] = splitCommands(causeCommand(build, 'my model.onnx', 'a.wrong.engine'));
  const run = parse(words);
  expect(run.args).toEqual(['my model.onnx']);
  expect(run.opts()).toEqual({
    against: 'a.wrong.engine',
    data: 'my samples.npz',
    fp16: true,
    vc: true,
    versionCompatible: true,
    allowHostCode: true,
    seed: 7,
    profilingVerbosity: 'detailed',
  });
});
