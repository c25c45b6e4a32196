import type { Command } from 'commander';
import { addTargetOption } from '../build-options.ts';
import { addShapeOptions } from '../shape-options.ts';
import { addToolchainOptions } from '../toolchain-options.ts';

const NOTES = `
Exit codes: 0 every model parses (or builds), 1 one is blocked, 2 wrong usage or a path that cannot be read,
3 no full answer.

Examples:
  trtscope check model.onnx
  trtscope check model.onnx --build --dim batch=1:4:8 --dim sequence=8:128:512
  trtscope check models/*.onnx --json`;

export function addCheckCommand(program: Command): void {
  const command = program
    .command('check')
    .description('ask TensorRT about every node, and list all that it refuses, with the reasons')
    .argument('<models...>', 'ONNX models')
    .option('--build', 'also try a build, and locate what fails in it')
    .option('--nodes', 'list every node, with its status and its output tensors')
    .option('--json', 'print one line of JSON for each model')
    .option('--html <file>', 'also save the check as one page that stands alone')
    .option('--markdown <file>', 'also save the check as Markdown, for a pull request')
    .addHelpText('after', NOTES);
  addShapeOptions(command.optionsGroup('Input sizes for --build (those left out get a trial range):'));
  addTargetOption(command.optionsGroup('TensorRT:'));
  addToolchainOptions(command).action(async (models: string[]) => {
    const { runCheck } = await import('../check/run-check.ts');
    await runCheck(models, command);
  });
}
