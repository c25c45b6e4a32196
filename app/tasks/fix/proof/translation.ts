/** Carries inputs and results between the two models, where a change gives them different interfaces. */
import type { ProofHints } from '../../../model/edit/change.ts';
import { overridableInputs } from '../../../model/edit/overridable.ts';
import { coordinatesOf } from '../../../model/edit/sizes.ts';
import { elementCount } from '../../../model/onnx/data-type.ts';
import { makeTensor } from '../../../model/onnx/make.ts';
import { indexModel, MAIN_SCOPE } from '../../../model/onnx/model-index.ts';
import type { Model, Tensor, ValueInfo } from '../../../model/onnx/model.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';

export function named<T extends { readonly name: string }>(items: readonly T[], name: string): T | undefined {
  return items.find((item) => item.name === name);
}

/** The old model's inputs as `model` takes them. `known` has the tensors that new inputs stand for. */
export function translatedFeed(
  feed: readonly Tensor[],
  { graph }: Model,
  { lengths = [] }: ProofHints,
  known: readonly Tensor[],
): Tensor[] {
  const types = new Map(graph.inputs.map(({ name, type }) => [name, type]));
  const converted = feed.map((input) => {
    const type = types.get(input.name);
    return type?.kind === 'tensor' && type.dtype !== input.dtype
      ? makeTensor(input.name, type.dtype, input.dims, readNumbers(input))
      : input;
  });
  const slots = lengths.flatMap(({ input, tensor }) => {
    const length = types.has(input) && named(known, tensor);
    return length ? [makeTensor(input, 'int64', [Math.max(readNumbers(length)[0]!, 0)])] : [];
  });
  return [...converted, ...slots];
}

/** The new model's result in the form of the old one's. */
export function comparable(actual: Tensor, expected: Tensor, mayPad: boolean): Tensor {
  // A Loop that makes no turn has no results to take the other dimensions from, and ONNX Runtime guesses them.
  if (actual.dims[0] === 0 && expected.dims[0] === 0) return { ...actual, dims: expected.dims };
  return mayPad ? withoutPadding(actual, expected) : actual;
}

/** A result of a fixed size is padded at the end. This is the part of it that the old model computes. */
function withoutPadding(actual: Tensor, { dims }: Tensor): Tensor {
  const isPadded =
    dims.length === actual.dims.length && dims.every((size, axis) => size <= actual.dims[axis]!);
  if (!isPadded || elementCount(dims) === elementCount(actual.dims)) return actual;
  const values = readNumbers(actual);
  const kept = Float64Array.from({ length: elementCount(dims) }, (_, at) => {
    const place = coordinatesOf(at, dims);
    return values[place.reduce((offset, position, axis) => offset * actual.dims[axis]! + position, 0)]!;
  });
  return makeTensor(actual.name, actual.dtype, dims, kept);
}

/** How a change that promises the same inputs and outputs breaks that promise, or null. */
export function interfaceFault(before: Model, after: Model): string | null {
  const inputsOf = (model: Model) => {
    const { scopes, tensors } = indexModel(model);
    const names = new Set(scopes[MAIN_SCOPE]!.inputs.map((id) => tensors[id]!.name));
    const defaults = overridableInputs(model);
    return model.graph.inputs.filter(({ name }) => names.has(name) || defaults.has(name));
  };
  const signature = (infos: readonly ValueInfo[]) =>
    infos.map(({ name, type }) => `${name} ${type && 'dtype' in type ? type.dtype : ''}`).join('\n');
  if (signature(inputsOf(before)) !== signature(inputsOf(after))) return 'The inputs are no longer the same.';
  if (signature(before.graph.outputs) !== signature(after.graph.outputs))
    return 'The outputs are no longer the same.';
  const isRead = (model: Model, name: string) => {
    const { scopes, tensors } = indexModel(model);
    return tensors[scopes[MAIN_SCOPE]!.tensorsByName.get(name)!]!.readers.length > 0;
  };
  const ignored = [...overridableInputs(before)].find((name) => isRead(before, name) && !isRead(after, name));
  return ignored === undefined
    ? null
    : `Input ${ignored} has a stored value, and another would now be ignored.`;
}
