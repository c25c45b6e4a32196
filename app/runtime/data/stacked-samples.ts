/** Arrays whose first axis counts the samples. */
import { basename } from 'node:path';
import { formatNumber } from '../../base/counts.ts';
import { AppError } from '../../base/errors.ts';
import { rawTensor } from '../../model/onnx/make.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { completeShape, fitsShape, fitTensor, type ModelInput, wrongShape } from './model-inputs.ts';
import type { InputArrays } from './named-arrays.ts';
import { type NpyArray, readNpy, readNpyRows } from './npy.ts';
import type { SampleSource, Stacking } from './sample-source.ts';

/**
 * What an array's first axis is to its input. `rows`: the input's batch axis. `values`: an axis more than the input
 * has. `shared`: neither, so the array is one value for all samples.
 */
type Role = 'rows' | 'values' | 'shared';

interface Column {
  readonly input: ModelInput;
  readonly array: NpyArray;
  readonly role: Role;
}

export function stackedSamples(
  { arrays, notes }: InputArrays,
  inputs: readonly ModelInput[],
  path: string,
): SampleSource {
  const columns = arrange(inputs, arrays, path);
  const count = columns.find(({ role }) => role !== 'shared')?.array.dims[0] ?? 1;
  if (count === 0)
    throw new AppError('bad-input', `${path} holds no samples: the first axis has the size 0.`);
  const shared = columns.filter(({ role }) => role === 'shared').map(({ input }) => input.name);
  const sharing = count > 1 && shared.length ? [`All samples have the same ${shared.join(', ')}.`] : [];
  const stacking = stackingOf(columns, path);
  return {
    place: basename(path),
    count,
    notes: [...notes, ...sharing],
    stacking,
    async *read(samples, signal) {
      const readers = columns.map((column) => readColumn(column, samples, signal));
      try {
        for (let left = samples.length; left > 0; left--) {
          const tensors: Tensor[] = [];
          for (const reader of readers) tensors.push((await reader.next()).value!);
          yield tensors;
        }
      } finally {
        for (const reader of readers) await reader.return();
      }
    },
  };
}

export async function readComplete(array: NpyArray, input: ModelInput): Promise<Tensor> {
  if (!completeShape(input, array.dims)) throw wrongShape(array.bytes.label, input, array.dims);
  return fitTensor(rawTensor('', array.dtype, array.dims, await readNpy(array)), input, array.bytes.label);
}

async function* readColumn(
  { input, array, role }: Column,
  samples: readonly number[],
  signal?: AbortSignal,
): AsyncGenerator<Tensor, void> {
  if (role === 'shared') {
    const tensor = await readComplete(array, input);
    for (;;) yield tensor;
  }
  const dims = [...(role === 'rows' ? [1] : []), ...array.dims.slice(1)];
  let at = 0;
  for await (const bytes of readNpyRows(array, samples, signal)) {
    const label = `sample ${samples[at++]} of ${array.bytes.label}`;
    yield fitTensor(rawTensor('', array.dtype, dims, bytes), { ...input, shape: null }, label);
  }
}

function arrange(inputs: readonly ModelInput[], arrays: readonly NpyArray[], path: string): Column[] {
  const columns = inputs.map((input, at) => ({
    input,
    array: arrays[at]!,
    role: roleOf(input, arrays[at]!),
  }));
  const allShared = columns.map((column): Column => ({ ...column, role: 'shared' }));
  // An array that is exactly of its input's fixed shape, such as three scales, says nothing about the count.
  const isExact = ({ input, array, role }: Column) => role === 'rows' && input.shape?.[0] === array.dims[0];
  const counted = columns.filter((column) => column.role !== 'shared' && !isExact(column));
  const countsOf = (some: readonly Column[]) => new Set(some.map(({ array }) => array.dims[0])).size;
  if (!counted.length) return columns.every(isExact) && countsOf(columns) === 1 ? columns : allShared;
  if (countsOf(counted) === 1)
    return columns.map((column, at) => (isExact(column) ? allShared[at]! : column));

  // One image with its five regions is one sample, unless the model says that the two axes are the same.
  const axisNames = counted.map(({ input }) => input.shape?.[0]);
  const distinct = counted.every(({ array }, at) => {
    const first = counted[axisNames.indexOf(axisNames[at])]!;
    return first.array.dims[0] === array.dims[0];
  });
  if (distinct && columns.every(({ input, array }) => completeShape(input, array.dims))) return allShared;
  const counts = counted.map(({ input, array }) => `${formatNumber(array.dims[0]!)} for ${input.name}`);
  throw new AppError(
    'bad-input',
    `The arrays in ${path} hold different numbers of samples: ${counts.join(', ')}. The first axis of each must count the samples.`,
  );
}

function roleOf(input: ModelInput, { dims, bytes }: NpyArray): Role {
  const { shape } = input;
  if (dims.length && hasBatchAxis(input) && fitsShape(shape && shape.slice(1), dims.slice(1))) return 'rows';
  if (dims.length && shape && fitsShape(shape, dims.slice(1))) return 'values';
  if (completeShape(input, dims)) return 'shared';
  throw wrongShape(bytes.label, input, dims);
}

/** False where the model's own names say that the first axis is something else, as in `[sequence, batch, 8]`. */
function hasBatchAxis({ shape }: ModelInput): boolean {
  if (!shape) return true;
  const names = shape.map((dim) => (typeof dim === 'string' ? dim : ''));
  if (names.some((name) => /batch/i.test(name))) return /batch/i.test(names[0]!);
  return shape.length > 0 && shape[0] !== 0 && !/seq|len|time|token|frame|height|width/i.test(names[0]!);
}

function stackingOf(columns: readonly Column[], path: string): Stacking | null {
  const rows = columns.filter(({ role }) => role === 'rows').map(({ input }) => input);
  const fixed = [...new Set(rows.map(({ shape }) => shape?.[0]).filter((dim) => typeof dim === 'number'))];
  const alone = !rows.length || columns.some(({ role }) => role === 'values');
  if (fixed.length > 1 || (alone && fixed.some((size) => size !== 1))) {
    throw new AppError(
      'bad-input',
      `The arrays in ${path} cannot be cut into batches, because the model's inputs have no common batch size. Save each set of inputs in a .npz file of its own, and give their folder.`,
    );
  }
  return alone ? null : { inputs: new Set(rows.map(({ name }) => name)), fixedSize: fixed[0] ?? null };
}
