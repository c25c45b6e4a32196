/** Finds where TensorRT gives a tensor another shape or type than ONNX does. It builds such models without a word. */
import type { DataType } from '../onnx/data-type.ts';
import {
  MAIN_SCOPE,
  nodeLabel,
  NO_TENSOR,
  type ModelIndex,
  type NodeId,
  type TensorId,
} from '../onnx/model-index.ts';
import { sortNodes } from '../onnx/node-order.ts';
import { formatShape } from './expr/format.ts';
import { differ } from './expr/order.ts';
import type { Shapes } from './infer.ts';
import type { InferredType } from './types/inferred-type.ts';

export interface ReportedType {
  readonly dtype: string | null;
  /** -1 is an open dimension. */
  readonly shape: readonly number[] | null;
}

export interface Contradiction {
  readonly node: NodeId;
  readonly tensor: TensorId;
  readonly kind: 'shape' | 'type';
  readonly message: string;
}

/** The parser replaces these types on purpose, and says so in its log. */
const STAND_INS: Partial<Record<DataType, readonly string[]>> = {
  float64: ['float32'],
  int64: ['int32'],
  uint8: ['int32', 'int8'],
};

/**
 * Only the first node of each chain is named, since all that follow inherit its fault. Bodies and functions
 * are judged by their owner's outputs: TensorRT answers for one call of a function, and inference for all.
 */
export function findContradictions(
  index: ModelIndex,
  shapes: Shapes,
  reportedType: (tensor: TensorId) => ReportedType | null | undefined,
): Contradiction[] {
  const found: Contradiction[] = [];
  const doubted = new Set<TensorId>();
  const wrongInOnnx = new Set(
    shapes.conflicts.flatMap(({ node, kind }) => (kind === 'declared' ? [] : [node])),
  );
  for (const node of sortNodes(index, MAIN_SCOPE).order) {
    const entry = index.nodes[node]!;
    const outputs = entry.outputs.filter((id) => id !== NO_TENSOR);
    let inDoubt = wrongInOnnx.has(node) || [...entry.inputs, ...entry.captures].some((id) => doubted.has(id));
    for (const tensor of inDoubt ? [] : outputs) {
      const reported = reportedType(tensor);
      const difference = reported && compareTypes(shapes.types[tensor]!, reported);
      if (!difference) continue;
      const { kind, theirs, ours } = difference;
      const subject = `"${index.tensors[tensor]!.name}", the output of ${nodeLabel(entry)},`;
      found.push({
        node,
        tensor,
        kind,
        message: `TensorRT gives ${subject} the ${kind} ${theirs}; by ONNX's rules it is ${ours}.`,
      });
      inDoubt = true;
      break;
    }
    if (inDoubt) for (const id of outputs) doubted.add(id);
  }
  return found;
}

function compareTypes({ dtype, shape }: InferredType, reported: ReportedType) {
  const theirs = reported.shape;
  if (
    shape &&
    theirs &&
    (shape.length !== theirs.length || theirs.some((dim, axis) => dim >= 0 && differ(dim, shape[axis]!)))
  ) {
    return { kind: 'shape', theirs: formatShape(theirs), ours: formatShape(shape) } as const;
  }
  if (dtype && reported.dtype && dtype !== reported.dtype && !STAND_INS[dtype]?.includes(reported.dtype)) {
    return { kind: 'type', theirs: reported.dtype, ours: dtype } as const;
  }
  return null;
}
