/**
 * Stores the weights of matrix products in INT8 or in blocks of INT4, and leaves the activations as floats. A language
 * model that writes one token at a time spends its time reading weights, so this is what makes it faster.
 */
import { AppError } from '../../../base/errors.ts';
import { raiseOpset } from '../../../model/edit/raise-opset.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import { AIMED_SHARE, longestRun, type Judged } from '../budget/longest-run.ts';
import { planHalf, type HalfPlan } from '../half/plan-half.ts';
import { toHalf } from '../half/to-half.ts';
import type { Draft, Job } from '../job/job.ts';
import { CANNOT_MEASURE } from '../job/scorer.ts';
import { layerOf, type Layer } from '../layers/layer.ts';
import { explainChoices, summarize, type Outcome } from './explain.ts';
import { rankWeights, type Ranked } from './rank-weights.ts';
import { WeightWriter, type Storage } from './write-weights.ts';

/** Scales in FP16 came with opset 19, and blocks with 21. */
const OPSETS = { 'int8-weights': 19, 'int4-weights': 21 };
const SAMPLES = { toRank: 2, toChoose: 16 };
/** Weights that cannot be INT4 are INT8, as far as this share of the budget allows. */
const SHARE_FOR_INT8 = 0.7;

export async function convertWeights(job: Job): Promise<Draft> {
  const target = job.settings.target === 'int4-weights' ? 'int4-weights' : 'int8-weights';
  const index = indexModel(raiseOpset(job.model, OPSETS[target]));
  const writer = new WeightWriter(index, job);
  const layers = index.nodes.flatMap((entry) => layerOf(index, entry) ?? []);
  const open = layers.filter(
    ({ isConvolution, name }) => !isConvolution && (job.pins.get(name)?.precision ?? target) === target,
  );
  const fitting = open.filter(({ inputs }) => target === 'int8-weights' || inputs % writer.blockSize === 0);
  if (!fitting.length)
    throw new AppError(
      'nothing-to-convert',
      open.length
        ? `No matrix product has inputs that divide into blocks of ${writer.blockSize}. Choose another size (--block-size), or INT8 weights.`
        : 'The model has no matrix product with stored float weights that may be changed. TensorRT compresses only those.',
    );
  const half = await planHalf({ ...job, settings: { ...job.settings, measureSensitivity: false } });
  const search = new Search(job, target, writer, half, open, fitting);
  const { model, score, chosen } = await search.run();
  const outcome = {
    target,
    chosen,
    layers,
    open,
    ranked: search.ranked,
    blockSize: writer.blockSize,
  } as const;
  return {
    model,
    score,
    choices: explainChoices(outcome, index, half.choices, job.pins),
    notes: summarize(outcome),
  };
}

type Chosen = Pick<Outcome, 'chosen'>;

class Search {
  ranked: readonly Ranked[] = [];
  /** What is stored in INT8, unless it gets the target. */
  private fallback: readonly Layer[];

  constructor(
    private readonly job: Job,
    private readonly target: Storage,
    private readonly writer: WeightWriter,
    private readonly half: HalfPlan,
    open: readonly Layer[],
    private readonly fitting: readonly Layer[],
  ) {
    this.fallback = target === 'int4-weights' ? open : [];
  }

  async run(): Promise<Pick<Draft, 'model' | 'score'> & Chosen> {
    const { job, fitting, half } = this;
    let whole: Judged & Chosen;
    try {
      whole = await this.judge(fitting);
    } catch (error) {
      if (!(error instanceof AppError && [CANNOT_MEASURE, 'input-unknown'].includes(error.code))) throw error;
      const chosen = this.choose(fitting);
      return { model: toHalf(await this.write(chosen), half), score: error.message, chosen };
    }
    const isGood = whole.score.error <= job.maxError * AIMED_SHARE;
    if (isGood && !job.settings.measureSensitivity) return whole;
    this.ranked = await rankWeights(fitting, (layers, fraction) =>
      this.measure(this.choose(layers, []), SAMPLES.toRank, fraction),
    );
    if (isGood) return whole;

    if (this.fallback.length) await this.trimFallback();
    const isAsked = ({ layer }: Ranked) => job.pins.has(layer.name);
    const asked = this.ranked.filter(isAsked);
    const order = [...asked, ...this.ranked.filter((each) => !isAsked(each))];
    const first = (count: number) => order.slice(0, count).map(({ layer }) => layer);
    return longestRun({
      errors: order.map(({ error }) => error),
      least: Math.max(asked.length, 1),
      whole,
      maxError: job.maxError,
      measure: (count) => this.measure(this.choose(first(count)), SAMPLES.toChoose),
      judge: (count) => this.judge(first(count)),
    });
  }

  /** The layers that lose most in INT4 also do in INT8, and go back to floats first. */
  private async trimFallback(): Promise<void> {
    const error = await this.measure(this.choose([]), SAMPLES.toChoose);
    const share = ((this.job.maxError * SHARE_FOR_INT8) / error) ** 2;
    if (share >= 1) return;
    let room = share * this.ranked.reduce((sum, each) => sum + each.error ** 2, 0);
    this.fallback = this.ranked.filter((each) => (room -= each.error ** 2) >= 0).map(({ layer }) => layer);
  }

  private choose(layers: readonly Layer[], fallback = this.fallback): Map<Layer, Storage> {
    return new Map([
      ...fallback.map((layer) => [layer, 'int8-weights'] as const),
      ...layers.map((layer) => [layer, this.target] as const),
    ]);
  }

  private write(chosen: ReadonlyMap<Layer, Storage>) {
    return this.writer.write(chosen, ({ name }) => this.half.choices.get(name)?.precision);
  }

  private async measure(
    chosen: ReadonlyMap<Layer, Storage>,
    samples: number,
    fraction?: number,
  ): Promise<number> {
    const model = await this.write(chosen);
    this.job.progress(
      fraction === undefined ? 'Leaving the worst layers out' : 'Finding the layers that lose most',
      fraction,
    );
    return (await this.job.search.score(model, { samples })).error;
  }

  private async judge(layers: readonly Layer[]): Promise<Judged & Chosen> {
    const chosen = this.choose(layers);
    const model = toHalf(await this.write(chosen), this.half);
    this.job.progress('Measuring the error');
    return { count: layers.length, chosen, model, score: await this.job.judge.score(model) };
  }
}
