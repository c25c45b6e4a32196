/** One batch, as the worker has it. */
import { MAIN_SCOPE, type TensorId } from '../../../model/onnx/model-index.ts';
import type { Batch } from '../../../runtime/data/data-set.ts';
import type { Plan } from '../../../runtime/stepwise/plan.ts';
import { valueOf, type Value } from '../../../runtime/stepwise/value.ts';

export interface Feed extends Batch {
  /** For a message: `cat.jpg`, `sample 17`. */
  readonly label: string;
}

export function inputValues({ index }: Plan, { inputs }: Feed): Map<TensorId, Value> {
  const { tensorsByName } = index.scopes[MAIN_SCOPE]!;
  return new Map(inputs.map((input) => [tensorsByName.get(input.name)!, valueOf(input)]));
}
