import { product } from '../expr/expr.ts';
import { formatShape } from '../expr/format.ts';
import { constantValues, fixedShape, type InferredType } from '../types/inferred-type.ts';
import { each, type OperatorCall, type Rules } from '../types/operator-call.ts';
import { elementOf, hasValues, movedFrom, withValues } from '../types/small-values.ts';

function gather(op: OperatorCall): InferredType {
  const [data, indices] = [op.input(0), op.input(1)];
  let axis = 0;
  const type = op.tensor(data.dtype, () => {
    const dims = op.dims(0, 1);
    axis = op.axis(op.int('axis', 0), dims.length);
    const size = dims[axis];
    // With an empty result nothing is read, and runtimes differ on whether the indices are checked.
    if (typeof size === 'number' && product(dims.toSpliced(axis, 1)) !== 0) {
      const outside = (indices.span ?? constantValues(indices))?.find(
        (index) => index < -size || index >= size,
      );
      if (outside !== undefined) {
        const needed = outside < 0 ? -outside : outside + 1;
        op.conflict(`reads index ${outside} in dimension ${axis} of ${formatShape(dims)}`, [needed, size]);
      }
    }
    return dims.toSpliced(axis, 1, ...op.dims(1));
  });
  return movedFrom(data, type, (position) => {
    const rank = indices.shape!.length;
    const index = positionIn(data.shape![axis], elementOf(indices, position.slice(axis, axis + rank)));
    return index === null ? null : position.toSpliced(axis, rank, index);
  });
}

/** Counts a negative index from the end. Null when it is unknown or outside. */
function positionIn(size: unknown, index: unknown): number | null {
  if (typeof size !== 'number' || typeof index !== 'number' || index < -size || index >= size) return null;
  return index < 0 ? index + size : index;
}

function gatherElements(op: OperatorCall): InferredType {
  const data = op.input(0);
  return movedFrom(data, op.like(1, data.dtype), (position) => {
    const axis = op.axis(op.int('axis', 0), position.length);
    const index = positionIn(data.shape?.[axis], elementOf(op.input(1), position));
    return index === null ? null : position.with(axis, index);
  });
}

function gatherND(op: OperatorCall): InferredType {
  return op.tensor(op.dtype(), () => {
    const [data, indices] = [op.dims(0, 1), op.dims(1, 1)];
    const depth = indices.at(-1);
    if (typeof depth !== 'number') return null;
    const used = op.int('batch_dims', 0) + depth;
    if (used > data.length) op.fail(`indexes ${used} dimensions of ${formatShape(data)}`);
    return [...indices.slice(0, -1), ...data.slice(used)];
  });
}

/** Follows a list of sizes with some of them replaced, which is how exporters write `shape[axis] = n`. */
function scatter(op: OperatorCall): InferredType {
  const [data, updates] = [op.input(0), op.input(2)];
  const type = op.like(0, op.commonType([data, updates]));
  const [size, ...otherDims] = fixedShape(data) ?? [];
  const indices = constantValues(op.input(1))?.map((index) => positionIn(size, index));
  const replaces = op.text('reduction', 'none') === 'none' && indices?.length === op.list(2)?.length;
  if (!hasValues(data) || otherDims.length > 0 || !indices || !replaces) return type;
  return withValues(type, (position) => {
    const at = indices.lastIndexOf(position[0]!);
    return at < 0 ? elementOf(data, position) : op.list(2)![at]!;
  });
}

export const indexingRules: Rules = {
  Gather: gather,
  GatherElements: gatherElements,
  GatherND: gatherND,
  ...each('Scatter ScatterElements ScatterND', scatter),
  TensorScatter: (op) => op.like(),
};
