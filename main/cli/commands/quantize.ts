import { Option, type Command } from 'commander';
import { TARGETS } from '../../../app/tasks/quantize/result/contract.ts';
import { errorShare } from '../error-share.ts';
import { addDataOptions } from '../input-options.ts';
import { addCalibrationOptions } from '../quantize/calibration-options.ts';
import { collect } from '../repeatable.ts';
import { addShapeOptions } from '../shape-options.ts';
import { addToolchainOptions } from '../toolchain-options.ts';

const EXAMPLES = `
The exit code is 4 when the budget cannot be held, and nothing is written then. It is 3 when the error could not be
measured, and 1 when TensorRT refuses the result.

Examples:
  trtscope quantize model.onnx --to fp16 --output half.onnx --data samples.npz
  trtscope quantize model.onnx --to fp16 --output half.onnx --keep-fp32 '/head/*' --keep-fp32 Softmax
  trtscope quantize model.onnx --to int8 --output int8.onnx --data images --max-error 3%`;

export function addQuantizeCommand(program: Command): void {
  const command = program
    .command('quantize')
    .description(
      'convert a model to FP16, BF16, INT8 or FP8 within an error budget, and save it as a new model',
    )
    .argument('<model>', 'an ONNX model; it is never changed')
    .addOption(
      new Option('--to <precision>', 'int8 and fp8 need --data').choices(TARGETS).makeOptionMandatory(),
    )
    .requiredOption('-o, --output <file>', 'where to write the converted model')
    .option(
      '--max-error <E>',
      'the largest error of an output (default: 1% for fp16, 3% for bf16, 5% for 8 bits and fewer)',
      errorShare,
    )
    .option(
      '--keep-fp32 <pattern>',
      'keep the nodes of this name or operator in FP32; * stands for any text; may be repeated',
      collect,
    )
    .option('--all', 'list every node with its precision and the reason')
    .option('--json', 'print the report as one line of JSON')
    .addHelpText('after', EXAMPLES);
  addCalibrationOptions(command);
  command.optionsGroup('Inputs (by default, made up), and sizes for made-up inputs and the trial build:');
  addDataOptions(command);
  addShapeOptions(command);
  addToolchainOptions(command).action(async (model: string) => {
    const { runQuantize } = await import('../quantize/run-quantize.ts');
    await runQuantize(model, command);
  });
}
