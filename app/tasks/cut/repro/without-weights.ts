/** Takes out of a model what its owner may not want to share. */
import { elementCount, isInteger } from '../../../model/onnx/data-type.ts';
import { makeTensor, tensorInfo } from '../../../model/onnx/make.ts';
import type { Attribute, Model, Node, Tensor } from '../../../model/onnx/model.ts';
import { readTensorBytes } from '../../../model/onnx/tensor-data.ts';
import { allTensors, mapScopes, mapTensors } from '../../../model/onnx/walk.ts';

/** Up to this many elements are a node's settings (axes, pads, a scale), and the error often turns on them. */
const MOST_KEPT_ELEMENTS = 8;
/** The pads of a tensor of rank 8. */
const MOST_KEPT_INDICES = 16;

function isWeight({ dtype, dims }: Tensor): boolean {
  return elementCount(dims) > (dtype === 'int64' ? MOST_KEPT_INDICES : MOST_KEPT_ELEMENTS);
}

/** Trees and linear models keep what they learned in attributes. */
function holdsWeights({ type, value }: Attribute): boolean {
  return type === 'ints'
    ? value.length > MOST_KEPT_INDICES
    : (type === 'floats' || type === 'strings') && value.length > MOST_KEPT_ELEMENTS;
}

export function hasWeights(model: Model): boolean {
  return withFilledAttributes(model) !== model || allTensors(model).some(isWeight);
}

/** Ones are valid as scales and mostly as indices. Integers that are all zero stay so, since zero points must. */
export function withFilledWeights(model: Model): Model {
  const fill = (tensor: Tensor) =>
    makeTensor(tensor.name, tensor.dtype, tensor.dims, isInteger(tensor.dtype) && isAllZero(tensor) ? 0 : 1);
  return mapTensors(withFilledAttributes(model), (tensor) => (isWeight(tensor) ? fill(tensor) : tensor));
}

function isAllZero(tensor: Tensor): boolean {
  return readTensorBytes(tensor).every((byte) => byte === 0);
}

function withFilledAttributes(model: Model): Model {
  const fill = (attribute: Attribute): Attribute => {
    if (!holdsWeights(attribute)) return attribute;
    if (attribute.type === 'ints') return { ...attribute, value: attribute.value.map(() => 1n) };
    if (attribute.type === 'floats') return { ...attribute, value: attribute.value.map(() => 1) };
    return attribute.type === 'strings'
      ? { ...attribute, value: attribute.value.map(() => new Uint8Array()) }
      : attribute;
  };
  const filled = (node: Node) =>
    node.attributes.some(holdsWeights) ? { ...node, attributes: node.attributes.map(fill) } : node;
  return mapScopes(model, (scope) =>
    scope.nodes.some((node) => node.attributes.some(holdsWeights))
      ? { ...scope, nodes: scope.nodes.map(filled) }
      : scope,
  );
}

/** The smallest file: the top-level weights are not stored at all. */
export function withWeightsAsInputs(model: Model): Model {
  const { initializers, inputs } = model.graph;
  const added = initializers.filter(isWeight).map(({ name, dtype, dims }) => tensorInfo(name, dtype, dims));
  const graph = {
    ...model.graph,
    inputs: [...inputs, ...added],
    initializers: initializers.filter((tensor) => !isWeight(tensor)),
  };
  return withFilledWeights({ ...model, graph });
}

/** Exporters write stack traces, with the user's paths and source lines, into these. */
export function withoutNotes(model: Model): Model {
  const bare = <Part extends object>(part: Part): Part => ({
    ...part,
    doc: undefined,
    metadata: undefined,
    extra: undefined,
  });
  const scopesBare = mapScopes(mapTensors(model, bare), (scope) => ({
    ...bare(scope),
    nodes: scope.nodes.map(bare),
    valueInfo: scope.valueInfo.map(bare),
    ...('initializers' in scope && { inputs: scope.inputs.map(bare), outputs: scope.outputs.map(bare) }),
  }));
  return bare(scopesBare);
}
