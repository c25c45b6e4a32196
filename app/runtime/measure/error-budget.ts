/** The error that is accepted unless the user names another. */
import { bitsPerElement, isFloat } from '../../model/onnx/data-type.ts';
import type { ModelIndex } from '../../model/onnx/model-index.ts';
import { inferShapes } from '../../model/shapes/infer.ts';

export const ERROR_BUDGETS = { fp32: 0.0001, fp16: 0.01, bf16: 0.03, eightBits: 0.05 } as const;

const QUANTISED_OPERATOR = /uantize|^Q(Linear|Gemm|Attention)|Integer|NBits|Bnb4/;

/** By the coarsest numbers that the model computes with. */
export function errorBudgetOf(index: ModelIndex): number {
  const dtypes = new Set(inferShapes(index).types.flatMap(({ dtype }) => dtype ?? []));
  const hasEightBits =
    index.nodes.some(({ node }) => QUANTISED_OPERATOR.test(node.op)) ||
    [...dtypes].some((dtype) => isFloat(dtype) && bitsPerElement(dtype) <= 8);
  return ERROR_BUDGETS[
    hasEightBits ? 'eightBits' : dtypes.has('bfloat16') ? 'bf16' : dtypes.has('float16') ? 'fp16' : 'fp32'
  ];
}
