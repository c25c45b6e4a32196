/** What the reports of 8 bits and of compressed weights share. */
import type { ModelIndex } from '../../../model/onnx/model-index.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import type { Choice } from '../job/job.ts';

/** For a model that was in 16 bits before. */
export function precisionOf(index: ModelIndex, name: string): Choice {
  const { outputs } = index.nodes.find(({ node }) => node.name === name)!;
  const dtype = inferShapes(index).types[outputs[0]!]?.dtype;
  return { precision: dtype === 'float16' ? 'fp16' : dtype === 'bfloat16' ? 'bf16' : 'fp32', reason: '' };
}

/** FP32 needs its own reason too. */
export function withReason(float: Choice, reason: string): Choice {
  return { ...float, reason: float.precision === 'fp32' ? `${reason} ${float.reason}`.trim() : reason };
}

/** Rounded down, so that only everything is 100%. */
export function formatShare(share: number): string {
  return share < 0.01 ? 'under 1%' : `${Math.floor(100 * share)}%`;
}
