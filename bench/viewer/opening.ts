/** From a file to its drawn graph. */
import { join } from 'node:path';
import { writeModel } from '../../app/model/onnx/write-model.ts';
import { median, repeat, seconds, type BenchOptions, type Row } from '../rows.ts';
import { transformerModel } from './made-models.ts';
import { openInNetron } from './netron.ts';
import { memoryOfTrtscope, openInTrtscope, withFolder } from './trtscope.ts';

const megabytes = (value: number) => `${Math.round(value)} MB`;

/** In turns, so that a change in the machine's load falls on both. */
async function sideBySide({ models, netron, runs }: BenchOptions, ours: string, theirs: string) {
  const pairs = await repeat(runs, async () => ({
    ...(await openInTrtscope(join(models, `${ours}.onnx`))),
    netron: await openInNetron(netron, join(models, `${theirs}.onnx`)),
  }));
  const of = (key: keyof (typeof pairs)[0]) => median(pairs.map((pair) => pair[key]));
  return { ours: of('drawn'), whole: of('whole'), netron: of('netron') };
}

export async function openingRows(options: BenchOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const name of ['kokoro', 'piper']) {
    const { ours, whole, netron } = await sideBySide(options, name, name);
    rows.push({
      work: `File to drawn graph, \`${name}\``,
      ours: `${seconds(ours)}: ${(netron / ours).toFixed(1)} times as fast; the whole window in ${seconds(whole)}`,
      peer: `Netron: ${seconds(netron)}`,
      goal: 'at least 15 times as fast',
      met: netron / ours >= 15,
    });
  }
  return rows;
}

export async function largeModelRows(options: BenchOptions): Promise<Row[]> {
  const { ours, netron } = await sideBySide(options, 'llama-50k', 'llama-functions');
  const memory = await memoryOfTrtscope(join(options.models, 'llama-50k.onnx'));
  return [
    {
      work: 'File to drawn graph, `llama-50k`',
      ours: seconds(ours),
      peer: `Netron on \`llama-functions\`: ${seconds(netron)}`,
      goal: 'sooner',
      met: ours < netron,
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
        time: median((await repeat(runs, () => openInTrtscope(path))).map(({ drawn }) => drawn)),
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
