import { join } from 'node:path';
import { Option, type Command } from 'commander';
import { AppError } from '../../../app/base/errors.ts';
import { CALLER_KINDS, type CallerKind } from '../../../app/tasks/callers/contract.ts';
import { printable, wrap } from '../terminal.ts';

const EXAMPLES = `
It reads the record that lies beside the engine, and needs neither TensorRT nor a GPU.

Examples:
  trtscope caller model.engine --for python --output caller
  trtscope caller model.engine --for triton --output models`;

export function addCallerCommand(program: Command): void {
  program
    .command('caller')
    .description(
      'write code that runs an engine: Python, C++ with its CMake file, or a Triton model repository',
    )
    .argument('<engine>', 'an engine that trtscope built')
    .addOption(new Option('--for <kind>', 'what to write').choices(CALLER_KINDS).makeOptionMandatory())
    .requiredOption('-o, --output <folder>', 'a new or empty folder')
    .addHelpText('after', EXAMPLES)
    .action(async (engine: string, { for: kind, output }: { for: CallerKind; output: string }) => {
      if (!output.trim()) throw new AppError('bad-option', '--output takes the name of a folder.');
      const { writeCaller } = await import('../../../app/tasks/callers/generate-caller.ts');
      const { files, notes } = await writeCaller(engine, kind, output);
      for (const name of files) console.log(`Wrote ${printable(join(output, name))}`);
      for (const note of notes) console.log(wrap(printable(note), 0));
      console.log(`${printable(join(output, 'README.md'))} says how to run it.`);
    });
}
