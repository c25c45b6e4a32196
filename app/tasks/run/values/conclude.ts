/** From what a comparison found to its verdict and its culprits. */
import type { TensorId } from '../../../model/onnx/model-index.ts';
import { errorBudgetOf } from '../../../runtime/measure/error-budget.ts';
import type { ErrorMeter } from '../../../runtime/measure/error-meter.ts';
import type { Step } from '../../../runtime/stepwise/plan.ts';
import type { Comparer, OutputFindings } from './comparer.ts';
import { INFINITE_ERROR } from './contract.ts';
import type { Compared, Culprit, Measured, OutputComparison, TensorError } from './contract.ts';
import { explain, isConversion, type Suspect } from './explain.ts';
import { placeOf, tensorNames } from './places.ts';

/** In a model of 16 bits every node adds a little. Each tensor still carries its own figure. */
const MOST_CULPRITS = 50;

const capped = (error: number) => (error < INFINITE_ERROR ? error : INFINITE_ERROR);

function measuredBy({ result: { error, worst } }: ErrorMeter): TensorError | null {
  return worst && { error: capped(error), worst: { sample: worst.sample, error: capped(worst.error) } };
}

export function conclude(comparer: Comparer, measured: Measured, givenMaxError: number | null): Compared {
  const { reference, other, inOther } = comparer.counterparts;
  const maxError = givenMaxError ?? Math.max(errorBudgetOf(reference.index), errorBudgetOf(other.index));
  const outputs = comparer.counterparts.outputs.map(([id, counterpart], at): OutputComparison => {
    const findings = comparer.outputs[at]!;
    const note = counterpart === null ? 'The other model has no such output.' : noteOn(findings);
    return { name: tensorNames(reference)[id]!, measured: measuredBy(findings.meter), note };
  });
  const isWrong = outputs.some((output) => output.measured && output.measured.error > maxError);
  const isWhole = outputs.length > 0 && outputs.every((output) => output.measured && !output.note);
  const errors = comparer.values.order.map((id) => {
    const findings = comparer.tensors.get(inOther.get(id) ?? -1);
    const whole = findings && measuredBy(findings.error);
    return whole ? { ...whole, addedError: measuredBy(findings.added)?.error ?? null } : null;
  });
  return {
    ...measured,
    verdict: isWrong ? 'mismatch' : isWhole ? 'matches' : 'unchecked',
    maxError,
    outputs,
    errors,
    culprits: rankCulprits(comparer, maxError),
    otherStops: comparer.otherStops.all,
  };
}

function noteOn({ shapes, lackedBy }: OutputFindings): string | null {
  if (lackedBy)
    return `ONNX Runtime could not compute it in the ${lackedBy === 'other' ? 'other model' : 'reference'}.`;
  return shapes
    ? `Its shape is [${shapes[1].join(', ')}], and the reference has [${shapes[0].join(', ')}].`
    : null;
}

/** A conversion that only hands a result on, as a Cast before an output does, leaves the blame to the node before it. */
function computingStep(
  { counterparts: { reference, other, inReference } }: Comparer,
  tensor: TensorId,
): Step {
  const writer = other.stepOf.get(tensor)!;
  if (isConversion(reference, reference.stepOf.get(inReference.get(tensor)!)!)) return writer;
  let step = writer;
  while (isConversion(other, step)) {
    const before = inReference.has(step.inputs[0]!) ? undefined : other.stepOf.get(step.inputs[0]!);
    if (!before || before.position >= step.position) return writer;
    step = before;
  }
  return step;
}

/** Among infinite errors, those that reach an output come first, and then the earliest. */
function rankCulprits(comparer: Comparer, maxError: number): Culprit[] {
  const { reference, other, inReference } = comparer.counterparts;
  const suspects: (Suspect & { addedError: number; sample: number; reachesOutput: boolean })[] = [];
  const hasLargeError = [...comparer.tensors.values()].some(({ added }) => added.result.error > maxError);
  for (const { step, seenAt, sample } of comparer.sources.values()) {
    // A node that fails only on what it inherits takes the blame only if no other does, as at the very edge of FP16.
    if (seenAt === null || (hasLargeError && !comparer.tensors.get(seenAt)!.isSpoiled)) continue;
    suspects.push({
      step,
      tensor: seenAt,
      sample,
      addedError: INFINITE_ERROR,
      makesNonFinite: true,
      reachesOutput: true,
    });
  }
  for (const [tensor, { added, nonFiniteFrom, failure }] of comparer.tensors) {
    const { error = 0, worst } = measuredBy(added) ?? {};
    if (!worst || error === 0) continue;
    const failed = failure && other.steps.find(({ node }) => node === failure.node);
    const step = failed ?? nonFiniteFrom ?? computingStep(comparer, tensor);
    suspects.push({
      step,
      tensor,
      sample: worst.sample,
      addedError: error,
      makesNonFinite: !!nonFiniteFrom,
      reachesOutput: false,
    });
  }
  suspects.sort(
    (a, b) =>
      b.addedError - a.addedError ||
      Number(b.reachesOutput) - Number(a.reachesOutput) ||
      a.step.position - b.step.position,
  );
  const named = new Set<Step>();
  return suspects
    .filter(({ step }) => !named.has(step) && named.add(step))
    .slice(0, MOST_CULPRITS)
    .map((suspect) => {
      const counterpart = inReference.get(suspect.tensor)!;
      return {
        place: placeOf(other, suspect.step.node),
        referencePlace: placeOf(reference, reference.stepOf.get(counterpart)!.node),
        tensor: tensorNames(reference)[counterpart]!,
        addedError: suspect.addedError,
        sample: suspect.sample,
        ...explain(comparer, suspect),
      };
    });
}
