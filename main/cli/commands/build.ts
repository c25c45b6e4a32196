import { Option, type Command } from 'commander';
import { addBuildOptions } from '../build-options.ts';
import { addDataOptions } from '../input-options.ts';
import { addPlanOptions } from '../plan-options.ts';
import { addShapeOptions } from '../shape-options.ts';
import { addToolchainOptions } from '../toolchain-options.ts';

const EXAMPLE = `
The engine's record is written beside it, as model.engine.record.json.

Examples:
  trtscope build model.onnx --saveEngine=model.engine --fp16 --dim batch=1:4:8
  trtscope build model.onnx --saveEngine=model.engine --fix --precision auto --data samples --dim batch=1:8:32
  trtscope build retrained.onnx --saveEngine=new.engine --recipe model.engine.record.json`;

export function addBuildCommand(program: Command): void {
  const command = program
    .command('build')
    .description('export an engine; where a GPU can load it, also run it and compare it with ONNX Runtime')
    .argument('<model>', 'an ONNX model')
    .requiredOption('--saveEngine <file>', 'where to write the engine')
    .option('--recipe <record>', "repeat the build that an engine's record describes; other flags change it")
    .option('--json', 'print the report as one line of JSON')
    .addHelpText('after', EXAMPLE);
  addShapeOptions(command.optionsGroup('Input sizes (never guessed):'));
  addPlanOptions(command);
  addBuildOptions(command.optionsGroup('Builder:'));
  command
    .optionsGroup('After the build:')
    .addOption(new Option('--skipInference', 'do not run the engine').conflicts(['dumpProfile', 'seed']));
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
