/** Chooses what an engine is run on: the user's files, and seeded values for the other inputs. */
import { makeTensor } from '../../model/onnx/make.ts';
import { indexModel, MAIN_SCOPE } from '../../model/onnx/model-index.ts';
import type { Dim, Model, Tensor } from '../../model/onnx/model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import type { NamedShape } from '../profiles/shape-flags.ts';
import { findByName } from '../profiles/validate-profile.ts';
import type { EngineFacts } from '../tensorrt/engine/engine.ts';
import { chooseProfile, engineInputName } from '../tensorrt/engine/network-inputs.ts';
import { seededInputs } from './seeded-inputs.ts';

export interface RunInputs {
  readonly given: readonly Tensor[];
  /** For seeded inputs. The default is the profile's opt. */
  readonly shapes: readonly NamedShape[];
  readonly seed: number;
}

function modelInputs(model: Model) {
  const { scopes, tensors } = indexModel(model);
  return scopes[MAIN_SCOPE]!.inputs.map((id) => tensors[id]!);
}

/** The first profile that admits what was asked for, and one tensor per input of the model, under its name there. */
export function chooseInputs(model: Model, facts: EngineFacts, { given, shapes, seed }: RunInputs) {
  const ports = facts.tensors.filter((tensor) => tensor.isInput);
  const inputs = modelInputs(model).flatMap(({ name, declaredType }) => {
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
