import { per } from '../../base/per-owner.ts';
import { ancestry, sourcesOf } from '../onnx/ancestry.ts';
import type { ModelIndex, NodeId, TensorId } from '../onnx/model-index.ts';
import { inferShapes } from '../shapes/infer.ts';
import { findDeclaration, type Declaration } from './declaration.ts';

const conflictsWithoutDeclarations = per(
  (index: ModelIndex) => new Set(inferShapes(index).conflicts.map(({ node }) => node)),
);

const declaredNodes = per((declarations: readonly Declaration[]) =>
  per(
    ({ nodes }: ModelIndex) =>
      new Set(nodes.filter(({ node }) => findDeclaration(declarations, node)).map(({ id }) => id)),
  ),
);

/**
 * The nearest node whose declaration gives `tensors` their types. Null when there is none, or when the fault at
 * `node` is there without any declaration, and so is the model's own.
 */
export function declarationBehind(
  index: ModelIndex,
  declarations: readonly Declaration[],
  node: NodeId | null,
  tensors: readonly TensorId[] = [],
): NodeId | null {
  const declared = declaredNodes(declarations)(index);
  if (declared.size === 0) return null;
  const from = node === null ? tensors : [...sourcesOf(index, node), ...tensors];
  for (const tensor of ancestry(index, from)) {
    const { producer } = index.tensors[tensor]!;
    if (producer !== null && declared.has(producer))
      return node !== null && conflictsWithoutDeclarations(index).has(node) ? null : producer;
  }
  return null;
}

export function blameSentence(index: ModelIndex, declared: NodeId): string {
  return `This follows from the declaration of ${index.nodes[declared]!.node.op}, which may be wrong.`;
}
