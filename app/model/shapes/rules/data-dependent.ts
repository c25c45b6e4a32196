/** Operators whose output size depends on the values in a tensor. Each gets a size symbol with a bound. */
import { max, min } from '../expr/algebra.ts';
import { product, type Expr } from '../expr/expr.ts';
import { formatExpr } from '../expr/format.ts';
import { isAtMost } from '../expr/order.ts';
import { constantValues, type InferredType } from '../types/inferred-type.ts';
import type { OperatorCall, Rules } from '../types/operator-call.ts';
import { withValues } from '../types/small-values.ts';

function countOf({ shape }: InferredType): Expr | null {
  return shape && product(shape);
}

/** The offsets of the elements that are not zero, when all are constants. */
function nonZeroOffsets(type: InferredType): number[] | undefined {
  return constantValues(type)?.flatMap((value, offset) => (value === 0 ? [] : [offset]));
}

function nonZero(op: OperatorCall): InferredType {
  const input = op.input(0);
  const offsets = nonZeroOffsets(input);
  const filled = input.fill === undefined ? null : input.fill === 0 ? 0 : countOf(input);
  // Runtimes disagree on whether a scalar gives no row or one.
  const rank = input.shape?.length || op.unknownSize();
  const type: InferredType = {
    dtype: 'int64',
    shape: [rank, offsets?.length ?? filled ?? op.dataSize(countOf(input))],
  };
  return offsets && rank === 1 ? withValues(type, ([, at]) => offsets[at!]!) : type;
}

function nonMaxSuppression(op: OperatorCall): InferredType {
  const [batches, classes, boxes] = [0, 1, 2].map((axis) => op.dim(1, axis)) as [Expr, Expr, Expr];
  const limit = op.has(2) ? op.scalar(2) : 0;
  const unlimited = limit === null || (typeof limit === 'number' && limit >= 2 ** 31 - 1);
  const perClass = unlimited ? boxes : min(boxes, max(limit, 0));
  return { dtype: 'int64', shape: [op.dataSize(product([batches, classes, perClass])), 3] };
}

function topK(op: OperatorCall): InferredType[] {
  const values = op.tensor(op.dtype(), () => {
    const dims = op.dims(0, 1);
    const axis = op.axis(op.int('axis', -1), dims.length);
    const size = dims[axis]!;
    const k = op.has(1) ? op.sizeFrom(op.scalar(1), size) : op.int('k');
    if (typeof k === 'number' && isAtMost(size, k - 1))
      op.conflict(`takes ${k} elements of only ${formatExpr(size)}`, [k, size]);
    return dims.with(axis, k);
  });
  return [values, { dtype: 'int64', shape: values.shape }];
}

function unique(op: OperatorCall): InferredType[] {
  const input = op.input(0);
  const axis = op.int('axis', NaN);
  const isFlat = Number.isNaN(axis);
  const total = isFlat ? (countOf(input) ?? op.unknownSize()) : op.dim(0, axis);
  const count = op.dataSize(total);
  const values = op.tensor(input.dtype, () =>
    isFlat ? [count] : op.dims().with(op.axis(axis, op.dims().length), count),
  );
  return [values, ...[count, total, count].map((size): InferredType => ({ dtype: 'int64', shape: [size] }))];
}

function compress(op: OperatorCall): InferredType {
  const axis = op.int('axis', NaN);
  const kept = (total: Expr | null) => {
    const flags = op.dim(1, 0);
    return nonZeroOffsets(op.input(1))?.length ?? op.dataSize(total === null ? flags : min(total, flags));
  };
  return op.tensor(op.dtype(), () => {
    if (Number.isNaN(axis)) return [kept(countOf(op.input(0)))];
    const at = op.axis(axis, op.dims().length);
    return op.dims().with(at, kept(op.dims()[at]!));
  });
}

export const dataDependentRules: Rules = {
  NonZero: nonZero,
  NonMaxSuppression: nonMaxSuppression,
  TopK: topK,
  Unique: unique,
  Compress: compress,
  StringSplit: (op) => {
    const limit = op.int('maxsplit', -1);
    return [
      op.tensor('string', () => [...op.dims(), op.dataSize(limit < 0 ? null : limit + 1)]),
      op.like(0, 'int64'),
    ];
  },
  // When every word is dropped, one empty string is left.
  StringNormalizer: (op) =>
    op.tensor('string', () => op.dims(0, 1, 2).with(-1, op.dataSize(max(op.dim(0, -1), 1)))),
  TfIdfVectorizer: (op) =>
    op.tensor('float32', () => {
      const indexes = op.ints('ngram_indexes') ?? op.giveUp();
      return op.dims(0, 1, 2).with(-1, indexes.reduce((a, b) => Math.max(a, b), -1) + 1);
    }),
  ImageDecoder: (op) => ({
    dtype: 'uint8',
    shape: [op.dataSize(), op.dataSize(), op.text('pixel_format') === 'Grayscale' ? 1 : 3],
  }),
};
