import type { DataType } from '../../onnx/data-type.ts';
import { ELLIPSIS, parseEinsum } from '../../onnx/einsum-equation.ts';
import type { Expr } from '../expr/expr.ts';
import type { InferredType } from '../types/inferred-type.ts';
import type { OperatorCall, Rules } from '../types/operator-call.ts';
import { broadcast } from './broadcast.ts';

const INNER = "the first matrix's columns and the second's rows";

/** As `numpy.matmul`: a vector counts as a matrix whose added dimension is dropped again. */
export function matMulShape(op: OperatorCall, a: readonly Expr[], b: readonly Expr[]): Expr[] {
  op.unify(a.at(-1)!, b.at(b.length > 1 ? -2 : -1)!, INNER);
  return [
    ...broadcast(op, a.slice(0, -2), b.slice(0, -2)),
    ...a.slice(-2, -1),
    ...(b.length > 1 ? b.slice(-1) : []),
  ];
}

export function matMul(op: OperatorCall, dtype: DataType | null, second = 1): InferredType {
  return op.tensor(dtype, () => matMulShape(op, op.dims(0, 1), op.dims(second, 1)));
}

/** Swaps the last two dimensions when the attribute is set. */
export function transposedIf(op: OperatorCall, attribute: string, dims: readonly Expr[]): readonly Expr[] {
  return op.int(attribute, 0) ? [...dims.slice(0, -2), ...dims.slice(-2).reverse()] : dims;
}

export function gemm(op: OperatorCall, dtype: DataType | null, second = 1): InferredType {
  const matrix = (position: number, transposed: string) => {
    // From opset 29 on, the first input may have any rank.
    if (position === 0 && op.opset >= 29) return transposedIf(op, transposed, op.dims(0, 1));
    const dims = op.input(position).shape ? op.dims(position, 2, 2) : [op.unknownSize(), op.unknownSize()];
    return transposedIf(op, transposed, dims);
  };
  return op.tensor(dtype, () => matMulShape(op, matrix(0, 'transA'), matrix(second, 'transB')));
}

function einsum(op: OperatorCall): Expr[] {
  const { terms, output } = parseEinsum(op.text('equation'));
  if (terms.length !== op.inputs.length)
    op.fail(`has an equation for ${terms.length} inputs, but gets ${op.inputs.length}`);
  const sizes = new Map<string, readonly Expr[]>();
  terms.forEach((labels, position) => {
    const letters = labels.filter((label) => label !== ELLIPSIS).length;
    const dims = [...op.dims(position, letters, labels.includes(ELLIPSIS) ? Infinity : letters)];
    const spare = dims.length - letters;
    for (const label of labels) {
      sizes.set(label, broadcast(op, sizes.get(label) ?? [], dims.splice(0, label === ELLIPSIS ? spare : 1)));
    }
  });
  return output.flatMap(
    (label) =>
      sizes.get(label) ?? (label === ELLIPSIS ? [] : op.fail(`gives "${label}", which no input has`)),
  );
}

export const matrixRules: Rules = {
  MatMul: (op) => matMul(op, op.commonType(op.rest())),
  Gemm: (op) => gemm(op, op.commonType(op.rest())),
  Einsum: (op) => op.tensor(op.commonType(op.rest()), () => einsum(op)),
  Det: (op) => op.tensor(op.dtype(), () => op.dims(0, 2).slice(0, -2)),
  GroupedMatMul: (op) => ({
    dtype: op.dtype(),
    shape: [op.dim(0, 0), op.dim(2, 1), op.dim(1, op.int('transB', 0) ? 1 : 2)],
  }),
};
