import type { Command } from 'commander';
import { dirname } from 'node:path';
import { printable } from '../terminal.ts';

export function addSamplesCommand(program: Command): void {
  program
    .command('samples')
    .description('write the sample models into the cache folder, and print where they are')
    .action(async () => {
      const { listSamples, provideSample } = await import('../../../app/session/samples/samples.ts');
      const paths = listSamples().map(({ path }) => path);
      for (const path of paths) await provideSample(path);
      console.log(printable(dirname(paths[0]!)));
    });
}
