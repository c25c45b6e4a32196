/**
 * The time and memory of comparing all tensors of two models, beside Polygraphy. Linux only: it reads /proc.
 *   npm run bench:values -- MODEL DATA.npz [--python PATH] [--runs N] [peer] [samples]
 */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { packageRoot } from '../../app/base/paths.ts';
import { readModel } from '../../app/model/onnx/read-model.ts';
import { writeModel } from '../../app/model/onnx/write-model.ts';
import { seededRandom } from '../../app/runtime/data/seeded-inputs.ts';
import { plantFault } from '../../e2e/testing/planted-fault.ts';
import { CLI } from '../../e2e/testing/run-cli.ts';
import { processCost, type ProcessCost } from '../process-cost.ts';
import { median } from '../rows.ts';

/** Polygraphy keeps every tensor of every sample, so 64 would not fit in most machines. */
const PEER_SAMPLES = 4;
/** What a sample leaves behind does not depend on its length, and short ones keep the benchmark short. */
const STREAMED_TOKENS = 16;
/** The collector's timing moves a peak by about this much. */
const SAME_MEMORY = 1.05;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { python: { type: 'string', default: 'python3' }, runs: { type: 'string', default: '3' } },
});
const [modelPath, dataPath, ...chosen] = positionals;
if (!modelPath || !dataPath) throw new Error('Name a model of text, and a .npz file of its inputs.');
const folder = mkdtempSync(join(tmpdir(), 'trtscope-bench-'));
const otherPath = join(folder, 'other.onnx');

function samplesFile(count: number, tokens: number | 'None'): string {
  const path = join(folder, `${count}.npz`);
  const script = `import numpy as np, sys
np.savez(sys.argv[2], **{name: array[np.arange(${count}) % len(array), :${tokens}] for name, array in np.load(sys.argv[1]).items()})`;
  execFileSync(values.python, ['-c', script, dataPath!, path]);
  return path;
}

async function cost(program: string, args: string[]): Promise<ProcessCost> {
  const measured = await processCost(program, args);
  if (measured.code !== 4)
    throw new Error(`${program} ${args.join(' ')} exited with ${measured.code}, and should find the fault.`);
  return measured;
}

const ours = (data: string) =>
  cost(process.execPath, [CLI, 'run', modelPath, '--against', otherPath, '--data', data, '--json']);

function printRow(work: string, unit: string, first: number, second: number, goal: number): void {
  const figure = (value: number) => `${value.toFixed(unit === 's' ? 1 : 0)} ${unit}`;
  const met = first / second <= goal;
  console.log(
    `| ${work} | ${figure(first)} | ${figure(second)} | ${(first / second).toFixed(2)} | ${goal} | ${met ? 'yes' : 'no'} |`,
  );
  if (!met) process.exitCode = 1;
}

try {
  const { model } = await readModel(modelPath);
  await writeModel(plantFault(model, 'operator', seededRandom(1, 'fault')).model, otherPath);
  console.log('| Work | trtscope | Beside | Ratio | At most | Met |\n|---|---|---|---|---|---|');
  if (!chosen.length || chosen.includes('peer')) {
    const data = samplesFile(PEER_SAMPLES, 'None');
    const peer = [join(packageRoot(), 'bench/values/polygraphy-compare.py'), modelPath, otherPath, data];
    const runs: ProcessCost[][] = [];
    while (runs.length < Number(values.runs)) runs.push([await ours(data), await cost(values.python, peer)]);
    for (const [field, work, unit] of [
      ['wall', 'Time', 's'],
      ['cpu', 'CPU time', 's'],
      ['memory', 'Memory', 'MB'],
    ] as const) {
      const of = (side: number) => median(runs.map((run) => run[side]![field]));
      printRow(`${work} for ${PEER_SAMPLES} samples, beside Polygraphy`, unit, of(0), of(1), 0.5);
    }
  }
  if (!chosen.length || chosen.includes('samples')) {
    const few = await ours(samplesFile(64, STREAMED_TOKENS));
    const many = await ours(samplesFile(640, STREAMED_TOKENS));
    printRow('Memory for 640 samples, beside 64', 'MB', many.memory, few.memory, SAME_MEMORY);
  }
} finally {
  rmSync(folder, { recursive: true });
}
