/** From a file to a window that answers a click. */
import { join } from 'node:path';
import { writeModel } from '../../app/model/onnx/write-model.ts';
import { median, repeat, seconds, type BenchOptions, type Row } from '../rows.ts';
import { transformerModel } from './made-models.ts';
import { openInNetron } from './netron.ts';
import { memoryOfTrtscope, openInTrtscope, withFolder } from './trtscope.ts';

const megabytes = (value: number) => `${Math.round(value)} MB`;

/** In turns, so that a change in the machine's load falls on both. */
async function sideBySide(runs: number, ours: () => Promise<number>, peer: () => Promise<number>) {
  const pairs = await repeat(runs, async () => ({ ours: await ours(), peer: await peer() }));
  return { ours: median(pairs.map((pair) => pair.ours)), peer: median(pairs.map((pair) => pair.peer)) };
}

export async function openingRows({ models, netron, runs }: BenchOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const name of ['kokoro', 'piper']) {
    const model = join(models, `${name}.onnx`);
    const { ours, peer } = await sideBySide(
      runs,
      () => openInTrtscope(model),
      () => openInNetron(netron, model),
    );
    rows.push({
      work: `File to answered click, \`${name}\``,
      ours: `${seconds(ours)}: ${(peer / ours).toFixed(1)} times as fast`,
      peer: `Netron: ${seconds(peer)}`,
      goal: 'at least 10 times as fast',
      met: peer / ours >= 10,
    });
  }
  return rows;
}

export async function largeModelRows({ models, release, runs }: BenchOptions): Promise<Row[]> {
  if (!release) throw new Error('It needs --release, a built checkout of release 0.1.0.');
  const model = join(models, 'llama-50k.onnx');
  const { ours, peer } = await sideBySide(
    runs,
    () => openInTrtscope(model),
    () => openInTrtscope(model, release),
  );
  const memory = await memoryOfTrtscope(model);
  return [
    {
      work: 'File to answered click, `llama-50k`',
      ours: `${seconds(ours)}: ${(ours / peer).toFixed(2)} times as long`,
      peer: `Release 0.1.0: ${seconds(peer)}`,
      goal: 'at most 1.15 times as long',
      met: ours / peer <= 1.15,
    },
    {
      work: 'Peak memory, `llama-50k`',
      ours: megabytes(memory),
      peer: '',
      goal: 'under 1 GB',
      met: memory < 1000,
    },
  ];
}

export function scalingRows({ runs }: BenchOptions): Promise<Row[]> {
  return withFolder(async (folder) => {
    const measure = async (nodeCount: number) => {
      const path = join(folder, `${nodeCount}.onnx`);
      await writeModel(transformerModel(nodeCount), path);
      return {
        time: median(await repeat(runs, () => openInTrtscope(path))),
        memory: await memoryOfTrtscope(path),
      };
    };
    const [small, large] = [await measure(10_000), await measure(100_000)];
    return (['time', 'memory'] as const).map((what) => {
      const [format, ratio] = [what === 'time' ? seconds : megabytes, large[what] / small[what]];
      return {
        work: `100,000 nodes against 10,000: ${what}`,
        ours: `${format(large[what])} against ${format(small[what])}: ${ratio.toFixed(1)} times`,
        peer: '',
        goal: 'at most 12 times',
        met: ratio <= 12,
      };
    });
  });
}
