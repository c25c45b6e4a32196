/** Values for an input that names axes. Each must exist, and none may repeat. */
import type { ModelIndex, TensorId } from '../../model/onnx/model-index.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { usesOf } from '../profiles/value-limits.ts';

const TAKES_AXES = /^(Reduce\w+ 1|Squeeze 1|Unsqueeze 1|CumSum 1|CumProd 1|DFT 2)$/;

/** Null for any other input. With `fromEnd`, the axes are negative. */
export function seededAxes(
  index: ModelIndex,
  input: TensorId,
  { count, fromEnd, random }: { count: number; fromEnd: boolean; random: () => number },
): number[] | null {
  const { entry } =
    usesOf(index, input).find((use) => TAKES_AXES.test(`${use.entry.node.op} ${use.position}`)) ?? {};
  const shape = entry && inferShapes(index).types[entry.inputs[0]!]?.shape;
  if (!shape) return null;
  const { op } = entry.node;
  const rank = shape.length + (op === 'Unsqueeze' ? count : 0);
  const possible = Array.from({ length: op === 'DFT' ? rank - 1 : rank }, (_, axis) => axis).filter(
    (axis) => op !== 'Squeeze' || shape[axis] === 1,
  );
  if (possible.length < count) return null;
  const draw = () => possible.splice(Math.floor(random() * possible.length), 1)[0]!;
  return Array.from({ length: count }, () => draw() - (fromEnd ? rank : 0));
}
