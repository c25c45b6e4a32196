import { constantOf, isConstantNode } from '../../model/onnx/constants.ts';
import { byteSize, elementCount } from '../../model/onnx/data-type.ts';
import {
  MAIN_SCOPE,
  type ModelIndex,
  type NodeEntry,
  type TensorEntry,
} from '../../model/onnx/model-index.ts';
import type { Node } from '../../model/onnx/model.ts';
import { smallValueText, typeText } from '../../model/onnx/value-text.ts';
import { allTensors } from '../../model/onnx/walk.ts';
import type { ModelGraph, ModelSummary, NodeView, TensorView } from '../api/view.ts';

type Mutable<T> = { -readonly [K in keyof T]: T[K] };

/** Enough for a shape, pads or a permutation. */
const INLINE_ELEMENTS = 8;

export function modelGraph(index: ModelIndex, revision: number): ModelGraph {
  return {
    revision,
    scopes: index.scopes.map(({ kind, path, parent, owner, nodes, inputs, outputs }) => {
      return {
        kind,
        path,
        parent,
        owner,
        firstNode: nodes[0] ?? 0,
        nodeCount: nodes.length,
        inputs,
        outputs,
      };
    }),
    nodes: index.nodes.map(nodeView),
    tensors: index.tensors.map((tensor) => tensorView(index, tensor)),
  };
}

function nodeView({ node, scope, inputs, outputs, captures, bodies, callee }: NodeEntry): NodeView {
  const view: Mutable<NodeView> = { name: node.name, op: node.op, inputs, outputs };
  if (node.domain) view.domain = node.domain;
  if (scope !== MAIN_SCOPE) view.scope = scope;
  if (captures.length) view.captures = captures;
  if (bodies.length) view.bodies = bodies;
  if (callee !== null) view.callee = callee;
  const namespace = node.metadata && modulePath(node);
  if (namespace) view.namespace = namespace;
  return view;
}

/**
 * PyTorch's exporter lists a node's modules as `['', 'encoder', 'encoder.layer.0', 'linear_3']`: each with its full
 * path, and the node itself last. That becomes `encoder/layer.0`.
 */
function modulePath({ metadata }: Node): string {
  const scopes = metadata?.find(({ key }) => key === 'pkg.torch.onnx.name_scopes')?.value ?? '';
  const modules = Array.from(scopes.matchAll(/'([^']*)'/g), (match) => match[1]!)
    .slice(0, -1)
    .filter(Boolean);
  return modules
    .map((path, depth) => {
      const parent = `${modules[depth - 1]}.`;
      return depth > 0 && path.startsWith(parent) ? path.slice(parent.length) : path;
    })
    .join('/');
}

function tensorView(index: ModelIndex, tensor: TensorEntry): TensorView {
  const view: Mutable<TensorView> = { name: tensor.name };
  if (tensor.scope !== MAIN_SCOPE) view.scope = tensor.scope;
  if (tensor.origin !== 'node') view.origin = tensor.origin;
  const { declaredType, sparseInitializer, producer } = tensor;
  const constant = constantOf(index, tensor.id);
  if (tensor.origin === 'initializer' || (producer !== null && isConstantNode(index.nodes[producer]!.node))) {
    view.constant = true;
  }
  if (constant) {
    view.dtype = constant.dtype;
    view.shape = constant.dims;
    view.value = smallValueText(constant, INLINE_ELEMENTS);
  } else if (sparseInitializer) {
    view.dtype = sparseInitializer.values.dtype;
    view.shape = sparseInitializer.dims;
  } else if (declaredType?.kind === 'tensor') {
    if (declaredType.dtype !== 'undefined') view.dtype = declaredType.dtype;
    if (declaredType.shape) view.shape = declaredType.shape;
  } else if (declaredType && declaredType.kind !== 'unknown') {
    view.type = typeText(declaredType);
  }
  return view;
}

export function modelSummary(index: ModelIndex): ModelSummary {
  const { model, tensors } = index;
  const weights = tensors.flatMap(
    ({ id, initializer, sparseInitializer }) =>
      initializer ?? sparseInitializer?.values ?? constantOf(index, id) ?? [],
  );
  const locations = allTensors(model).flatMap(({ storage }) =>
    storage.kind === 'external' ? storage.location : [],
  );
  return {
    graphName: model.graph.name,
    irVersion: model.irVersion,
    opsets: model.opsets,
    producer: [model.producerName, model.producerVersion].filter(Boolean).join(' '),
    doc: model.doc ?? model.graph.doc ?? '',
    metadata: [...(model.metadata ?? []), ...(model.graph.metadata ?? [])],
    parameters: weights.reduce((sum, { dims }) => sum + elementCount(dims), 0),
    weightBytes: weights.reduce((sum, { dtype, dims }) => sum + byteSize(dtype, dims), 0),
    externalFiles: [...new Set(locations)],
  };
}
