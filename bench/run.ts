/** `npm run bench`: measures the speed goals beside Netron, dagre and TensorRT's own bindings. */
import { Argument, Command, InvalidArgumentError } from 'commander';
import { execFileSync } from 'node:child_process';
import { cpus, loadavg, totalmem } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { checkSpeed } from './check-speed.ts';
import type { BenchOptions, Row } from './rows.ts';
import { crossingRows } from './viewer/crossings.ts';
import { interactionRows } from './viewer/interaction.ts';
import { largeModelRows, openingRows, scalingRows } from './viewer/opening.ts';
import { valuesRows } from './viewer/values.ts';

const PARTS: Record<string, (options: BenchOptions) => Promise<Row[]>> = {
  open: openingRows,
  large: largeModelRows,
  scaling: scalingRows,
  frames: interactionRows,
  values: valuesRows,
  crossings: crossingRows,
  check: checkSpeed,
};

function parseRuns(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It is a whole number, 1 or more.');
  return Number(text);
}

const printLine = (...cells: string[]) => console.log(`| ${cells.join(' | ')} |`);

const command = new Command('npm run bench --')
  .description('Prints a Markdown table, and exits with 1 if a goal is missed. See docs/performance.md.')
  .addArgument(new Argument('[rows...]', 'the rows to measure; all by default').choices(Object.keys(PARTS)))
  .requiredOption('--models <folder>', 'the folder that holds the models', (folder) => resolve(folder))
  .option('--netron <program>', 'from "pip install netron"', 'netron')
  .option('--release <folder>', 'a built checkout of release 0.1.0', (folder) => resolve(folder))
  .option('--python <program>', 'a Python that has tensorrt_rtx', 'python3')
  .option('--runs <count>', 'the median of this many runs is reported', parseRuns, 3)
  .parse();

execFileSync(process.execPath, [fileURLToPath(new URL('../scripts/bundle.js', import.meta.url))], {
  stdio: 'inherit',
});
const machine = `${cpus().length} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${machine}, Node ${process.versions.node}, load ${loadavg()[0]!.toFixed(1)} at the start.\n`);
printLine('Work', 'trtscope', 'Peer', 'Goal', 'Met');
printLine('---', '---', '---', '---', '---');
for (const part of command.args.length > 0 ? command.args : Object.keys(PARTS)) {
  try {
    for (const { work, ours, peer, goal, met } of await PARTS[part]!(command.opts())) {
      printLine(work, ours, peer, goal, met ? 'yes' : '**no**');
      if (!met) process.exitCode = 1;
    }
  } catch (error) {
    console.error(
      `"${part}" could not be measured: ${error instanceof Error ? error.message : String(error)}`,
    );
    process.exitCode = 2;
  }
}
