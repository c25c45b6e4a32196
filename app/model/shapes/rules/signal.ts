import { floorDiv } from '../expr/algebra.ts';
import { add, mul, sub, type Expr } from '../expr/expr.ts';
import type { InferredType } from '../types/inferred-type.ts';
import { each, type OperatorCall, type Rules } from '../types/operator-call.ts';

/** The spectrum of a real signal is symmetric, so half of it and the middle suffice. */
function oneSided(length: Expr): Expr {
  return add(floorDiv(length, 2), 1);
}

function dft(op: OperatorCall): readonly Expr[] {
  const dims = op.dims(0, 2);
  const halved = op.int('onesided', 0) !== 0;
  const toReal = halved && op.int('inverse', 0) !== 0;
  const shape = dims.with(-1, toReal ? 1 : 2);
  const given = op.opset < 20 ? op.int('axis', 1) : op.has(2) ? op.constant(2) : -2;
  if (!halved && !op.has(1)) return shape;
  const transformed = (dim: Expr) => {
    const length = op.has(1) ? op.sizeFrom(op.scalar(1)) : toReal ? mul(sub(dim, 1), 2) : dim;
    return halved && !toReal ? oneSided(length) : length;
  };
  if (given === null) {
    const bound = (dim: Expr) => (op.has(1) || toReal ? add(dim, transformed(dim)) : dim);
    return shape.map((dim, axis) => (axis === dims.length - 1 ? dim : op.dataSize(bound(dim))));
  }
  const axis = op.axis(given, dims.length);
  return shape.with(axis, transformed(dims[axis]!));
}

function stft(op: OperatorCall): InferredType {
  const frame = op.has(2) ? op.dim(2, 0) : op.sizeFrom(op.scalar(3));
  const step = op.scalar(1);
  const length = op.input(0).shape?.[1];
  if (typeof length === 'number' && typeof frame === 'number' && length < frame)
    op.conflict(`has a frame of ${frame}, longer than its signal of ${length}`, [frame, length]);
  const frames = step ? add(floorDiv(sub(op.dim(0, 1), frame), step), 1) : op.dataSize(op.dim(0, 1));
  return {
    dtype: op.dtype(),
    shape: [op.dim(0, 0), frames, op.int('onesided', 1) ? oneSided(frame) : frame, 2],
  };
}

function generated(op: OperatorCall, shape: Expr[]): InferredType {
  return { dtype: op.typeAttribute('output_datatype') ?? 'float32', shape };
}

export const signalRules: Rules = {
  DFT: (op) => op.tensor(op.dtype(), () => dft(op)),
  STFT: stft,
  ...each('BlackmanWindow HammingWindow HannWindow', (op) => generated(op, [op.sizeFrom(op.scalar(0))])),
  MelWeightMatrix: (op) => generated(op, [oneSided(op.sizeFrom(op.scalar(1))), op.sizeFrom(op.scalar(0))]),
};
