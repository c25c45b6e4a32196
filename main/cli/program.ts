import { Command } from 'commander';
import { version } from '../../package.json';
import { addAllowFolderOption } from './allow-folder-option.ts';
import { addBuildCommand } from './commands/build.ts';
import { addCallerCommand } from './commands/caller.ts';
import { addCheckCommand } from './commands/check.ts';
import { addCompareCommand } from './commands/compare.ts';
import { addCutCommand } from './commands/cut.ts';
import { addDiffCommand } from './commands/diff.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addFixCommand } from './commands/fix.ts';
import { addInspectCommand } from './commands/inspect.ts';
import { addInstallCommand } from './commands/install.ts';
import { addPluginCommand } from './commands/plugin.ts';
import { addQuantizeCommand } from './commands/quantize.ts';
import { addRunCommand } from './commands/run.ts';
import { addSamplesCommand } from './commands/samples.ts';
import { addServeCommand, addWindowCommand } from './commands/serve.ts';

/** Every command with its flags. docs/commands.md is generated from this. */
export function createProgram(): Command {
  const program = new Command('trtscope')
    .description(
      'See what NVIDIA TensorRT accepts and refuses in an ONNX model, fix it, and export an engine.',
    )
    .version(version)
    .enablePositionalOptions()
    .showHelpAfterError('Add --help for the usage.')
    .exitOverride();

  for (const addCommand of [
    addServeCommand,
    addCheckCommand,
    addBuildCommand,
    addInspectCommand,
    addCallerCommand,
    addFixCommand,
    addQuantizeCommand,
    addRunCommand,
    addCutCommand,
    addDiffCommand,
    addCompareCommand,
    addPluginCommand,
    addDoctorCommand,
    addInstallCommand,
    addSamplesCommand,
  ]) {
    addCommand(program);
  }
  for (const command of program.commands) {
    const readsModels = command.registeredArguments.some((argument) => /^models?$/i.test(argument.name()));
    if (readsModels && command.name() !== 'serve') addAllowFolderOption(command);
  }
  addWindowCommand(program.usage('[options] [model]\n       trtscope <command> [options]'));
  return program;
}
