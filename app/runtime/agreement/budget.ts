/** How far an engine's outputs may lie from ONNX Runtime's. docs/gpu.md states these budgets. */
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { ERROR_BUDGETS } from '../measure/error-budget.ts';
import type { BuildOptions } from '../tensorrt/engine/build-flags.ts';

/** A GPU's FP32 kernels differ more than two runs on a CPU. TF32 keeps FP16's 10 bits, and so has its budget. */
const BUDGETS = { ...ERROR_BUDGETS, fp32: 0.001 };

/** Quantizing turns a difference in the last bit into a whole step, also where it is spelled out in float. */
export function quantizesActivations(model: Model): boolean {
  const ops = new Set(indexModel(model).nodes.map(({ node }) => node.op));
  return (
    ops.has('QuantizeLinear') || ops.has('DynamicQuantizeLinear') || (ops.has('Round') && ops.has('Clip'))
  );
}

/** The largest error of an output, by the coarsest type that the engine may compute in. */
export function budgetFor({ fp16, bf16, tf32 }: BuildOptions, model: Model): number {
  const types = new Set(inferShapes(indexModel(model)).types.map(({ dtype }) => dtype));
  if (quantizesActivations(model)) return BUDGETS.eightBits;
  if (bf16 || types.has('bfloat16')) return BUDGETS.bf16;
  return fp16 || tf32 || types.has('float16') ? BUDGETS.fp16 : BUDGETS.fp32;
}
