/** Each form of data gives single samples. Batches are made here, once for all forms. */
import { formatCount, formatNumber } from '../../base/counts.ts';
import { rawTensor } from '../../model/onnx/make.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { readTensorBytes } from '../../model/onnx/tensor-data.ts';
import type { Batch, BatchOptions, DataOrigin, DataSet } from './data-set.ts';

export interface Stacking {
  /** The inputs in which a sample is one row. The others are the same for all samples. */
  readonly inputs: ReadonlySet<string>;
  /** Null where the model leaves the batch size open. */
  readonly fixedSize: number | null;
}

export interface SampleSource {
  /** Where the samples come from, such as a file's name. Null when they are made up. */
  readonly place: string | null;
  readonly count: number;
  readonly madeUpInputs?: readonly string[];
  readonly notes?: readonly string[];
  /** Null when each sample is a complete set of inputs, which is run alone. */
  readonly stacking: Stacking | null;
  name?(sample: number): string;
  /** The model's inputs for each of these samples, which are in ascending order. */
  read(samples: readonly number[], signal?: AbortSignal): AsyncIterable<readonly Tensor[]>;
}

export function dataSetOf(source: SampleSource, chosen?: readonly number[]): DataSet {
  const { place, madeUpInputs = [], notes = [] } = source;
  const samples = chosen ?? Array.from({ length: source.count }, (_, sample) => sample);
  const origin: DataOrigin = place === null ? 'made-up' : madeUpInputs.length ? 'mixed' : 'user';
  const share = samples.length < source.count ? `${formatNumber(samples.length)} of ` : '';
  const whole =
    place === null
      ? formatCount(source.count, 'made-up sample')
      : `${formatCount(source.count, 'sample')} from ${place}`;
  const rest = origin === 'mixed' ? `, with made-up values for ${madeUpInputs.join(', ')}` : '';
  return {
    origin,
    madeUpInputs,
    description: share + whole + rest,
    notes,
    count: samples.length,
    sampleName: (sample) => source.name?.(sample) ?? `sample ${sample}`,
    batches: (options = {}) => batchesOf(source, samples, options),
    filter: (keep) =>
      dataSetOf(
        source,
        samples.filter((_, position) => keep(position)),
      ),
  };
}

async function* batchesOf(
  source: SampleSource,
  samples: readonly number[],
  { batchSize = 1, fill = false, signal }: BatchOptions,
): AsyncIterable<Batch> {
  const { stacking } = source;
  const size = stacking?.fixedSize ?? batchSize;
  const waiting: (readonly Tensor[])[] = [];
  let done = 0;
  const takeBatch = (): Batch => {
    const group = waiting.splice(0);
    const numbers = samples.slice(done, (done += group.length));
    if (!stacking) return { inputs: group[0]!, samples: numbers, rows: null };
    const rows = fill || stacking.fixedSize ? size : group.length;
    return { inputs: stack(group, rows, stacking), samples: numbers, rows };
  };
  for await (const inputs of source.read(samples, signal)) {
    signal?.throwIfAborted();
    if (waiting[0]?.some(({ dims }, at) => dims.join() !== inputs[at]!.dims.join())) yield takeBatch();
    waiting.push(inputs);
    if (!stacking || waiting.length >= size) yield takeBatch();
  }
  if (waiting.length) yield takeBatch();
}

function stack(group: readonly (readonly Tensor[])[], rows: number, stacking: Stacking): Tensor[] {
  return group[0]!.map((first, at) => {
    if (rows === 1 || !stacking.inputs.has(first.name)) return first;
    const rowLength = readTensorBytes(first).length;
    const bytes = new Uint8Array(rows * rowLength);
    for (let row = 0; row < rows; row++)
      bytes.set(readTensorBytes((group[row] ?? group.at(-1)!)[at]!), row * rowLength);
    return rawTensor(first.name, first.dtype, [rows, ...first.dims.slice(1)], bytes);
  });
}

export function oneSample(inputs: readonly Tensor[], place: string): SampleSource {
  return {
    place,
    count: 1,
    stacking: null,
    async *read(samples) {
      if (samples.length) yield inputs;
    },
  };
}
