import type { Command } from 'commander';
import { addDeclarationOption, addPluginOptions } from '../custom-op-options.ts';

const TENSORRT_HELP = 'the installation of TensorRT 10 or 11 to use';
const actions = () => import('./plugin-actions.ts');

export function addPluginCommand(program: Command): void {
  const plugin = program
    .command('plugin')
    .description('list what plugin libraries hold, generate a plugin project, or compile the RoI plugins');

  const list = plugin
    .command('list')
    .description("load plugin libraries and list their creators; with none, list NVIDIA's own")
    .argument('[libraries...]', 'plugin libraries of either kind, whose code will run')
    .option('--tensorrt <dir>', TENSORRT_HELP)
    .option('--json', 'print one JSON object');
  addPluginOptions(list).action(async (libraries: string[]) =>
    (await actions()).listPlugins(libraries, list),
  );

  const generate = plugin
    .command('generate')
    .description('write a plugin project for a declared operator, complete but for its kernel')
    .argument('[operator]', 'its name; may be left out when --ops declares just one')
    .option('-o, --output <folder>', 'a new or empty folder (default: named after the operator)')
    .option('--model <file>', "take the operator's other attributes from this model's nodes")
    .option('--tensorrt <dir>', 'the installation whose headers CMake falls back on');
  addDeclarationOption(generate).action(async (operator?: string) =>
    (await actions()).generate(operator, generate),
  );

  const roi = plugin
    .command('roi')
    .description(
      'compile the shipped RoIAlign and RoIPool plugins with nvcc, and print the path of their library',
    )
    .option('--tensorrt <dir>', TENSORRT_HELP)
    .option('-o, --output <file>', 'copy the library here, to deploy it with an engine');
  roi.action(async () => (await actions()).compileRoi(roi));

  plugin
    .command('declarations')
    .description('print the shipped declarations, in the format of --ops')
    .action(async () => (await actions()).printDeclarations());
}
