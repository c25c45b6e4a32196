import { Option, type Command } from 'commander';
import { collect } from '../repeatable.ts';
import { addToolchainOptions } from '../toolchain-options.ts';

const EXAMPLES = `
--to, --from and --node may be repeated. Build a piece as any other model, with "trtscope build".

Examples:
  trtscope cut model.onnx --output backbone.onnx --to /backbone/Relu_output_0
  trtscope cut model.onnx --output layer0.onnx --node '/encoder/layer.0/*'
  trtscope cut model.onnx --output trunk.onnx --supported
  trtscope cut model.onnx --output repro.onnx --repro`;

function repeatable(flags: string, description: string): Option {
  return new Option(flags, description).argParser(collect);
}

export function addCutCommand(program: Command): void {
  const command = program
    .command('cut')
    .description('save a part of a model, or the smallest model that draws the same error')
    .argument('<model>', 'an ONNX model')
    .requiredOption('--output <file>', 'where to write the new model')
    .option('--json', 'print what was written as one line of JSON')
    .addHelpText('after', EXAMPLES)
    .optionsGroup('The part (one kind):')
    .addOption(repeatable('--to <tensor>', 'everything up to this tensor'))
    .addOption(repeatable('--from <tensor>', 'start at this tensor, which becomes an input'));
  const earlier = ['to', 'from'];
  for (const kind of [
    repeatable('--node <name>', 'these nodes; * stands for any text'),
    new Option('--subgraph <N>', 'the Nth subgraph of the check, counted from 1'),
    new Option('--supported', 'all that TensorRT can compute before the first nodes that it refuses'),
    new Option('--repro [N]', "the smallest model with the error of the check's Nth cause (default: 1)"),
  ]) {
    command.addOption(kind.conflicts(earlier));
    earlier.push(kind.attributeName());
  }
  command
    .option('--keep-weights', "with --repro: keep the model's own weights")
    .option('--build', 'let the check also try a build, so that what fails in it counts');
  addToolchainOptions(command).action(async (model: string) => {
    const { runCut } = await import('../cut/run-cut.ts');
    await runCut(model, command);
  });
}
