import { bitsPerElement } from '../../onnx/data-type.ts';
import { ceilDiv } from '../expr/algebra.ts';
import { mul, type Expr } from '../expr/expr.ts';
import type { InferredType } from '../types/inferred-type.ts';
import type { OperatorCall, Rules } from '../types/operator-call.ts';
import { convolution } from './convolution.ts';
import { matMul } from './matrix.ts';

function alongAxis(op: OperatorCall, size: (dim: Expr) => Expr): readonly Expr[] {
  const dims = op.dims(0, 1);
  const axis = op.axis(op.int('axis', -1), dims.length);
  return dims.with(axis, size(dims[axis]!));
}

function pack(op: OperatorCall): InferredType {
  const dtype = op.typeAttribute('output_type') ?? 'uint8';
  return op.tensor(dtype, () => {
    const groupSize = op.int('group_size', 1);
    if (groupSize < 1 || groupSize > 63) return null;
    const groupBits =
      op.int('bits', 0) || (BigInt(op.int('radix')) ** BigInt(groupSize) - 1n).toString(2).length;
    return alongAxis(op, (dim) => ceilDiv(mul(ceilDiv(dim, groupSize), groupBits), bitsPerElement(dtype)));
  });
}

export const quantizationRules: Rules = {
  QuantizeLinear: (op) => op.like(0, op.has(2) ? op.dtype(2) : (op.typeAttribute('output_dtype') ?? 'uint8')),
  DequantizeLinear: (op) => op.like(0, op.typeAttribute('output_dtype') ?? op.dtype(1)),
  DynamicQuantizeLinear: (op) => [
    op.like(0, 'uint8'),
    { dtype: 'float32', shape: [] },
    { dtype: 'uint8', shape: [] },
  ],
  MatMulInteger: (op) => matMul(op, 'int32'),
  QLinearMatMul: (op) => matMul(op, op.dtype(7), 3),
  ConvInteger: (op) => convolution(op, 'int32'),
  QLinearConv: (op) => convolution(op, op.dtype(7), 3),
  Pack: pack,
  Unpack: (op) => op.tensor('uint8', () => alongAxis(op, () => op.sizeFrom(op.scalar(1)))),
  DequantizePacked: (op) => ({
    dtype: op.typeAttribute('output_dtype') ?? 'float32',
    shape: op.ints('shape') ?? null,
  }),
};
