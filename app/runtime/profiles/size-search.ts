/** Looks for sizes at which a model can run, by shape inference with a number for each open dimension. */
import type { ModelIndex } from '../../model/onnx/model-index.ts';
import type { Shapes } from '../../model/shapes/infer.ts';
import type { ShapeConflict } from '../../model/shapes/types/contract.ts';
import type { DimensionRole } from './dimension-role.ts';
import type { Bound } from './profile.ts';

export interface OpenSize {
  /** The name that shape inference knows it by. */
  readonly name: string;
  readonly role: DimensionRole;
}

export type Sizes = ReadonlyMap<string, number>;
export type SizeRange = Readonly<Record<Bound, Sizes>>;

export interface Leeway {
  /** Whether a size may take this value to get past this conflict. */
  readonly admits?: (size: OpenSize, value: number, conflict: ShapeConflict) => boolean;
  /** Sizes that are known to run, and so are tried first. */
  readonly likely?: Sizes;
}

/** Nodes that one search may visit while it guesses. It is a few seconds' worth. */
const BUDGET = 1_500_000;

export class SizeSearch {
  private budget = BUDGET;
  private readonly stops = new Map<string, Shapes['stop']>();

  constructor(
    private readonly index: ModelIndex,
    /** Stops at the first conflict that counts. */
    private readonly inferAt: (sizes: Sizes) => Shapes,
  ) {}

  conflictAt(sizes: Sizes): ShapeConflict | null {
    return this.stopAt(sizes)?.conflict ?? null;
  }

  /** Changes one of the `free` sizes at a time, for as long as that moves the first conflict further down the graph. */
  correct(start: Sizes, free: readonly OpenSize[], { admits, likely }: Leeway = {}) {
    let sizes = start;
    let stop = this.stopAt(sizes);
    search: while (stop) {
      const { conflict, visits } = stop;
      for (const [group, value] of changes(free, sizes, conflict.sizes, likely)) {
        if (admits && !group.every((size) => admits(size, value, conflict))) continue;
        if (this.budget < 0) break search;
        const changed = new Map([...sizes, ...group.map(({ name }) => [name, value] as const)]);
        const next = this.stopAt(changed);
        if (next && next.visits <= visits) continue;
        [sizes, stop] = [changed, next];
        continue search;
      }
      break;
    }
    return { sizes, runs: !stop };
  }

  private stopAt(sizes: Sizes): Shapes['stop'] {
    const key = JSON.stringify([...sizes]);
    if (!this.stops.has(key)) {
      const { stop } = this.inferAt(sizes);
      const { length } = this.index.nodes;
      // Setting an inference up costs about a tenth of running it to the end.
      this.budget -= (stop?.visits ?? length) + length / 10 + 100;
      this.stops.set(key, stop);
    }
    return this.stops.get(key) ?? null;
  }
}

/** The conflict's own sizes say by how much a size is off, or what it must be a multiple of. */
function* changes(free: readonly OpenSize[], sizes: Sizes, offending: readonly number[], likely?: Sizes) {
  const numbers = [...new Set(offending.map(Math.abs))].filter((n) => n > 0).slice(0, 12);
  const pairs = numbers.flatMap((a) => numbers.flatMap((b) => (a === b ? [] : [[a, b] as const])));
  const guesses: ((value: number, name: string) => number[])[] = [
    (_, name) => [likely?.get(name) ?? NaN],
    (value) =>
      pairs
        .flatMap(([a, b]) => [value + b - a, (value * b) / a, value * Math.sqrt(b / a)])
        .sort((a, b) => Math.abs(a - value) - Math.abs(b - value)),
    () => [...sizes.values()].filter((other) => other > 1),
    (value) => numbers.map((n) => Math.ceil(value / n) * n),
    (value) => [2, 3, 5, 7].map((factor) => value * factor),
    (value) => Array.from({ length: 32 }, (_, step) => value + step + 1),
  ];
  // The batch is changed last, since it is seldom the one that is constrained.
  const ordered = free.toSorted((a, b) => Number(a.role === 'batch') - Number(b.role === 'batch'));
  // One node often constrains both sides of an image, and then neither alone moves the conflict.
  const sides = ordered.filter(({ role }) => role === 'side');
  const groups = [...(sides.length > 1 ? [sides] : []), ...ordered.map((size) => [size])];
  const tried = new Set<string>();
  for (const isNear of [true, false]) {
    for (const guess of guesses) {
      for (const [at, group] of groups.entries()) {
        const { name, role } = group[0]!;
        const now = sizes.get(name)!;
        // A size of 1 fits anything that broadcasts, and so would hide the size that is meant.
        const least = isNear && role !== 'batch' ? 2 : 1;
        for (const value of guess(now, name)) {
          const isInReach = value >= least && value <= (isNear ? 4 * now : 1e6);
          if (!Number.isInteger(value) || value === now || !isInReach || tried.has(`${at} ${value}`))
            continue;
          tried.add(`${at} ${value}`);
          yield [group, value] as const;
        }
      }
    }
  }
}
