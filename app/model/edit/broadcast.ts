/** NumPy's broadcasting, for constants that a rewrite combines ahead of time. */
import { decline } from './decline.ts';

type Shaped = readonly [elements: ArrayLike<number>, dims: readonly number[]];

export function broadcastDims(first: readonly number[], second: readonly number[]): number[] {
  const rank = Math.max(first.length, second.length);
  return Array.from({ length: rank }, (_, axis) => {
    const [a, b] = [first.at(axis - rank) ?? 1, second.at(axis - rank) ?? 1];
    if (a !== b && a !== 1 && b !== 1) decline(`shapes [${first.join()}] and [${second.join()}] do not fit`);
    return a === 1 ? b : a;
  });
}

/** How far a step along each axis of the result moves in an operand: nowhere, where it is broadcast. */
function stridesWithin(rank: number, dims: readonly number[]): number[] {
  const strides = Array<number>(rank).fill(0);
  for (let back = 1, stride = 1; back <= dims.length; stride *= dims.at(-back++)!) {
    if (dims.at(-back) !== 1) strides[rank - back] = stride;
  }
  return strides;
}

export function combineElements<Result extends Float32Array | Float64Array>(
  result: Result,
  dims: readonly number[],
  [first, firstDims]: Shaped,
  [second, secondDims]: Shaped,
  combine: (a: number, b: number) => number,
): Result {
  const [firstStrides, secondStrides] = [firstDims, secondDims].map((own) => stridesWithin(dims.length, own));
  let at = 0;
  const fill = (axis: number, a: number, b: number): void => {
    const [count, stepA, stepB] = [dims[axis] ?? 1, firstStrides![axis] ?? 0, secondStrides![axis] ?? 0];
    for (let step = 0; step < count; step++, a += stepA, b += stepB) {
      if (axis < dims.length - 1) fill(axis + 1, a, b);
      else result[at++] = combine(first[a]!, second[b]!);
    }
  };
  fill(0, 0, 0);
  return result;
}
