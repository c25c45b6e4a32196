/** FP16 or BF16 within a budget: measure the ranges, convert, measure the result, and put the worst nodes back. */
import { AppError } from '../../../base/errors.ts';
import { indexModel, type NodeId } from '../../../model/onnx/model-index.ts';
import { formatError } from '../../../runtime/measure/format-error.ts';
import type { Choice, Choices, Draft, Job } from '../job/job.ts';
import { CANNOT_MEASURE, type Score, type Scorer } from '../job/scorer.ts';
import { DEFAULT_BUDGETS, PRECISION_NAMES } from '../result/contract.ts';
import { measureRanges, type Ranges } from './ranges.ts';
import { descending, fewestToKeep, findSensitive, shareOf, worstFirst, type Group } from './search.ts';
import { Selection } from './selection.ts';
import { toHalf, type HalfNodes } from './to-half.ts';
import { weightRanges } from './weights.ts';

export interface HalfPlan extends HalfNodes, Pick<Draft, 'score'> {
  readonly choices: Choices;
  readonly hasCandidates: boolean;
}

/** FP16 ends at 65,504. These leave room for inputs 16 times as large as the user's, or 128 times the made-up ones. */
const LIMITS = { wellKnown: 4096, littleKnown: 512 };
const SAMPLES_TO_KNOW_WELL = 8;
/**
 * Of the budget. The rest is for other samples, and for the GPU: it may keep the sums of a product in FP16, and its
 * error was up to 1.6 times the CPU's. It sums BF16 in FP32.
 */
const AIMED_SHARES = { float16: 0.6, bfloat16: 0.8 };
const SAMPLES = { toFindHardOnes: 16, toRank: 2, toChoose: 8 };
const RUNS_TO_RANK = 32;
const MOST_ROUNDS = 3;
/** A layer in FP32 costs about as much time as this many other nodes do. */
const COST_OF_A_LAYER = 10;

/** For the targets of 8 bits and fewer, this is the FP16 that the other nodes get. */
export async function planHalf(job: Job): Promise<HalfPlan> {
  const { target } = job.settings;
  const dtype = target === 'bf16' ? 'bfloat16' : 'float16';
  const budget =
    target === 'fp16' || target === 'bf16' ? job.maxError : Math.min(DEFAULT_BUDGETS.fp16, job.maxError / 2);
  const weights = await weightRanges(indexModel(job.model), job.signal);
  const isWellKnown = job.data.origin === 'user' && job.data.count >= SAMPLES_TO_KNOW_WELL;
  const limit = isWellKnown ? LIMITS.wellKnown : LIMITS.littleKnown;
  const select = (ranges: Ranges) => new Selection(job.model, dtype, { weights, ranges, limit }, job.pins);
  let selection = select(new Map());
  const unmeasured = (reason: string): HalfPlan => {
    const half = selection.choose(selection.open);
    return {
      ...half,
      choices: selection.explain(half),
      score: reason,
      hasCandidates: selection.hasCandidates,
    };
  };
  if (!selection.hasCandidates)
    return unmeasured('The model has no FP32 node that could compute in 16 bits.');
  try {
    if (dtype === 'float16') selection = select(await measureRanges(job));
    return await new Search(job, selection, budget).run();
  } catch (error) {
    if (error instanceof AppError && [CANNOT_MEASURE, 'input-unknown'].includes(error.code))
      return unmeasured(error.message);
    throw error;
  }
}

class Search {
  private groups: readonly Group[] = [];

  constructor(
    private readonly job: Job,
    private readonly selection: Selection,
    private readonly budget: number,
  ) {}

  async run(): Promise<HalfPlan> {
    const { job, selection, budget } = this;
    const first = await this.judged([]);
    const share = AIMED_SHARES[first.half.dtype];
    let aim = budget * share;
    const isGood = first.score.error <= aim || !selection.open.length;
    if (isGood && !job.settings.measureSensitivity) return this.finished(first);

    job.progress('Looking for the hardest samples');
    const hardest = await this.hardestSamples(first.half);
    const ranked = await this.rank(hardest(SAMPLES.toRank), isGood ? 0 : aim / 4);
    if (isGood) return this.finished(first);
    const chooser = hardest(SAMPLES.toChoose);
    const measure = async (nodes: readonly NodeId[]) =>
      (await chooser.score(toHalf(job.model, selection.choose(nodes)))).error;
    let [last, kept] = [first, 0];
    for (let round = 0; round < MOST_ROUNDS && kept < ranked.length; round++) {
      job.progress('Putting the worst nodes back in FP32', null);
      kept = await fewestToKeep(ranked, measure, aim, kept);
      const next = await this.judged(ranked.slice(0, kept));
      if (![...next.half.isHalf.values()].includes(true)) break;
      if (next.score.error <= budget) return this.finished(next);
      if (next.score.error < last.score.error) last = next;
      aim *= Math.max(share * (budget / next.score.error), 1 / 4);
    }
    return this.finished(last);
  }

  private async judged(kept: readonly NodeId[]) {
    const { job, selection } = this;
    const gone = new Set(kept);
    const half = selection.choose(selection.open.filter((id) => !gone.has(id)));
    job.progress('Measuring the error');
    return { half, kept, score: await job.judge.score(toHalf(job.model, half)) };
  }

  /** Gives a scorer for so many of the search's samples, those with the largest error first. */
  private async hardestSamples(half: HalfNodes): Promise<(count: number) => Scorer> {
    const { search, model } = this.job;
    const pool = search.some(SAMPLES.toFindHardOnes);
    const { samples } = await pool.score(toHalf(model, half));
    const positions = [...samples.keys()].sort((a, b) => descending(samples[a]!, samples[b]!));
    return (count) => pool.over(pool.data.filter((position) => positions.indexOf(position) < count));
  }

  private async rank(scorer: Scorer, floor: number): Promise<NodeId[]> {
    const { job, selection } = this;
    const kinds = [true, false].map((isLayer) =>
      selection.open.filter((id) => selection.isLayer(id) === isLayer),
    );
    let runs = 0;
    const measure = async (nodes: readonly NodeId[]) => {
      job.progress('Finding the nodes that lose most', runs++ / RUNS_TO_RANK);
      return (await scorer.score(toHalf(job.model, selection.only(nodes)))).error;
    };
    this.groups = await findSensitive(kinds, measure, { runs: RUNS_TO_RANK, floor });
    return worstFirst(this.groups, (id) => (selection.isLayer(id) ? COST_OF_A_LAYER : 1));
  }

  private finished({
    half,
    kept,
    score,
  }: {
    half: HalfNodes;
    kept: readonly NodeId[];
    score: Score;
  }): HalfPlan {
    const { selection } = this;
    const type = PRECISION_NAMES[half.dtype === 'float16' ? 'fp16' : 'bf16'];
    const groupOf = new Map(this.groups.flatMap((group) => group.nodes.map((id) => [id, group] as const)));
    const reasonOf = ({ nodes, error }: Group) =>
      `In ${type}, ${nodes.length > 1 ? `it and ${nodes.length - 1} more like it cause` : 'it alone causes'} ${error === Infinity ? 'NaN or infinities' : `an error of ${formatError(error)}`}. It went back to FP32 to hold the budget.`;
    const choices: Map<string, Choice> = selection.explain(
      half,
      new Map(kept.map((id) => [id, reasonOf(groupOf.get(id)!)])),
    );
    for (const [id, group] of groupOf) {
      const { name } = selection.flow.index.nodes[id]!.node;
      choices.set(name, { ...choices.get(name)!, sensitivity: shareOf(group) });
    }
    return { ...half, choices, score, hasCandidates: true };
  }
}
