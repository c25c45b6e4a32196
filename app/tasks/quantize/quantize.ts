/** The one converter: a strongly typed model in a lower precision, within a budget of error. See docs/precision.md. */
import { AppError } from '../../base/errors.ts';
import { memoize } from '../../base/per-owner.ts';
import { findWeightFaults } from '../../model/onnx/external-data.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { checkCalibration } from './calibration/check-settings.ts';
import { convertEightBit } from './eight-bit/convert-eight-bit.ts';
import { convertHalf } from './half/convert-half.ts';
import { pinsBeforePhases } from './half/phases.ts';
import { openJob, type Draft, type Job, type JobContext, type QuantizeOptions } from './job/job.ts';
import { askTensorRT, type Check } from './refusals.ts';
import { reportOf, verdictOf } from './report.ts';
import { needsData, PRECISION_NAMES, type QuantizeReport, type Target } from './result/contract.ts';
import { convertWeights } from './weights-only/convert-weights.ts';

export type { QuantizeOptions };

export interface QuantizeContext extends JobContext {
  /** Without it, TensorRT is not asked. */
  readonly check?: Check;
}

export interface Quantized {
  /** Where the budget is exceeded, the best that was found. */
  readonly model: Model;
  readonly report: QuantizeReport;
}

const CONVERTERS: Record<Target, (job: Job) => Promise<Draft>> = {
  fp16: convertHalf,
  bf16: convertHalf,
  int8: convertEightBit,
  fp8: convertEightBit,
  'int8-weights': convertWeights,
  'int4-weights': convertWeights,
};

/** The builder shows one refusal at a time, and each costs a conversion and several builds. */
const MOST_REFUSALS = 8;

export async function quantize(
  model: Model,
  options: QuantizeOptions,
  context: QuantizeContext,
): Promise<Quantized> {
  const { target, data } = options;
  const convert = CONVERTERS[target];
  checkCalibration(options);
  if (needsData(target) && (!data || data.origin === 'made-up'))
    throw new AppError(
      'needs-data',
      `${PRECISION_NAMES[target]} needs real inputs, because their range decides the scales. Give some (--data).`,
    );
  const [fault] = findWeightFaults(model);
  if (fault) throw new AppError(fault.rule, fault.explanation);

  let job = openJob(model, options, context);
  const overrides = job.pins;
  job = { ...job, pins: new Map([...pinsBeforePhases(indexModel(job.model)), ...overrides]) };
  const { check } = context;
  const checkGiven = memoize((build: boolean) => check!(job.model, { build }));
  for (let round = 0; ; round++) {
    const draft = await convert(job);
    const finish = (answer: QuantizeReport['tensorrt']) => ({
      model: draft.model,
      report: reportOf(job, draft, overrides, answer),
    });
    if (!check || verdictOf(job, draft).verdict === 'exceeds')
      return finish({ verdict: 'unchecked', reason: 'TensorRT was not asked.' });
    const { answer, refused } = await askTensorRT(job, draft, check, checkGiven, round);
    if (!refused.size || round === MOST_REFUSALS) return finish(answer);
    job = { ...job, pins: new Map([...job.pins, ...refused]) };
  }
}
