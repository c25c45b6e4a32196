/** One precision: convert, build, run, and back off until the engine holds the budget. */
import { AppError } from '../../base/errors.ts';
import { indexModel, nodeLabel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { budgetFor } from '../../runtime/agreement/budget.ts';
import type { JudgedOutput } from '../../runtime/agreement/judged-output.ts';
import type { RunInputs } from '../../runtime/data/run-inputs.ts';
import { formatError } from '../../runtime/measure/format-error.ts';
import type { BuildOptions } from '../../runtime/tensorrt/engine/build-flags.ts';
import { builderFeatures } from '../../runtime/tensorrt/engine/builder-features.ts';
import type { BuiltEngine } from '../export/contract.ts';
import type { Watcher } from '../export/export-engine.ts';
import type { Quantized } from '../quantize/quantize.ts';
import { weightBytes } from '../quantize/report.ts';
import {
  PRECISION_NAMES,
  type Override,
  type Precision,
  type QuantizeReport,
  type QuantizeSettings,
} from '../quantize/result/contract.ts';
import type { PrecisionWish } from '../record/contract.ts';
import type { CompletedRun, RunReport } from '../run/contract.ts';
import { compareWithRunner } from '../run/engine/compare-with-runner.ts';
import { engineData } from '../run/engine/engine-data.ts';
import type { Subject } from '../run/engine/subject.ts';
import { runLoaded } from '../run/run-engine.ts';
import { agreementOf, overheadLayers } from '../run/run-text.ts';
import { INFINITE_ERROR } from '../run/values/contract.ts';
import { tighten, widen, type Retreat } from './back-off.ts';
import { usesTarget } from './choose.ts';
import type { BackOff, Candidate, CandidateProgress, EngineMeasure } from './contract.ts';
import { originalIds } from './original-ids.ts';
import type { Workshop } from './workshop.ts';

/** What all candidates share. */
export interface Contest {
  readonly reference: Model;
  readonly wish: PrecisionWish;
  readonly options: BuildOptions;
  readonly inputs: RunInputs;
  /** Null where no engine can be run. */
  readonly workshop: Workshop | null;
  /** With `tryBuild`, the nodes that TensorRT's builder refuses go back to FP32, and not only its parser's. */
  convert(settings: QuantizeSettings, tryBuild: boolean): Promise<Quantized>;
  watcher(precision: Precision, step: CandidateProgress['step']): Watcher;
}

export interface Entrant {
  readonly candidate: Candidate;
  readonly model: Model;
  readonly built: { readonly engine: BuiltEngine; readonly run: RunReport } | null;
}

const MOST_BACK_OFFS = 3;
/** No further search starts after so many rebuilds, each of which may take a minute. */
const MOST_REBUILDS = 12;

/** More bits make no engine faster, so one that is slower than `timeToBeat` is not backed off. */
export async function tryCandidate(
  contest: Contest,
  precision: Precision,
  timeToBeat = Infinity,
): Promise<Entrant> {
  const { reference, wish, workshop } = contest;
  if (precision === 'fp32') return measure(contest, precision, reference, null);

  // Under `auto`, the user's overrides may name another candidate's precision.
  const suits = (override: Override) =>
    wish.target === precision ||
    [precision, 'fp32', ...(precision === 'bf16' ? [] : ['fp16'])].includes(override.precision);
  let settings: QuantizeSettings = {
    ...wish,
    target: precision,
    overrides: wish.overrides?.filter(suits),
    calibration: wish.target === precision ? wish.calibration : undefined,
  };
  let tryBuild = !workshop;
  let rebuilds = 0;
  let budget: number | undefined;
  const backOffs: BackOff[] = [];
  for (;;) {
    const { model, report } = await contest.convert(settings, tryBuild);
    if (wish.target === 'auto' && !backOffs.length && !usesTarget(report))
      throw new AppError(
        'nothing-to-convert',
        `No node can compute in ${PRECISION_NAMES[precision]} within the budget.`,
      );
    budget ??= report.maxError;
    const entrant = await measure(contest, precision, model, report, budget);
    const { candidate, built } = entrant;
    const finish = (more = '') => ({
      ...entrant,
      candidate: { ...candidate, backOffs, reason: `${candidate.reason} ${more}`.trim() },
    });
    // Finding what the builder refuses takes many builds, which a mere alternative is not worth.
    const isNeeded = wish.target === precision || precision === 'fp16';
    if (candidate.verdict === 'failed' && !built && !tryBuild && isNeeded) {
      tryBuild = true;
      continue;
    }
    if (candidate.verdict !== 'exceeds' || built?.run.status !== 'ran') return finish();
    if (built.run.latency.medianMilliseconds >= timeToBeat || backOffs.length === MOST_BACK_OFFS)
      return finish();

    let retreat: Retreat | null = tighten(candidate.error!, candidate.maxError, report);
    if (!retreat) {
      if (rebuilds >= MOST_REBUILDS) return finish();
      const { culprit, builds, explanation } = await locate(contest, entrant, built.engine, built.run);
      rebuilds += builds;
      retreat = culprit && widen(candidate.error!, culprit, reference, report, backOffs);
      if (!retreat) return finish(explanation);
    }
    backOffs.push(retreat.backOff);
    const overrides = [...(settings.overrides ?? []), ...retreat.overrides];
    settings = { ...settings, overrides, maxError: retreat.maxError };
  }
}

async function measure(
  contest: Contest,
  precision: Precision,
  model: Model,
  conversion: QuantizeReport | null,
  budget = 0,
): Promise<Entrant> {
  const { reference, wish, options, inputs, workshop } = contest;
  const maxError = wish.maxError ?? Math.max(budget, budgetFor(options, reference));
  const onCpu: Candidate = {
    precision,
    ...verdictOnCpu(conversion, maxError),
    maxError,
    error: conversion ? conversion.error : 0,
    weightBytes: weightBytes(model),
    conversion,
    engine: null,
    backOffs: [],
  };
  const ended = (change: Partial<Candidate>, built: Entrant['built'] = null) => ({
    candidate: { ...onCpu, ...change },
    model,
    built,
  });
  if (!workshop || onCpu.verdict === 'exceeds' || onCpu.verdict === 'failed') return ended({});

  const engine = await workshop.build(model, precision, contest.watcher(precision, 'build'));
  if ('refusal' in engine)
    return ended({ verdict: 'failed', reason: `It does not build. ${engine.refusal}` });
  using runner = workshop.load(engine);
  const job = { engine, model, reference, maxError, inputs };
  const run = await runLoaded(runner, job, workshop.gpu, contest.watcher(precision, 'verify'));
  if (run.status !== 'ran') {
    const failure = { verdict: 'failed', reason: `Its engine does not run. ${run.reason}` } as const;
    return ended(run.status === 'failed' ? failure : {}, { engine, run });
  }
  const measured = measureOf(engine, run, model, conversion);
  return ended(
    { ...verdictOnGpu(run, measured.error), error: measured.error, engine: measured },
    { engine, run },
  );
}

type Verdict = Pick<Candidate, 'verdict' | 'reason'>;

/** After a back-off, the conversion may miss its own smaller budget and still hold the user's. */
function verdictOnCpu(conversion: QuantizeReport | null, maxError: number): Verdict {
  if (conversion?.tensorrt.verdict === 'blocked')
    return { verdict: 'failed', reason: conversion.tensorrt.reason };
  const wasHeldToLess =
    conversion && conversion.maxError < maxError && (conversion.error ?? Infinity) <= maxError;
  if (!conversion || wasHeldToLess) return { verdict: 'holds', reason: '' };
  return { verdict: conversion.verdict, reason: conversion.reason };
}

function verdictOnGpu(run: CompletedRun, error: number | null): Verdict {
  const agreement = agreementOf(run);
  if (agreement === 'wrong') {
    const reason =
      error === INFINITE_ERROR
        ? 'Its engine gives a NaN, an infinity or other values that cannot be right.'
        : `Its engine has an error of ${formatError(error!)}, and the budget is ${formatError(run.tolerance)}.`;
    return { verdict: 'exceeds', reason };
  }
  if (run.notCompared !== null)
    return {
      verdict: 'unchecked',
      reason: `Its engine could not be compared with ONNX Runtime. ${run.notCompared}`,
    };
  if (agreement === 'matches') return { verdict: 'holds', reason: '' };
  const { name, note } = run.outputs.find(({ comparison }) => !comparison)!;
  return {
    verdict: 'unchecked',
    reason: `The output "${name}" of its engine could not be compared with ONNX Runtime${note ? `: ${note}` : ''}.`,
  };
}

function errorOf({ comparison }: JudgedOutput): number | null {
  return comparison && (comparison.error ?? (comparison.matches ? 0 : INFINITE_ERROR));
}

function measureOf(
  { bytes }: BuiltEngine,
  run: CompletedRun,
  model: Model,
  conversion: QuantizeReport | null,
): EngineMeasure {
  const index = indexModel(model);
  const originalOf = conversion ? originalIds(index, conversion) : (id: number) => id;
  const wrong = run.outputs.filter(({ comparison }) => comparison?.matches === false);
  const errors = (wrong.length ? wrong : run.outputs).flatMap((output) => errorOf(output) ?? []);
  return {
    bytes,
    error: errors.length ? Math.min(Math.max(...errors), INFINITE_ERROR) : null,
    medianMilliseconds: run.latency.medianMilliseconds,
    overheads: overheadLayers(run.layers).map((layer) => ({
      ...layer,
      nodes: layer.nodes.map((id) => ({
        name: nodeLabel(index.nodes[id]!),
        converted: id,
        original: originalOf(id),
      })),
    })),
  };
}

/** Rebuilds the engine with more outputs, as `trtscope run --against` does. */
async function locate(
  contest: Contest,
  { candidate, model }: Entrant,
  engine: BuiltEngine,
  run: CompletedRun,
) {
  const { reference, inputs } = contest;
  const { signal, onProgress } = contest.watcher(candidate.precision, 'verify');
  using runner = contest.workshop!.load(engine);
  using rebuilder = contest.workshop!.rebuilder(engine);
  const subject: Subject = {
    runner,
    built: model,
    settings: engine.settings,
    budget: candidate.maxError,
    showsUnfused: builderFeatures(engine.tensorrt).showsUnfused,
    rebuild: (...given) => rebuilder.build(...given),
  };
  // The worst sample is enough to follow the fault. A NaN has none.
  const worst = run.outputs.find((output) => errorOf(output) === candidate.error)?.worst;
  const data =
    worst && inputs.data && inputs.data.count > 1
      ? inputs.data.filter((at) => at === worst.sample)
      : inputs.data;
  try {
    const batches = engineData(reference, await runner.describe(signal), { ...inputs, data });
    const { culprits, search } = await compareWithRunner(reference, subject, batches, {
      signal,
      onProgress: (progress) => onProgress?.({ ...progress, phases: [] }),
    });
    const culprit = culprits[0] ?? null;
    const explanation =
      culprit?.explanation ?? 'A search inside the engine did not find where the error starts.';
    return { culprit, builds: search.builds, explanation };
  } catch (error) {
    if (!(error instanceof AppError) || error.code !== 'run-failed') throw error;
    return { culprit: null, builds: 0, explanation: error.message };
  }
}
