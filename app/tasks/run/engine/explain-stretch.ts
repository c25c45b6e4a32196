/** Names the culprit of a narrowed search, and says what is known of its cause. */
import { formatCount } from '../../../base/counts.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import type { TensorId } from '../../../model/onnx/model-index.ts';
import { LARGEST_FP16 } from '../../../runtime/measure/statistics.ts';
import { stepsBehind, type Step } from '../../../runtime/stepwise/plan.ts';
import { numbersOf, valueOf } from '../../../runtime/stepwise/value.ts';
import { INFINITE_ERROR, type Culprit } from '../values/contract.ts';
import { isConversion } from '../values/explain.ts';
import { formatValue } from '../values/figures.ts';
import { nodeText, placeOf } from '../values/places.ts';
import { peakIn } from '../values/stretches.ts';
import type { Narrowed } from './narrow.ts';
import type { Probes } from './probes.ts';

export interface Evidence {
  /** Of the reference's tensors, by name. */
  readonly peaks: ReadonlyMap<string, number>;
  readonly mayUseFp16: boolean;
  /** What the engine's source gives against the reference on the CPU. */
  readonly onCpu: readonly Culprit[];
}

interface Overflow {
  readonly step: Step;
  readonly sentence: (subject: string) => string;
}

/** An attention mask passes FP16's end by design, so any other overflow is named before it. */
const MASK_FILL = -1e8;

export function explainStretch(probes: Probes, narrowed: Narrowed, evidence: Evidence) {
  const { plan, counterparts } = probes;
  const { seen, end, stretch, cures } = narrowed;
  const reading = seen.get(end)!;
  const nodes = stretch.filter((step) => !isConversion(plan, step));
  const result = cures.length ? 'fusion' : nodes.length > 1 ? 'stretch' : 'node';
  const isNonFinite = reading.isSpoiled;
  const overflow = evidence.mayUseFp16 ? findOverflow(probes, stretch, evidence.peaks) : undefined;
  const step =
    (result === 'fusion' ? overflow?.step : undefined) ??
    (cures.length === 1 ? plan.stepOf.get(cures[0]!)! : (nodes.at(-1) ?? stretch.at(-1)!));
  const subject = `This ${probes.opOf(step)}`;
  const tensor = probes.referenceNameOf(end)!;
  const inModel = result === 'node' ? evidence.onCpu.find((each) => each.tensor === tensor) : undefined;
  const addedError = isNonFinite ? INFINITE_ERROR : (reading.addedError ?? reading.error);

  const cause = (): Pick<Culprit, 'kind' | 'explanation'> => {
    const overflows = overflow?.sentence(
      overflow.step === step ? subject : nodeText(plan, overflow.step.node),
    );
    const also = overflows ? ` ${overflows}` : '';
    if (result === 'fusion') return { kind: 'fusion', explanation: describeFusion(probes, narrowed) + also };
    if (inModel && inModel.addedError >= Math.min(addedError, 1) / 4)
      return { kind: inModel.kind, explanation: `${inModel.explanation} The CPU shows the same fault.` };
    const fault = isNonFinite
      ? 'gives a NaN or an infinity where the reference has a number'
      : 'gives another result than the reference on the same inputs';
    const where =
      result === 'node'
        ? `In the engine, this ${probes.opOf(step)} ${fault}.`
        : `${subject} ends ${formatCount(nodes.length, 'node')} that could not be told apart. In the engine, that stretch ${fault}.`;
    if (!overflows) return { kind: isNonFinite ? 'non-finite' : 'other', explanation: where };
    return { kind: 'overflow', explanation: result === 'node' ? overflows : where + also };
  };
  const own = step.outputs.find((id) => counterparts.inReference.has(id)) ?? end;
  const { reference, inReference } = counterparts;
  const culprit: Culprit = {
    place: placeOf(plan, step.node),
    referencePlace: placeOf(reference, reference.stepOf.get(inReference.get(own)!)!.node),
    tensor,
    inside: stretch.flatMap(({ outputs }) => outputs.flatMap((id) => probes.referenceNameOf(id) ?? [])),
    addedError,
    sample: reading.worst.sample,
    ...cause(),
  };
  return { result, culprit } as const;
}

function describeFusion(probes: Probes, { cures, stretch }: Narrowed): string {
  const { plan } = probes;
  const [first, last] = [stretch[0]!, stretch.at(-1)!].map(({ node }) => nodeText(plan, node));
  const outputs =
    cures.length === 1
      ? `"${probes.nameOf(cures[0]!)}" is an output`
      : `${cures.length} of their tensors are outputs`;
  return `The fault is in how TensorRT fuses the ${formatCount(stretch.length, 'node')} from ${first} to ${last}. It goes away when ${outputs} of the engine.`;
}

/** The first value of the stretch that FP16 cannot hold: a result, an input or a weight. */
function findOverflow(
  probes: Probes,
  stretch: readonly Step[],
  peaks: Evidence['peaks'],
): Overflow | undefined {
  const { plan } = probes;
  const peakOf = (id: TensorId) => {
    if (!isFloat(plan.types[id]!.dtype ?? 'undefined')) return 0;
    const weight = plan.weights.get(id);
    if (weight) return peakIn(numbersOf(valueOf(weight)));
    // A Cast that only the engine's source has hands on the value of the tensor before it.
    const named = stepsBehind(plan, [id], (each) => !!probes.referenceNameOf(each));
    const isCast = !probes.referenceNameOf(id) && named.length === 1 && isConversion(plan, named[0]!);
    return peaks.get(probes.referenceNameOf(isCast ? named[0]!.inputs[0]! : id) ?? '') ?? 0;
  };
  const found = stretch.flatMap((step) =>
    [...step.inputs, ...step.outputs].flatMap((id) => {
      const peak = peakOf(id);
      if (Math.abs(peak) <= LARGEST_FP16) return [];
      const [value, limit] = [peak, Math.sign(peak) * LARGEST_FP16].map(formatValue);
      const verb = step.outputs.includes(id) ? 'reaches' : `reads "${probes.nameOf(id)}", which reaches`;
      const sentence = (subject: string) => `${subject} ${verb} ${value}, and FP16 ends at ${limit}.`;
      return { step, peak, sentence };
    }),
  );
  return found.find(({ peak }) => peak > MASK_FILL) ?? found[0];
}
