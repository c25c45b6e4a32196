/** Chooses what an engine is run on: the user's files, and seeded values for the other inputs. */
import { makeTensor } from '../../model/onnx/make.ts';
import { indexModel, inputsOf } from '../../model/onnx/model-index.ts';
import type { Dim, Model, Tensor } from '../../model/onnx/model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import type { NamedShape } from '../profiles/shape-flags.ts';
import { findByName } from '../profiles/validate-profile.ts';
import type { EngineFacts } from '../tensorrt/engine/engine.ts';
import { chooseProfile, engineInputName } from '../tensorrt/engine/network-inputs.ts';
import type { Batch, DataSet } from './data-set.ts';
import { modelInputs } from './model-inputs.ts';
import { seededInputs } from './seeded-inputs.ts';

export interface RunInputs {
  /** Opened with `onlyGiven`. Null runs one batch of made-up inputs. */
  readonly data: DataSet | null;
  /** For seeded inputs, and for the size of a batch. The default is the profile's opt. */
  readonly shapes: readonly NamedShape[];
  readonly seed: number;
}

/** The data in batches that the engine takes, each with the profile that admits it. */
export async function* engineBatches(
  model: Model,
  facts: EngineFacts,
  { data, shapes, seed }: RunInputs,
  signal?: AbortSignal,
): AsyncGenerator<Batch & { readonly profile: number }> {
  const batches = data
    ? data.batches({ batchSize: await batchSizeFor(model, data, facts, shapes), fill: true, signal })
    : [{ inputs: [], samples: [0], rows: null }];
  for await (const batch of batches) {
    const { profile, tensors } = chooseInputs(model, facts, { given: batch.inputs, shapes, seed });
    yield { ...batch, inputs: tensors, profile };
  }
}

/** That of `shapes`, or else the opt of the first profile that admits a sample's other sizes. */
async function batchSizeFor(
  model: Model,
  data: DataSet,
  facts: EngineFacts,
  shapes: readonly NamedShape[],
): Promise<number> {
  const ports = facts.tensors.filter(({ isInput, isShapeTensor }) => isInput && !isShapeTensor);
  const open = new Set(
    modelInputs(model).flatMap(({ name, shape }) => (typeof shape?.[0] === 'number' ? [] : name)),
  );
  for await (const { inputs } of data.filter((position) => position === 0).batches()) {
    for (const { name, dims } of inputs.filter((input) => open.has(input.name))) {
      const port = ports.find((each) => each.name === engineInputName(ports, name));
      // A profile of one size makes the engine's dimension static, although the model's is open.
      if (port?.shape.length && port.shape[0] !== -1) return port.shape[0]!;
      const range = port?.ranges.find(({ min, max }) =>
        dims.every(
          (size, axis) => axis === 0 || (size >= (min?.[axis] ?? 0) && size <= (max?.[axis] ?? size)),
        ),
      );
      if (range) return findByName(shapes, name)?.dims[0] ?? range.opt?.[0] ?? 1;
    }
  }
  return 1;
}

/** The first profile that admits what was asked for, and one tensor per input of the model, under its name there. */
export function chooseInputs(
  model: Model,
  facts: EngineFacts,
  { given, shapes, seed }: Omit<RunInputs, 'data'> & { given: readonly Tensor[] },
) {
  const ports = facts.tensors.filter((tensor) => tensor.isInput);
  const inputs = inputsOf(indexModel(model)).flatMap(({ name, declaredType }) => {
    const port = ports.find((each) => each.name === engineInputName(ports, name));
    if (!port) return [];
    const tensor = given.find((each) => each.name === name);
    const fromFile = tensor && (port.isShapeTensor ? [...readNumbers(tensor)] : tensor.dims);
    const declared = (declaredType?.kind === 'tensor' && declaredType.shape) || [];
    return [{ name, port, tensor, declared, asked: fromFile ?? findByName(shapes, name)?.dims }];
  });
  const profile = chooseProfile(facts, inputs);

  // A size that was asked for one input holds wherever its name recurs. To TensorRT, `?` is a name too.
  const named = new Map<Dim | undefined, number>();
  for (const { port, declared, asked } of inputs) {
    if (!asked || port.isShapeTensor) continue;
    for (const [axis, dim] of declared.entries()) if (typeof dim === 'string') named.set(dim, asked[axis]!);
  }
  const fixed = [...given];
  const sizes = new Map<string, readonly number[]>();
  for (const { name, port, declared, asked } of inputs.filter(({ tensor }) => !tensor)) {
    const opt = port.ranges[profile]?.opt ?? port.shape;
    if (port.isShapeTensor) fixed.push(makeTensor(name, port.dtype, port.shape, asked ?? opt));
    else sizes.set(name, asked ?? opt.map((size, axis) => named.get(declared[axis]) ?? size));
  }
  return { profile, tensors: seededInputs(model, { shapes: sizes, given: fixed, seed }) };
}
