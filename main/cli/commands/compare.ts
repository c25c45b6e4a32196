import type { Command } from 'commander';
import { collect } from '../repeatable.ts';
import { addShapeOptions } from '../shape-options.ts';
import { addParserOptions } from '../toolchain-options.ts';

const NOTES = `
With one --tensorrt, the default installation is compared with it. With none, all are, oldest first.
Exit codes: 0 the last installation takes the model, 1 it is blocked there, 2 wrong usage, 3 no full answer.

Examples:
  trtscope compare model.onnx
  trtscope compare model.onnx --tensorrt 1.4 --tensorrt 1.7 --build`;

export function addCompareCommand(program: Command): void {
  const command = program
    .command('compare')
    .description('check a model with several installations, and list what an upgrade fixes or breaks')
    .argument('<model>', 'an ONNX model')
    .option(
      '--tensorrt <dir>',
      'an installation, by folder or version; repeat it in the order of the upgrade',
      collect,
    )
    .option('--build', 'also try a build with each')
    .option('--json', 'print one JSON object')
    .addHelpText('after', NOTES);
  addShapeOptions(command.optionsGroup('Input sizes for --build (those left out get a trial range):'));
  addParserOptions(command).action(async (model: string) => {
    const { runCompare } = await import('../compare/run-compare.ts');
    await runCompare(model, command);
  });
}
