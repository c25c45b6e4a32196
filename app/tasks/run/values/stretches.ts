/** Measures the few tensors that an engine exposes, and what the nodes between two of them add. */
import type { Tensor } from '../../../model/onnx/model.ts';
import { ErrorMeter } from '../../../runtime/measure/error-meter.ts';
import type { Floats } from '../../../runtime/measure/statistics.ts';
import { Pass } from '../../../runtime/stepwise/pass.ts';
import type { Step } from '../../../runtime/stepwise/plan.ts';
import type { Stepper } from '../../../runtime/stepwise/stepper.ts';
import { isValue, numbersOf, relabel, sameDims, valueOf } from '../../../runtime/stepwise/value.ts';
import type { Value } from '../../../runtime/stepwise/value.ts';
import { BatchErrors, type Difference } from './batch-errors.ts';
import { INFINITE_ERROR, type TensorComparison, type TensorError } from './contract.ts';
import { inputValues, type Feed } from './feed.ts';
import { tensorNames } from './places.ts';

export interface Reading extends TensorComparison {
  /** It has a NaN or an infinity that the reference lacks, if only in the padding. */
  readonly isSpoiled: boolean;
}

/** By the reference's names. */
export interface Readings {
  readonly tensors: readonly (readonly [name: string, reading: Reading])[];
  /** The finite value furthest from zero in each tensor of the reference. */
  readonly peaks: readonly (readonly [name: string, peak: number])[];
}

/** The reference runs twice: as it is, and with each exposed tensor replaced by the engine's. */
export async function readStretches(
  stepper: Stepper,
  exposed: readonly Tensor[],
  feed: Feed,
  onStep: (stepper: Stepper, step: Step) => void,
): Promise<Readings> {
  const { plan } = stepper;
  const names = tensorNames(plan);
  const given = new Map(exposed.map((tensor) => [tensor.name, tensor]));
  const inputs = inputValues(plan, feed);
  const [plain, seeded] = [new Pass(stepper, inputs), new Pass(stepper, inputs)];
  const errors = new BatchErrors(plan, feed);
  const tensors: [string, Reading][] = [];
  const peaks = Array.from(inputs, ([id, value]) => [names[id]!, peakIn(numbersOf(value))] as const);
  for (const step of plan.steps) {
    onStep(stepper, step);
    const isUntouched = step.inputs.every((id) => plan.weights.has(id) || plain.get(id) === seeded.get(id));
    const results = await plain.run(step);
    const continued = isUntouched ? results : await seeded.run(step);
    for (const [at, id] of step.outputs.entries()) {
      const [expected, own, name] = [results[at]!, continued[at]!, names[id]!];
      seeded.set(id, own);
      if (!isValue(expected)) continue;
      peaks.push([name, peakIn(numbersOf(expected))]);
      if (!given.has(name)) continue;
      const actual = relabel(valueOf(given.get(name)!), expected.dtype);
      const whole = errors.between(id, expected, actual);
      const measure = (from: Value, difference: Difference) => errorOver(difference, from, actual, feed);
      const addedError = isValue(own) ? measure(own, errors.between(id, own, actual)).error : null;
      tensors.push([name, { ...measure(expected, whole), addedError, isSpoiled: whole.isSpoiled() }]);
      if (sameDims(expected, actual)) seeded.set(id, actual);
    }
    plain.leave(step);
    seeded.leave(step);
  }
  return { tensors, peaks };
}

/** Against a reference of zeros the difference counts as it is, or a speck of rounding would outrank every fault. */
function errorOver({ squares }: Difference, expected: Value, actual: Value, { samples }: Feed): TensorError {
  const isZero = sameDims(expected, actual) && squares.every(({ reference }) => reference === 0);
  const meter = new ErrorMeter();
  meter.addSamples(isZero ? squares.map((each) => ({ ...each, reference: 1 })) : squares, samples);
  const { error, worst } = meter.result;
  const capped = (size: number) => (size < INFINITE_ERROR ? size : INFINITE_ERROR);
  return {
    error: capped(error),
    worst: { sample: worst?.sample ?? samples[0]!, error: capped(worst?.error ?? 0) },
  };
}

export function peakIn(values: Floats): number {
  let peak = 0;
  for (let at = 0; at < values.length; at++) {
    const value = values[at]!;
    if (Math.abs(value) > Math.abs(peak) && Number.isFinite(value)) peak = value;
  }
  return peak;
}
