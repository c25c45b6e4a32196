import { Command, CommanderError } from 'commander';
import { toFailure } from '../../app/base/errors.ts';
import { ModelFileError } from '../../app/model/onnx/file-fault.ts';
import { version } from '../../package.json';
import { addAllowFolderOption } from './allow-folder-option.ts';
import { addBuildCommand } from './commands/build.ts';
import { addCheckCommand } from './commands/check.ts';
import { addCompareCommand } from './commands/compare.ts';
import { addCutCommand } from './commands/cut.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addFixCommand } from './commands/fix.ts';
import { addInspectCommand } from './commands/inspect.ts';
import { addInstallCommand } from './commands/install.ts';
import { addPluginCommand } from './commands/plugin.ts';
import { addServeCommand, addWindowCommand } from './commands/serve.ts';
import { ExitCode, exitCodeOfFailure } from './exit-code.ts';
import { expandHomePaths } from './home-paths.ts';
import { clearProgress, paint, printable } from './terminal.ts';

const program = new Command('trtscope')
  .description('See what NVIDIA TensorRT accepts and refuses in an ONNX model, fix it, and export an engine.')
  .version(version)
  .enablePositionalOptions()
  .showHelpAfterError('Add --help for the usage.')
  .exitOverride();

for (const addCommand of [
  addServeCommand,
  addCheckCommand,
  addBuildCommand,
  addInspectCommand,
  addFixCommand,
  addCutCommand,
  addCompareCommand,
  addPluginCommand,
  addDoctorCommand,
  addInstallCommand,
]) {
  addCommand(program);
}
for (const command of program.commands) {
  const readsModels = command.registeredArguments.some((argument) => /^models?$/i.test(argument.name()));
  if (readsModels && command.name() !== 'serve') addAllowFolderOption(command);
}
addWindowCommand(program.usage('[options] [model]\n       trtscope <command> [options]'));

// In `trtscope --tensorrt DIR check MODEL` the option is read as the window's, and must not get lost.
program.hook('preSubcommand', (_program, command) => {
  for (const option of program.options) {
    const key = option.attributeName();
    if (program.getOptionValueSource(key) !== 'cli') continue;
    if (!command.options.some(({ long }) => long === option.long)) {
      program.error(`error: '${command.name()}' has no option '${option.long}'`);
    }
    command.setOptionValueWithSource(key, program.getOptionValue(key), 'cli');
  }
});

// `trtscope check … | head` closes the pipe early, which is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

// In place, since the window is started with these too.
process.argv = expandHomePaths(program, process.argv);

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? ExitCode.fine : ExitCode.usage;
  } else {
    const { code, message } = toFailure(error);
    // Weights that are missed while a model is written are a path that cannot be read.
    const holdsNoModel = error instanceof ModelFileError && !code.startsWith('weights-');
    const stack = code === 'internal' && error instanceof Error ? error.stack : undefined;
    const text = holdsNoModel ? `${message} ${error.fault.advice}` : (stack ?? message);
    clearProgress();
    process.stderr.write(`${paint('red', 'error:', process.stderr)} ${printable(text)}\n`);
    process.exitCode = holdsNoModel ? ExitCode.blocked : exitCodeOfFailure(code);
  }
});
