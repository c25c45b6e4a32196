/** Convolution and pooling: everything that slides a window. */
import type { DataType } from '../../onnx/data-type.ts';
import { ceilDiv, floorDiv, min } from '../expr/algebra.ts';
import { add, mul, sub, sum, type Expr } from '../expr/expr.ts';
import { formatExpr } from '../expr/format.ts';
import type { InferredType } from '../types/inferred-type.ts';
import { each, type OperatorCall, type Rules } from '../types/operator-call.ts';

interface Window {
  /** The kernel with its dilation. */
  readonly extent: Expr;
  readonly stride: number;
  readonly padBefore: number;
  readonly padAfter: number;
  readonly keepsSize: boolean;
}

function windows(op: OperatorCall, kernel: readonly Expr[]): Window[] {
  const autoPad = op.text('auto_pad', 'NOTSET');
  const list = (name: string, length: number) => {
    const given = op.ints(name);
    if (given?.length && given.length !== length)
      op.fail(`has ${given.length} ${name} where its kernel needs ${length}`);
    return given;
  };
  const [strides, dilations] = [list('strides', kernel.length), list('dilations', kernel.length)];
  const pads = autoPad === 'VALID' ? undefined : list('pads', 2 * kernel.length);
  if (strides?.some((stride) => stride < 1)) op.fail('has a stride below 1');
  return kernel.map((size, axis) => ({
    extent: add(mul(sub(size, 1), dilations?.[axis] ?? 1), 1),
    stride: strides?.[axis] ?? 1,
    padBefore: pads?.[axis] ?? 0,
    padAfter: pads?.[axis + kernel.length] ?? 0,
    keepsSize: autoPad.startsWith('SAME'),
  }));
}

function positions(
  op: OperatorCall,
  size: Expr,
  { extent, stride, padBefore, padAfter, keepsSize }: Window,
): Expr {
  if (keepsSize) return ceilDiv(size, stride);
  const padded = add(size, padBefore + padAfter);
  const room = sub(padded, extent);
  // A window that would start in the padding at the end is left out.
  if (op.int('ceil_mode', 0))
    return min(add(ceilDiv(room, stride), 1), ceilDiv(add(size, padBefore), stride));
  if (typeof room === 'number' && room < 0) {
    const sizes = `${formatExpr(extent)}, larger than its padded input of ${formatExpr(padded)}`;
    op.fail(`has a window of ${sizes}`, [extent, padded]);
  }
  return add(floorDiv(room, stride), 1);
}

/** The first input, with sizes of its own when its rank is unknown. */
function imageDims(op: OperatorCall, spatialRank: number): readonly Expr[] {
  const length = spatialRank + 2;
  return op.input(0).shape ? op.dims(0, length, length) : Array.from({ length }, () => op.unknownSize());
}

function kernelOf(op: OperatorCall, weights: number): readonly Expr[] {
  return op.input(weights).shape ? op.dims(weights, 3).slice(2) : (op.ints('kernel_shape') ?? op.giveUp());
}

export function convolution(op: OperatorCall, dtype: DataType | null, weights = 1): InferredType {
  return op.tensor(dtype, () => {
    const kernel = kernelOf(op, weights);
    const [batch, channels, ...spatial] = imageDims(op, kernel.length);
    op.unify(
      channels!,
      mul(op.dim(weights, 1), op.int('group', 1)),
      "the input's channels and the weights' channels",
    );
    return [
      batch!,
      op.dim(weights, 0),
      ...windows(op, kernel).map((window, axis) => positions(op, spatial[axis]!, window)),
    ];
  });
}

function spread(size: Expr, { extent, stride, padBefore, padAfter }: Window): Expr {
  return sum([mul(sub(size, 1), stride), extent, -padBefore - padAfter]);
}

function convTranspose(op: OperatorCall): InferredType {
  return op.tensor(op.commonType(op.rest()), () => {
    const kernel = kernelOf(op, 1);
    const [batch, channels, ...spatial] = imageDims(op, kernel.length);
    op.unify(channels!, op.dim(1, 0), "the input's channels and the weights' channels");
    const given = op.ints('output_shape')?.slice(-kernel.length);
    const sizes = windows(op, kernel).map((window, axis) => {
      if (window.keepsSize) return given?.[axis] ?? mul(spatial[axis]!, window.stride);
      return given?.[axis] ?? add(spread(spatial[axis]!, window), op.ints('output_padding')?.[axis] ?? 0);
    });
    return [batch!, mul(op.dim(1, 1), op.int('group', 1)), ...sizes];
  });
}

/** Applies `size` to each spatial dimension and its window. */
function pooling(op: OperatorCall, size: (dim: Expr, window: Window) => Expr): InferredType {
  return op.tensor(op.dtype(), () => {
    const kernel = op.ints('kernel_shape') ?? op.giveUp();
    const dims = imageDims(op, kernel.length);
    return [...dims.slice(0, 2), ...windows(op, kernel).map((window, axis) => size(dims[axis + 2]!, window))];
  });
}

export function pool(op: OperatorCall): InferredType {
  return pooling(op, (dim, window) => positions(op, dim, window));
}

export function globalPool(op: OperatorCall): InferredType {
  return op.tensor(op.dtype(), () => op.dims(0, 2).map((dim, axis) => (axis < 2 ? dim : 1)));
}

export const convolutionRules: Rules = {
  Conv: (op) => convolution(op, op.commonType(op.rest())),
  DeformConv: (op) => convolution(op, op.dtype()),
  ConvTranspose: convTranspose,
  CausalConvWithState: (op) => [
    op.like(),
    op.tensor(op.dtype(), () => op.dims(0, 3, 3).with(2, mul(sub(op.dim(1, 2), 1), op.int('dilation', 1)))),
  ],
  ...each('AveragePool LpPool', pool),
  MaxPool: (op) => {
    const values = pool(op);
    return [values, { dtype: 'int64', shape: values.shape }];
  },
  MaxUnpool: (op) =>
    op.has(2)
      ? { dtype: op.dtype(), shape: op.list(2)?.map((size) => op.sizeFrom(size)) ?? null }
      : pooling(op, spread),
  ...each('GlobalAveragePool GlobalLpPool GlobalMaxPool', globalPool),
};
