/** Resampling and rearranging images. */
import { floatAttribute, floatsAttribute } from '../../onnx/attributes.ts';
import { floorDiv } from '../expr/algebra.ts';
import { mul, product, type Expr } from '../expr/expr.ts';
import { exactRatio, type Known } from '../types/element-math.ts';
import { allNumbers, type Element } from '../types/inferred-type.ts';
import type { OperatorCall, Rule, Rules } from '../types/operator-call.ts';

function shaped(shape: (op: OperatorCall) => readonly Expr[] | null): Rule {
  return (op) => op.tensor(op.dtype(), () => shape(op));
}

/** Covers the sides of images; a scale that strays from its fraction does so well before. */
const SIZES_TRIED = 16_384;
const MAX_DENOMINATOR = 1000;

/** Runtimes multiply in float32 and round down. */
function scaledNumber(size: number, scale: number): number {
  return Math.floor(Math.fround(size * scale));
}

/** The fraction that a scale such as 0.6 stands for, when rounding never makes the two disagree. */
function fractionOf(scale: number): { numerator: number; denominator: number } | null {
  for (let denominator = 1; denominator <= MAX_DENOMINATOR; denominator++) {
    const numerator = Math.round(scale * denominator);
    if (Math.fround(numerator / denominator) !== scale) continue;
    for (let size = denominator; size <= SIZES_TRIED; size += denominator) {
      if (scaledNumber(size, scale) !== (size / denominator) * numerator) return null;
    }
    return { numerator, denominator };
  }
  return null;
}

function scaled(dim: Expr, scale: Known): Expr | null {
  if (typeof dim === 'number' && typeof scale === 'number') return scaledNumber(dim, scale);
  const ratio = exactRatio(scale) ?? (typeof scale === 'number' ? fractionOf(scale) : null);
  return ratio && floorDiv(mul(dim, ratio.numerator), ratio.denominator);
}

/** Gives new sizes to the axes that the `axes` attribute names, or to all. */
function resized(
  op: OperatorCall,
  list: readonly Element[] | null,
  size: (dim: Expr, element: Element) => Expr,
): Expr[] {
  const given = op.ints('axes');
  const dims = op.input(0).shape ?? (given || !list ? op.giveUp() : list.map(() => op.unknownSize()));
  const axes = given?.map((axis) => op.axis(axis, dims.length)) ?? [...dims.keys()];
  if (list && list.length !== axes.length)
    op.fail(`has ${list.length} scales or sizes for ${axes.length} dimensions`);
  return dims.map((dim, axis) => (axes.includes(axis) ? size(dim, list?.[axes.indexOf(axis)] ?? null) : dim));
}

function byScales(op: OperatorCall, scales: readonly Element[] | null): Expr[] {
  // ONNX's text and its runtimes disagree on whether a crop changes the output's size.
  const crops = op.text('coordinate_transformation_mode') === 'tf_crop_and_resize';
  return resized(
    op,
    scales,
    (dim, scale) => (scale === null || crops ? null : scaled(dim, scale)) ?? op.dataSize(),
  );
}

function bySizes(op: OperatorCall, sizes: readonly Element[] | null): Expr[] {
  const policy = op.text('keep_aspect_ratio_policy', 'stretch');
  if (policy === 'stretch') return resized(op, sizes, (_, size) => op.sizeFrom(size));
  const dims = op.dims();
  const chosen = op.ints('axes')?.map((axis) => dims[op.axis(axis, dims.length)]!) ?? dims;
  if (!allNumbers(sizes) || !allNumbers(chosen)) {
    return resized(op, sizes, (_, size) =>
      op.dataSize(policy === 'not_larger' && size !== null ? op.sizeFrom(size) : null),
    );
  }
  const scale = (policy === 'not_larger' ? Math.min : Math.max)(
    ...sizes.map((size, at) => size / chosen[at]!),
  );
  return resized(op, sizes, (dim) => Math.round((dim as number) * scale));
}

function resize(op: OperatorCall): Expr[] {
  if (op.opset < 11) return byScales(op, op.list(1));
  return op.has(3) && op.list(3)?.length !== 0 ? bySizes(op, op.list(3)) : byScales(op, op.list(2));
}

function upsample(op: OperatorCall): Expr[] {
  const [height, width] = ['height_scale', 'width_scale'].map((name) => floatAttribute(op.node, name));
  return byScales(
    op,
    height && width ? [1, 1, height, width] : (floatsAttribute(op.node, 'scales') ?? op.list(1)),
  );
}

function regroup(op: OperatorCall, toDepth: boolean): Expr[] {
  const block = op.int('blocksize');
  const [batch, channels, height, width] = op.dims(0, 4, 4) as [Expr, Expr, Expr, Expr];
  const divide = (dim: Expr, by: number) =>
    typeof dim === 'number' && dim % by !== 0
      ? op.fail(`needs ${dim} to be a multiple of ${by}`, [dim, by])
      : floorDiv(dim, by);
  return toDepth
    ? [batch, mul(channels, block ** 2), divide(height, block), divide(width, block)]
    : [batch, divide(channels, block ** 2), mul(height, block), mul(width, block)];
}

function sizesIn(op: OperatorCall, position: number): Expr[] {
  return (op.list(position) ?? op.giveUp()).map((element) => op.sizeFrom(element));
}

export const imageRules: Rules = {
  Resize: shaped(resize),
  Upsample: shaped(upsample),
  CenterCropPad: shaped((op) => resized(op, op.list(1), (_, size) => op.sizeFrom(size))),
  SpaceToDepth: shaped((op) => regroup(op, true)),
  DepthToSpace: shaped((op) => regroup(op, false)),
  GridSample: shaped((op) => [op.dim(0, 0), op.dim(0, 1), ...op.dims(1, 3).slice(1, -1)]),
  AffineGrid: shaped((op) => {
    const [batch, , ...spatial] = sizesIn(op, 1);
    if (batch !== undefined) op.unify(op.dim(0, 0), batch, 'the batch of theta and of the size');
    return [op.dim(0, 0), ...spatial, spatial.length];
  }),
  Col2Im: shaped((op) => [op.dim(0, 0), floorDiv(op.dim(0, 1), product(sizesIn(op, 2))), ...sizesIn(op, 1)]),
  RoiAlign: shaped((op) => [
    op.dim(1, 0),
    op.dim(0, 1),
    op.int('output_height', 1),
    op.int('output_width', 1),
  ]),
  MaxRoiPool: shaped((op) => [op.dim(1, 0), op.dim(0, 1), ...(op.ints('pooled_shape') ?? op.giveUp())]),
};
