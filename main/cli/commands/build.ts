import { Option, type Command } from 'commander';
import { addBuildOptions } from '../build-options.ts';
import { addDataOptions } from '../input-options.ts';
import { addShapeOptions } from '../shape-options.ts';
import { addToolchainOptions } from '../toolchain-options.ts';

const EXAMPLE = `
Example:
  trtscope build model.onnx --saveEngine=model.engine --fp16 --dim batch=1:4:8`;

export function addBuildCommand(program: Command): void {
  const command = program
    .command('build')
    .description('export an engine; where a GPU can load it, also run it and compare it with ONNX Runtime')
    .argument('<model>', 'an ONNX model')
    .requiredOption('--saveEngine <file>', 'where to write the engine')
    .option('--json', 'print the report as one line of JSON')
    .addHelpText('after', EXAMPLE);
  addShapeOptions(command.optionsGroup('Input sizes (never guessed):'));
  addBuildOptions(command.optionsGroup('Builder:'));
  command
    .optionsGroup('After the build:')
    .addOption(
      new Option('--skipInference', 'do not run the engine').conflicts([
        'data',
        'loadInputs',
        'dumpProfile',
        'seed',
      ]),
    );
  addDataOptions(command)
    .option('--seed <N>', 'for the values of the other inputs (default: 1)')
    .addOption(
      new Option('--dumpProfile', "list each layer's time, precision and ONNX nodes").implies({
        profilingVerbosity: 'detailed',
      }),
    );
  addToolchainOptions(command).action(async (model: string) => {
    const { runBuild } = await import('../build/run-build.ts');
    await runBuild(model, command);
  });
}
