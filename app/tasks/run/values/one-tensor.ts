/** Computes chosen tensors for one batch, and no more of the model than they need. */
import { AppError } from '../../../base/errors.ts';
import { constantOf } from '../../../model/onnx/constants.ts';
import type { TensorId } from '../../../model/onnx/model-index.ts';
import type { Tensor } from '../../../model/onnx/model.ts';
import { BodyWalk } from '../../../runtime/stepwise/body-walk.ts';
import { Pass } from '../../../runtime/stepwise/pass.ts';
import { stepsBehind, type Plan, type Step } from '../../../runtime/stepwise/plan.ts';
import type { Stepper } from '../../../runtime/stepwise/stepper.ts';
import { holdsNumbers, isValue, tensorOf, type Value } from '../../../runtime/stepwise/value.ts';
import { inputValues, type Feed } from './feed.ts';
import { tensorNames } from './places.ts';
import { ownersOf, whyNotComputed } from './values-meter.ts';

export function tensorNamed(plan: Plan, name: string): TensorId {
  const id = tensorNames(plan).indexOf(name);
  if (id < 0) throw new AppError('no-such-tensor', `The model has no tensor "${name}".`);
  return id;
}

export async function computeTensors(
  stepper: Stepper,
  ids: readonly TensorId[],
  feed: Feed,
  onStep: (stepper: Stepper, step: Step) => void,
): Promise<Value[]> {
  const { plan } = stepper;
  const pass = new Pass(stepper, inputValues(plan, feed));
  const owners = new Set(ids.map((id) => ownersOf(plan, plan.index.tensors[id]!).at(-1)));
  const around = plan.steps.filter(({ node }) => owners.has(node));
  const needed = new Set(stepsBehind(plan, [...ids, ...around.flatMap(({ outputs }) => outputs)]));
  const kept = new Set(ids);
  // Of a Loop's rounds, the last one stays.
  const bodies = new BodyWalk({ onValue: (id, value) => kept.has(id) && pass.set(id, value) });
  for (const step of plan.steps) {
    if (needed.has(step)) {
      onStep(stepper, step);
      await pass.run(step);
      if (owners.has(step.node)) await bodies.inside(pass, step);
    }
    pass.leave(step, kept);
  }
  return ids.map((id) => {
    const outcome = pass.get(id);
    if (isValue(outcome)) return outcome;
    const why = whyNotComputed(plan, plan.index.tensors[id]!, outcome);
    throw new AppError('not-computed', `The tensor "${tensorNames(plan)[id]}" has no values. ${why}`);
  });
}

/** For a batch of one sample. The rows that only fill the batch up are left out. */
export async function sampleTensor(
  stepper: Stepper,
  name: string,
  feed: Feed,
  onStep: (stepper: Stepper, step: Step) => void,
): Promise<Tensor> {
  const id = tensorNamed(stepper.plan, name);
  const weight = constantOf(stepper.plan.index, id);
  if (weight && holdsNumbers(weight.dtype)) return { ...weight, name };
  const [{ dtype, dims, data }] = (await computeTensors(stepper, [id], feed, onStep)) as [Value];
  if (dims[0] !== feed.rows || !stepper.plan.varying.has(id)) return tensorOf(name, { dtype, dims, data });
  return tensorOf(name, { dtype, dims: dims.with(0, 1), data: data.subarray(0, data.length / feed.rows) });
}
