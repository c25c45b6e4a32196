/** INT8 or FP8 within a budget: calibrate, try every layer, and if that is too much, leave the worst ones out. */
import { AppError } from '../../../base/errors.ts';
import { raiseOpset } from '../../../model/edit/raise-opset.ts';
import { indexModel, type ModelIndex, type NodeEntry } from '../../../model/onnx/model-index.ts';
import { AIMED_SHARE, longestRun, type Judged } from '../budget/longest-run.ts';
import { planHalf } from '../half/plan-half.ts';
import { toHalf } from '../half/to-half.ts';
import type { Draft, Job } from '../job/job.ts';
import { FP8, INT8 } from '../layers/formats.ts';
import { Rewiring } from '../layers/rewiring.ts';
import { PRECISION_NAMES } from '../result/contract.ts';
import { findCandidates, type Candidates } from './candidates.ts';
import { explainChoices, summarize } from './explain.ts';
import { finishWithTanhForms, type Gelu } from './gelu.ts';
import { calibrate, rank } from './passes.ts';
import { placePairs, type Group } from './placement.ts';
import { byWorth } from './sensitivity.ts';
import { PairWriter } from './write-pairs.ts';

/** It has FP8, and scales in FP16. */
const OPSET = 19;
const SAMPLES_TO_CHOOSE = 16;
/** Errors add as squares, so this share costs the layers 2% of the budget. */
const TANH_FORM = { samples: 4, shareOfBudget: 0.2 };

export async function convertEightBit(job: Job): Promise<Draft> {
  const target = job.settings.target === 'fp8' ? 'fp8' : 'int8';
  const index = indexModel(raiseOpset(job.model, OPSET));
  const candidates = findCandidates(index, target, job.pins);
  if (!candidates.layers.length) throw nothingToQuantize(job, candidates);
  const half = await planHalf({ ...job, settings: { ...job.settings, measureSensitivity: false } });
  const typeOf = ({ node }: NodeEntry) => half.choices.get(node.name)?.precision;
  const placement = placePairs(index, candidates.layers, {
    pools: target === 'int8',
    pins: job.pins,
    isFree: (entry) =>
      typeOf(entry) !== 'fp32' && (job.pins.get(entry.node.name)?.precision ?? target) === target,
  });
  const gelus = (await areHarmless(job, index, placement.gelus)) ? placement.gelus : [];
  const format = target === 'fp8' ? FP8 : INT8;
  const scheme = await calibrate(job, {
    index,
    placement: { ...placement, gelus },
    format,
    calibration: job.settings.calibration ?? {},
  });
  if (!scheme.groups.length)
    throw new AppError(
      'nothing-to-convert',
      `No layer can be calibrated. ${typeof half.score === 'string' ? half.score : 'ONNX Runtime computed none of their inputs.'}`,
    );

  const writer = new PairWriter(scheme, typeOf, job.signal);
  let ranked = scheme.groups;
  const write = (count: number) => writer.write(new Set(ranked.slice(0, count)));
  const judge = async (count: number): Promise<Judged> => {
    job.progress('Rounding the weights', null);
    const model = toHalf(await write(count), half);
    job.progress('Measuring the error');
    return { count, model, score: await job.judge.score(model) };
  };
  let best = await judge(ranked.length);
  const isGood = best.score.error <= job.maxError * AIMED_SHARE;
  const errors =
    isGood && !job.settings.measureSensitivity
      ? new Map<Group, number>()
      : await rank(job, scheme, best.model);
  if (!isGood) {
    const isAsked = ({ layers }: Group) => layers.some(({ name }) => job.pins.has(name));
    const asked = scheme.groups.filter(isAsked);
    ranked = [
      ...asked,
      ...byWorth(
        scheme,
        scheme.groups.filter((group) => !isAsked(group)),
        errors,
      ),
    ];
    best = await longestRun({
      errors: ranked.map((group) => errors.get(group)!),
      least: Math.max(asked.length, 1),
      whole: best,
      maxError: job.maxError,
      judge,
      async measure(count) {
        job.progress(`Trying ${count} of ${ranked.length} activations in ${PRECISION_NAMES[target]}`);
        return (await job.search.score(await write(count), { samples: SAMPLES_TO_CHOOSE })).error;
      },
    });
  }
  const outcome = {
    target,
    scheme,
    candidates,
    chosen: new Set(ranked.slice(0, best.count)),
    errors,
  } as const;
  return {
    ...best,
    choices: explainChoices(outcome, half.choices, job.pins),
    notes: summarize(outcome, job.search.data),
  };
}

/** Where a GELU's results are all tiny, the difference of its tanh form is not. */
async function areHarmless(job: Job, index: ModelIndex, gelus: readonly Gelu[]): Promise<boolean> {
  if (!gelus.length) return true;
  job.progress('Trying the tanh form of GELU');
  const model = finishWithTanhForms(new Rewiring(index), gelus);
  const { error } = await job.search.score(model, { samples: TANH_FORM.samples });
  return error <= job.maxError * TANH_FORM.shareOfBudget;
}

function nothingToQuantize({ settings }: Job, { leftOut }: Candidates): AppError {
  const [first] = leftOut;
  const example = first ? ` "${first[0]}" is one that cannot: ${first[1]}` : '';
  return new AppError(
    'nothing-to-convert',
    `The model has no convolution or matrix product that could compute in ${PRECISION_NAMES[settings.target]}.${example}`,
  );
}
