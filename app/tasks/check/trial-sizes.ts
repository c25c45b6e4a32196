/**
 * Sizes to try a build with. The first guess fits most models. When it does not, the model may still be sound: its
 * open dimensions may have to agree, add up, or be multiples of something. Shape inference looks for such sizes.
 */
import type { NodeId } from '../../model/onnx/model-index.ts';
import type { Shapes } from '../../model/shapes/infer.ts';
import type { DimensionRole } from '../../runtime/profiles/dimension-role.ts';
import { BOUNDS, mapBounds, type Bound } from '../../runtime/profiles/profile.ts';

export interface OpenSize {
  /** The name that shape inference knows it by. */
  readonly name: string;
  readonly role: DimensionRole;
}

export type Sizes = Readonly<Record<Bound, ReadonlyMap<string, number>>>;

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

/** Nodes visited by inference in one search. It is a few seconds' worth. */
const BUDGET = 1_500_000;

export interface SizeProblem {
  readonly free: readonly OpenSize[];
  /** Those that the user has given. */
  readonly given: Sizes;
  /** The nodes that are to be built, in order. Conflicts at others do not count. */
  readonly nodes: readonly NodeId[];
  inferAt(sizes: ReadonlyMap<string, number>): Shapes;
}

/** Each start, corrected as far as inference can. Every size differs at the three bounds. */
export function* candidateSizes(problem: SizeProblem): Generator<Sizes> {
  const corrector = new SizeCorrector(problem);
  for (const start of STARTS) {
    const { sizes, fits } = climb(problem, start, corrector);
    // When no range fits, the failure to report is the one at the plain sizes.
    if (!fits && start === STARTS[0]) yield climb(problem, start).sizes;
    yield sizes;
  }
}

function climb({ free, given }: SizeProblem, start: Record<DimensionRole, Range>, corrector?: SizeCorrector) {
  let below = new Map<string, number>();
  let fits = true;
  const sizes: Sizes = mapBounds((bound) => {
    const values = new Map(given[bound]);
    for (const { name, role } of free) {
      const [wanted, least] = [start[role][BOUNDS.indexOf(bound)]!, below.get(name) ?? 0];
      values.set(name, wanted > least ? wanted : 2 * least);
    }
    const corrected = corrector && free.length ? corrector.correct(values, below) : { values, fits };
    fits &&= corrected.fits;
    return (below = corrected.values);
  });
  return { sizes, fits };
}

/** Changes one size at a time, for as long as that moves the first conflict further down the graph. */
class SizeCorrector {
  private readonly positions;
  private budget = BUDGET;

  constructor(private readonly problem: SizeProblem) {
    this.positions = new Map(problem.nodes.map((id, position) => [id, position]));
  }

  correct(start: Map<string, number>, below: ReadonlyMap<string, number>) {
    let values = start;
    let conflict = this.firstConflict(values);
    search: while (conflict) {
      for (const [names, value] of this.changes(values, conflict.sizes)) {
        if (names.some((name) => value <= (below.get(name) ?? 0))) continue;
        if (this.budget < 0) break search;
        const changed = new Map([...values, ...names.map((name) => [name, value] as const)]);
        const next = this.firstConflict(changed);
        if (next && next.position <= conflict.position) continue;
        [values, conflict] = [changed, next];
        continue search;
      }
      break;
    }
    return { values, fits: !conflict };
  }

  private firstConflict(values: ReadonlyMap<string, number>) {
    this.budget -= this.positions.size + 100;
    let first = null;
    for (const { node, kind, conditional, sizes } of this.problem.inferAt(values).conflicts) {
      const position = this.positions.get(node);
      if (kind !== 'shape' || conditional || position === undefined) continue;
      if (!first || position < first.position) first = { position, sizes };
    }
    return first;
  }

  /** The conflict's own numbers say by how much a size is off, or what it must be a multiple of. */
  private *changes(values: ReadonlyMap<string, number>, offending: readonly number[]) {
    const numbers = [...new Set(offending.map(Math.abs))].filter((n) => n > 1).slice(0, 12);
    const pairs = numbers.flatMap((a) => numbers.flatMap((b) => (a === b ? [] : [[a, b] as const])));
    const guesses: ((value: number) => number[])[] = [
      () => [...values.values()].filter((other) => other > 1),
      (value) =>
        pairs
          .flatMap(([a, b]) => [value + b - a, (value * b) / a])
          .sort((a, b) => Math.abs(a - value) - Math.abs(b - value)),
      (value) => numbers.map((n) => Math.ceil(value / n) * n),
      (value) => [2, 3, 5, 7].map((factor) => value * factor),
      (value) => Array.from({ length: 32 }, (_, step) => value + step + 1),
    ];
    // The batch is changed last, since it is seldom the one that is constrained.
    const sizes = this.problem.free.toSorted(
      (a, b) => Number(a.role === 'batch') - Number(b.role === 'batch'),
    );
    // One node often constrains both sides of an image, and then neither alone moves the conflict.
    const sides = sizes.flatMap(({ name, role }) => (role === 'side' ? name : []));
    const groups = [...(sides.length > 1 ? [sides] : []), ...sizes.map(({ name }) => [name])];
    const tried = new Set<string>();
    for (const isNear of [true, false]) {
      for (const guess of guesses) {
        for (const names of groups) {
          const now = values.get(names[0]!)!;
          for (const value of guess(now)) {
            const key = `${value} ${names.join()}`;
            const isInReach = value <= (isNear ? 4 * now : 1e6);
            if (!Number.isInteger(value) || value === now || !isInReach || tried.has(key)) continue;
            tried.add(key);
            yield [names, value] as const;
          }
        }
      }
    }
  }
}
