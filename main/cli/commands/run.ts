import { InvalidArgumentError, Option, type Command } from 'commander';
import { addBuildOptions } from '../build-options.ts';
import { errorShare } from '../error-share.ts';
import { addDataOptions } from '../input-options.ts';
import { collect } from '../repeatable.ts';
import { addToolchainOptions } from '../toolchain-options.ts';

const EXAMPLES = `
The exit code is 4 when the two sides differ by more than --max-error, and 3 when a part could not be computed.

Examples:
  trtscope run model.onnx --data samples.npz
  trtscope run model.onnx --data samples.npz --tensor /encoder/Add_output_0 --output add.npy
  trtscope run model.onnx --data samples.npz --against half.onnx
  trtscope run model.onnx --data samples.npz --against half.onnx --repro repro
  trtscope run model.onnx --data samples.npz --against model.engine --fp16`;

function wholeNumber(least: number) {
  return (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`It takes a whole number from ${least} up.`);
  };
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description(
      "run a model on the CPU: every tensor's values, or where the error of a model or an engine starts",
    )
    .argument('<model>', 'an ONNX model; with --against, the reference')
    .option('--all', 'list every tensor, the weights too')
    .option('--json', 'print the report as one line of JSON')
    .addHelpText('after', EXAMPLES)
    .optionsGroup('Where the error starts:')
    .option('--against <file>', 'compare with this other ONNX model, or with this engine on a GPU')
    .option(
      '--max-error <E>',
      'the largest error of an output that still matches (default: by precision)',
      errorShare,
    )
    .option('--repro <folder>', 'save a culprit there, as two small models and their inputs')
    .option('--culprit <N>', 'with --repro: the Nth culprit (default: 1)', wholeNumber(1))
    .optionsGroup('One tensor:')
    .addOption(new Option('--tensor <name>', 'save the values of this tensor').conflicts(['against', 'all']))
    .option('-o, --output <file>', 'with --tensor: the .npy file to write')
    .option('--sample <N>', 'with --tensor: the sample, counted from 0 (default: 0)', wholeNumber(0))
    .optionsGroup('Inputs (by default, one made-up sample):')
    .option('--dim <NAME=SIZE>', 'the size of a dynamic dimension in every input, as batch=4', collect)
    .option(
      '--shapes <shapes>',
      "the sizes of made-up inputs, or of an engine's batch, as input:1x3x224x224",
    );
  addDataOptions(command);
  const general = command.options.length;
  command
    .optionsGroup('With --against an engine (give the flags that it was built with):')
    .option('--built-from <file>', 'the ONNX model that it was built from, if that is not the reference')
    .option('--allowHostCode', 'load a version-compatible engine, which runs the code inside it')
    .option('--seed <N>', 'for the values of made-up inputs (default: 1)', wholeNumber(0));
  addToolchainOptions(addBuildOptions(command));
  const forEngines = command.options.slice(general);
  command.action(async (model: string) => {
    const { runModel } = await import('../run/run-model.ts');
    await runModel(model, command, forEngines);
  });
}
