import type { Command } from 'commander';
import { addToolchainOptions } from '../toolchain-options.ts';

export function addInspectCommand(program: Command): void {
  const command = program
    .command('inspect')
    .description('show what an engine file holds, or why it does not load here')
    .argument('<engine>', 'an engine file')
    .option('--json', 'print the report as one line of JSON')
    .option('--device <N>', 'the GPU to load it on')
    .option('--allowHostCode', 'load a version-compatible engine, which runs the code inside it');
  addToolchainOptions(command).action(async (engine: string) => {
    const { runInspect } = await import('../build/run-inspect.ts');
    await runInspect(engine, command);
  });
}
