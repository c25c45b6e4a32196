/** Values to try a build with, for an input whose contents decide a shape. */
import { intAttribute } from '../../model/onnx/attributes.ts';
import { NO_TENSOR, type TensorId } from '../../model/onnx/model-index.ts';
import type { Facts } from './rules/facts.ts';

/** Gives the element at a position. */
export type Fill = (at: number) => number;

/** Tried in turn, once the values that suit the reader have failed. The last are for a list of axes. */
export const PLAIN_VALUES: readonly Fill[] = [
  () => 8,
  () => 1,
  () => 2,
  () => 0,
  (at) => at,
  (at) => -1 - at,
];

/** What the node that reads the input can most likely take. `shapeOf` gives a tensor's shape at the sizes being tried. */
export function likelyValues(
  facts: Facts,
  tensor: TensorId,
  length: number,
  shapeOf: (tensor: TensorId) => readonly number[],
): number[] {
  const { nodes, tensors } = facts.index;
  const filled = (value: number) => Array.from({ length }, () => value);
  const reader = nodes[tensors[tensor]!.readers[0] ?? -1];
  if (!reader) return filled(8);
  const position = reader.inputs.indexOf(tensor);
  const input = shapeOf(reader.inputs[0] ?? NO_TENSOR);
  const declared = tensors[reader.outputs[0] ?? NO_TENSOR]?.declaredType;
  const result = declared?.kind === 'tensor' && declared.shape?.length === length ? declared.shape : [];
  const asDeclared = (otherwise: (axis: number) => number) =>
    filled(0).map((_, axis) => (typeof result[axis] === 'number' ? result[axis] : otherwise(axis)));
  switch (reader.node.op) {
    case 'Reshape': {
      const open = filled(0).findLastIndex((_, axis) => typeof result[axis] !== 'number');
      return asDeclared((axis) => (axis === open ? -1 : 1));
    }
    case 'Expand':
      return asDeclared(() => 1);
    case 'Resize':
      return asDeclared((axis) => (axis < 2 && length === input.length ? input[axis]! : 8));
    case 'Slice':
      return position === 3 ? filled(0).map((_, axis) => axis) : filled([0, 0, 8, 0, 1][position]!);
    case 'Range':
      return filled([0, 8, 1][position]!);
    case 'Split': {
      const size = input.at(intAttribute(reader.node, 'axis') ?? 0) ?? length;
      // As even as can be, so that no part shrinks when the whole grows.
      return filled(0).map((_, part) => Math.floor((size + length - 1 - part) / length));
    }
    case 'Pad':
      return position === 3 ? filled(0).map((_, axis) => axis) : filled(1);
    case 'CumSum':
      return filled(0);
    case 'TopK':
    case 'Tile':
      return filled(1);
    default:
      return filled(8);
  }
}
