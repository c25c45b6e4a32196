/** Which tensors of the other model stand for which of the reference. */
import { AppError } from '../../../base/errors.ts';
import { matchModels } from '../../../model/match/match-models.ts';
import { MAIN_SCOPE, type TensorId } from '../../../model/onnx/model-index.ts';
import type { Plan } from '../../../runtime/stepwise/plan.ts';

export interface Counterparts {
  readonly reference: Plan;
  readonly other: Plan;
  /** Of the inputs and the computed tensors. Weights have none: a node is judged together with its weights. */
  readonly inReference: ReadonlyMap<TensorId, TensorId>;
  readonly inOther: ReadonlyMap<TensorId, TensorId>;
  /** Each output of the reference with the other model's, if it has one. Then what only the other model returns. */
  readonly outputs: readonly (readonly [reference: TensorId, other: TensorId | null])[];
}

/** SmoothQuant divides a tensor by factors and marks its name so. It keeps its place, but no longer has its values. */
export const SMOOTHED = '_smoothed';

export function findCounterparts(reference: Plan, other: Plan): Counterparts {
  const match = matchModels(reference.index.model, other.index.model);
  const [first, second] = [reference.index.scopes[MAIN_SCOPE]!, other.index.scopes[MAIN_SCOPE]!];
  const inReference = new Map<TensorId, TensorId>();
  for (const id of second.inputs) {
    const counterpart = match.tensors.backward[id]!;
    if (first.inputs.includes(counterpart)) inReference.set(id, counterpart);
    else {
      const { name } = other.index.tensors[id]!;
      throw new AppError(
        'bad-input',
        `The other model has the input "${name}", and the reference has none like it. Both must run on the same inputs.`,
      );
    }
  }
  for (const id of other.stepOf.keys()) {
    const counterpart = match.tensors.backward[id]!;
    if (!reference.stepOf.has(counterpart)) continue;
    const [name, original] = [other.index.tensors[id]!.name, reference.index.tensors[counterpart]!.name];
    const wasRescaled = name !== original && [name, original].some((each) => each.includes(SMOOTHED));
    if (!wasRescaled) inReference.set(id, counterpart);
  }
  const inOther = new Map(Array.from(inReference, ([id, counterpart]) => [counterpart, id]));

  const paired = new Map(match.outputs.get(MAIN_SCOPE));
  const returned = first.outputs.map(
    (id, at) => [id, second.outputs[paired.get(at) ?? -1] ?? inOther.get(id) ?? null] as const,
  );
  const further = second.outputs
    .filter((id) => inReference.has(id) && !returned.some(([, counterpart]) => counterpart === id))
    .map((id) => [inReference.get(id)!, id] as const);
  return { reference, other, inReference, inOther, outputs: [...returned, ...further] };
}
