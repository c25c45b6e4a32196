import { indexModel } from '../../../model/onnx/model-index.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { namedModel } from '../job/named-model.ts';
import { Selection } from './selection.ts';
import { toHalf } from './to-half.ts';
import { weightRanges } from './weights.ts';

/** FP16 by the operators and the weights alone, to show what would overflow. Null when no node would change. */
export async function plainHalf(given: Model, signal?: AbortSignal): Promise<Model | null> {
  const { model } = namedModel(given);
  const weights = await weightRanges(indexModel(model), signal);
  const selection = new Selection(model, 'float16', { weights, ranges: new Map(), limit: Infinity });
  const half = toHalf(model, selection.choose(selection.open));
  return half === model ? null : half;
}
