/** How far an engine's outputs may lie from ONNX Runtime's and still be the same computation. */
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { allTensors } from '../../model/onnx/walk.ts';
import type { BuildOptions } from '../tensorrt/engine/build-flags.ts';

/** TF32 and FP16 both keep 10 bits of a number, but FP16 rounds every layer's result too. BF16 keeps 7. */
const TOLERANCES = { fp32: 1e-3, tf32: 0.02, fp16: 0.1, coarse: 0.5 };

/** For the largest difference, measured against the element's own size plus a typical element's. */
export function toleranceFor({ fp16, bf16, tf32 }: BuildOptions, model: Model): number {
  const types = new Set(allTensors(model).map((tensor) => tensor.dtype));
  const ops = new Set(indexModel(model).nodes.map(({ node }) => node.op));
  // Quantising turns a difference in the last bit into a whole step, also where it is spelled out in float.
  const quantised = ops.has('QuantizeLinear') || (ops.has('Round') && ops.has('Clip'));
  if (bf16 || types.has('bfloat16') || quantised) return TOLERANCES.coarse;
  if (fp16 || types.has('float16')) return TOLERANCES.fp16;
  return tf32 ? TOLERANCES.tf32 : TOLERANCES.fp32;
}
