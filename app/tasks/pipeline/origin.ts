/** What the record is to say of the way from the user's file to the model that is built. */
import type { Model } from '../../model/onnx/model.ts';
import type { DataChoice } from '../../runtime/data/data-choice.ts';
import type { CandidateReport } from '../candidates/contract.ts';
import { FIXES } from '../fix/catalogue.ts';
import type { FixStep } from '../fix/contract.ts';
import { TARGETS, type QuantizeReport } from '../quantize/result/contract.ts';
import type { FixWish, PrecisionWish, RecordedConversion } from '../record/contract.ts';
import type { Origin } from '../run/make-record.ts';
import type { PipelinePlan, Preparation } from './contract.ts';

/** The steps that made a working copy. */
export interface EarlierSteps {
  /** All but the conversion. */
  readonly fixes: readonly FixStep[];
  /** `reference` is the model before it. */
  readonly conversion: {
    readonly wish: PrecisionWish;
    readonly report: QuantizeReport;
    readonly reference: Model;
  } | null;
}

export function originOf(
  earlier: EarlierSteps,
  plan: PipelinePlan,
  { fixes, precision }: Preparation,
  data: DataChoice | null,
): Origin {
  const isFix = ({ id }: FixStep) => FIXES.some((fix) => fix.id === id);
  const { conversion } = earlier;
  return {
    fixes: [...earlier.fixes, ...fixes].filter(({ kept }) => kept),
    conversion: precision ? recordedChoice(precision) : conversion && recordedStep(conversion),
    data,
    fix: wishFor(earlier.fixes.filter(isFix), plan.fix),
    precision: plan.precision ?? conversion?.wish ?? null,
    unrepeatable: [
      ...earlier.fixes.filter((step) => !isFix(step)).map(({ title }) => title),
      ...(conversion && plan.precision ? ['Convert the model twice'] : []),
    ],
  };
}

/** The consent that would have let these steps be made. */
function wishFor(steps: readonly FixStep[], asked: FixWish | null): FixWish | null {
  if (!steps.length) return asked;
  const labels = new Set([...steps.map(({ label }) => label), ...(asked?.consent ?? [])]);
  return {
    consent: [...labels].filter((label) => label !== 'exact'),
    allowUnproved: !!asked?.allowUnproved || steps.some(({ proof }) => proof.outcome !== 'proved'),
    skip: asked?.skip.filter((id) => !steps.some((step) => step.id === id)) ?? [],
  };
}

function recordedChoice({ candidates, chosen, explanation }: CandidateReport): RecordedConversion {
  const { conversion, maxError, verdict } = candidates.find(({ precision }) => precision === chosen)!;
  const made = conversion ? recordedConversion(conversion) : { target: chosen, error: null, nodes: {} };
  // The reason for a failure may quote TensorRT, and TensorRT a path.
  return { ...made, maxError, explanation: verdict === 'holds' ? explanation : '' };
}

/** After a back-off, the report has a smaller budget than the one that the engine is held to. */
function recordedStep({ wish, report }: NonNullable<EarlierSteps['conversion']>): RecordedConversion {
  return recordedConversion({ ...report, maxError: wish.maxError ?? report.maxError });
}

function recordedConversion({ target, maxError, error, nodes }: QuantizeReport): RecordedConversion {
  const lists = [...TARGETS.toReversed(), 'fp32' as const]
    .map(
      (wanted) =>
        [wanted, nodes.filter(({ precision }) => precision === wanted).map(({ name }) => name)] as const,
    )
    .filter(([, names]) => names.length);
  return { target, maxError, error, explanation: '', nodes: Object.fromEntries(lists) };
}
