import { Option, type Command } from 'commander';
import { addTargetOption } from '../build-options.ts';
import { addFixOptions } from '../fix-options.ts';
import { addDataOptions } from '../input-options.ts';
import { addShapeOptions } from '../shape-options.ts';
import { addToolchainOptions } from '../toolchain-options.ts';

const EXAMPLES = `
Examples:
  trtscope fix model.onnx --output fixed.onnx
  trtscope fix model.onnx --output fixed.onnx --allow-interface-change --data samples.npz
  trtscope fix model.onnx --output half.onnx --fp16`;

export function addFixCommand(program: Command): void {
  const command = program
    .command('fix')
    .description('rewrite what TensorRT refuses, prove each rewrite in ONNX Runtime, and save a new model')
    .argument('<model>', 'an ONNX model; it is never changed')
    .requiredOption('-o, --output <file>', 'where to write the fixed model')
    .option('--json', 'print the report as one line of JSON')
    .addHelpText('after', EXAMPLES)
    .optionsGroup('Which fixes (by default, those proved to keep the inputs, outputs and results):');
  addFixOptions(command)
    .addOption(
      new Option('--require-proof', 'leave out a fix that cannot be proved (the default)').conflicts(
        'allowUnproved',
      ),
    )
    .optionsGroup('Other changes:')
    .option('--relink <file>', 'read the missing weights from this file')
    .option('--pin-shapes <shapes>', 'fix the sizes of inputs, as image:1x3x224x224')
    .option('--fp16', 'convert to FP16 after the fixes; inputs and outputs stay FP32')
    .optionsGroup('Inputs for the proof (--shapes) and the trial builds (by default, trtscope chooses):');
  addDataOptions(command);
  addShapeOptions(command);
  addTargetOption(command.optionsGroup('TensorRT:'));
  addToolchainOptions(command).action(async (model: string) => {
    const { runFix } = await import('../fix/run-fix.ts');
    await runFix(model, command);
  });
}
