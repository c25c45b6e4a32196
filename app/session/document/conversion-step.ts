/** A conversion as a step of the working copy. The step holds its own report, so that the journal keeps that too. */
import type { Model } from '../../model/onnx/model.ts';
import type { DataChoice } from '../../runtime/data/data-choice.ts';
import { formatError } from '../../runtime/measure/format-error.ts';
import type { Candidate, CandidateReport } from '../../tasks/candidates/contract.ts';
import type { FixStep } from '../../tasks/fix/contract.ts';
import { proofOf } from '../../tasks/fix/proof/proof.ts';
import type { Attempt } from '../../tasks/fix/try-change.ts';
import { PRECISION_NAMES } from '../../tasks/quantize/result/contract.ts';
import type { PrecisionWish } from '../../tasks/record/contract.ts';
import { CONVERSION_STEP } from '../api/precision.ts';

export interface Findings {
  readonly wish: PrecisionWish;
  readonly data: DataChoice | null;
  readonly report: CandidateReport;
}

/** `report.chosen` is the precision that it converted to. */
interface ConversionStep extends FixStep {
  readonly findings: Findings;
}

export interface Conversion extends Findings {
  readonly position: number;
  readonly before: Model;
  readonly after: Model;
  readonly candidate: Candidate;
}

export function conversionAttempt(
  { wish, data, report }: Findings,
  candidate: Candidate,
  model: Model,
): Attempt {
  const { precision, verdict, error, maxError, reason, conversion, engine } = candidate;
  const { inputs, nodes, casts } = conversion!;
  const measured = `The error is ${formatError(error ?? 0)}, within the budget of ${formatError(maxError)}. It was measured ${engine ? `in an engine on ${report.gpu}` : 'on the CPU'}, with ${inputs.description}.`;
  const kept = {
    ...report,
    candidates: report.candidates.filter((each) => each === candidate || each.precision === 'fp32'),
    chosen: precision,
    explanation:
      report.chosen === precision ? report.explanation : `You chose ${PRECISION_NAMES[precision]}.`,
  };
  const step: ConversionStep = {
    id: CONVERSION_STEP,
    title: `Convert to ${PRECISION_NAMES[precision]}`,
    description: 'The inputs and outputs keep their types.',
    label: 'approximate',
    kept: true,
    rejection: '',
    proof: verdict === 'holds' ? proofOf('proved', measured) : proofOf('unprovable', reason),
    replacedNodes: nodes.filter((node) => node.precision !== null && node.precision !== 'fp32').length,
    removedNodes: 0,
    addedNodes: casts,
    interfaceChanges: [],
    findings: { wish, data, report: kept },
  };
  return { step, model };
}

export function conversionIn(steps: readonly Attempt[], original: Model): Conversion | null {
  const position = steps.findIndex(({ step }) => step.id === CONVERSION_STEP);
  if (position < 0) return null;
  const { step, model: after } = steps[position]!;
  const { findings } = step as ConversionStep;
  const candidate = findings.report.candidates.find(({ precision }) => precision === findings.report.chosen)!;
  return { ...findings, position, before: steps[position - 1]?.model ?? original, after, candidate };
}

/** For the screen, which asks for the report of each node only when it shows them. */
export function withoutFindings(step: FixStep): FixStep {
  return { ...step, findings: undefined } as FixStep;
}
