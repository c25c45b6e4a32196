import { CommanderError } from 'commander';
import { AppError, toFailure } from '../../app/base/errors.ts';
import { ModelFileError } from '../../app/model/onnx/file-fault.ts';
import { ExitCode, exitCodeOfFailure } from './exit-code.ts';
import { guardStreams } from './guard-streams.ts';
import { expandHomePaths } from './home-paths.ts';
import { createProgram } from './program.ts';
import { protectInputs } from './protect-inputs.ts';
import { printError } from './terminal.ts';
import { translateTrtexecWords } from './trtexec-words.ts';

/** Where the window would ask a question. */
const ADVICE: Partial<Record<string, string>> = {
  'would-replace-companion': 'Choose another name, or delete what you no longer need.',
};

const program = createProgram();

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

// In the window, the user is asked before a file is replaced.
program.hook('preAction', (_program, command) => {
  if (command !== program && command.name() !== 'serve') protectInputs(command);
});

guardStreams();

async function runCommand(): Promise<void> {
  const words = translateTrtexecWords(program, process.argv.slice(2));
  // In place, since the window is started with these too.
  process.argv = expandHomePaths(program, [...process.argv.slice(0, 2), ...words]);
  await program.parseAsync();
}

runCommand().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? ExitCode.fine : ExitCode.usage;
  } else {
    const { code, message } = toFailure(error);
    // Weights that are missed while a model is written are a path that cannot be read.
    const holdsNoModel = error instanceof ModelFileError && !code.startsWith('weights-');
    const stack = code === 'internal' && error instanceof Error ? error.stack : undefined;
    const lines = error instanceof AppError ? error.lines : (stack?.split('\n') ?? [message]);
    const advice = holdsNoModel ? error.fault.advice : ADVICE[code];
    printError(advice ? [`${message} ${advice}`] : lines);
    process.exitCode = holdsNoModel ? ExitCode.blocked : exitCodeOfFailure(code);
  }
});
