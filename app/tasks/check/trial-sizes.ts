/**
 * Sizes to try a build with. The first guess fits most models. When it does not, the model may still be sound: its
 * open dimensions may have to agree, add up, or be multiples of something. Shape inference looks for such sizes.
 */
import type { ModelIndex } from '../../model/onnx/model-index.ts';
import type { DimensionRole } from '../../runtime/profiles/dimension-role.ts';
import { BOUNDS, mapBounds } from '../../runtime/profiles/profile.ts';
import type { OpenSize, SizeRange, Sizes, SizeSearch } from '../../runtime/profiles/size-search.ts';

type Range = readonly [min: number, opt: number, max: number];

const BATCH: Range = [1, 2, 4];

function startOf(batch: Range, side = batch, length = side): Record<DimensionRole, Range> {
  return { batch, side, channels: side, length, tokens: length };
}

/** Image sides are multiples of 32, which most convolutional networks need. */
const STARTS = [
  startOf(BATCH, [64, 128, 256], [8, 16, 32]),
  startOf([8, 16, 32]),
  startOf(BATCH),
  startOf([2, 3, 4]),
  startOf(BATCH, [256, 512, 1024], [128, 256, 512]),
  startOf(BATCH, [224, 448, 672], [16_000, 32_000, 48_000]),
  startOf([6, 12, 24], [480, 960, 1440], [120, 240, 360]),
];

/** Their weights fix a dimension on purpose, so it is no fault of the model that only one size fits. */
const HAS_WEIGHTS = /Conv|MatMul|Gemm|Normalization|^(LSTM|GRU|RNN)$/;

export interface SizeProblem {
  readonly free: readonly OpenSize[];
  /** Those that the user has given. */
  readonly given: SizeRange;
  readonly search: SizeSearch;
  readonly index: ModelIndex;
}

/** Each start, corrected as far as inference can. Every size differs at the three bounds, unless weights fix it. */
export function* candidateSizes(problem: SizeProblem): Generator<SizeRange> {
  const unfit: SizeRange[] = [];
  for (const start of STARTS) {
    const { sizes, fits } = climb(problem, start, true);
    if (fits) yield sizes;
    else unfit.push(sizes);
  }
  // When no range fits, TensorRT has the last word, and the failure to report is the one at the plain sizes.
  if (unfit.length === STARTS.length) yield* [climb(problem, STARTS[0]!, false).sizes, ...unfit];
}

function climb(
  { free, given, search, index }: SizeProblem,
  start: Record<DimensionRole, Range>,
  corrects: boolean,
) {
  let below: Sizes = new Map();
  let fits = true;
  const sizes: SizeRange = mapBounds((bound) => {
    const values = new Map(given[bound]);
    for (const { name, role } of free) {
      const [wanted, least] = [start[role][BOUNDS.indexOf(bound)]!, below.get(name) ?? 0];
      values.set(name, wanted > least ? wanted : 2 * least);
    }
    if (!corrects || free.length === 0) return (below = values);
    const corrected = search.correct(values, free, {
      likely: below,
      admits: ({ name, role }, value, { node }) =>
        value > (below.get(name) ?? 0) ||
        (value === below.get(name) && role !== 'batch' && HAS_WEIGHTS.test(index.nodes[node]!.node.op)),
    });
    fits &&= corrected.runs;
    return (below = corrected.sizes);
  });
  return { sizes, fits };
}
