/**
 * The sizes at which a model can run. A size is ruled out only by a conflict of shape inference, which names the node
 * and holds for certain. What inference cannot follow, such as a size that depends on data, counts as running.
 */
import { MAIN_SCOPE, type ModelIndex, type NodeId } from '../../model/onnx/model-index.ts';
import { ancestorsOf } from '../../model/onnx/subgraph.ts';
import { inferShapes, type CustomOutputs } from '../../model/shapes/infer.ts';
import type { OpenDimension, ShapeConflict } from '../../model/shapes/types/contract.ts';
import { roleOf } from './dimension-role.ts';
import { BOUNDS, type Bound } from './profile.ts';
import { SizeSearch, type OpenSize, type SizeRange, type Sizes } from './size-search.ts';

export interface SizeFault {
  readonly bound: Bound;
  readonly sizes: Sizes;
  readonly conflict: ShapeConflict;
}

interface LimitOptions {
  /** For choosing sizes: also avoids those that ONNX allows and ONNX Runtime refuses. */
  readonly cautious?: boolean;
  readonly customOutputs?: CustomOutputs;
}

/** How far to walk back from a size that fails. Networks need multiples of at most this. */
const MAX_PERIOD = 64;

export class SizeLimits {
  /** The open dimensions of the inputs, and the elements of inputs that may be shape tensors. */
  readonly dimensions: readonly (OpenDimension & OpenSize)[];
  private readonly search: SizeSearch;

  constructor(index: ModelIndex, { cautious, customOutputs }: LimitOptions = {}) {
    const { dimensions, types } = inferShapes(index);
    this.dimensions = dimensions.map((dimension) => {
      const { tensor, position } = dimension.places[0]!;
      const rank = types[tensor]!.shape?.length ?? 0;
      return {
        ...dimension,
        role: dimension.kind === 'value' ? 'length' : roleOf(dimension.name, position, rank),
      };
    });
    let isAboutSizes: ((node: NodeId) => boolean) | undefined;
    const stopAt = ({ node, kind, conditional }: ShapeConflict) =>
      (kind === 'shape' || (!!cautious && kind === 'disputed')) &&
      !conditional &&
      (isAboutSizes ??= nodesThatCount(index, customOutputs))(node);
    // A file's notes on shapes often date from before its inputs were opened.
    this.search = new SizeSearch(index, (sizes) =>
      inferShapes(index, { dimensions: sizes, ignoreDeclared: true, customOutputs, stopAt }),
    );
  }

  /** The first node that cannot run at these sizes, and why. */
  conflictAt(sizes: Sizes): ShapeConflict | null {
    return sizes.size ? this.search.conflictAt(sizes) : null;
  }

  /** Sizes that run, as near to those wanted as can be found. Null when none is found. */
  nearest(wanted: Sizes, fixed: ReadonlySet<string> = new Set()): Sizes | null {
    if (!this.conflictAt(wanted)) return wanted;
    const free = this.dimensions.filter(({ name }) => wanted.has(name) && !fixed.has(name));
    const { sizes, runs } = this.search.correct(wanted, free);
    return runs ? this.approach(sizes, wanted, free) : null;
  }

  /**
   * A bound of the range that the model cannot reach. The bounds of two dimensions need not be reached together:
   * a decoder takes its longest prompt or its longest cache, but not both.
   */
  faultIn(range: SizeRange): SizeFault | null {
    for (const bound of ['opt', 'max', 'min'] as const) {
      const sizes = range[bound];
      const conflict = this.conflictAt(sizes);
      if (!conflict) continue;
      const free = this.dimensions.filter(({ name }) => sizes.has(name));
      const isReached = (size: OpenSize) =>
        BOUNDS.some((from) => this.move(range[from], size, sizes.get(size.name)!, free, range));
      if (bound === 'opt' || !free.every(isReached)) return { bound, sizes, conflict };
    }
    return null;
  }

  /** The range nearest to the one wanted that runs at all three bounds. Null when no size is found that runs. */
  fit(wanted: SizeRange): SizeRange | null {
    const free = this.dimensions.filter(({ name }) => wanted.opt.has(name));
    const known =
      this.nearest(wanted.opt) ?? [wanted.max, wanted.min].find((sizes) => !this.conflictAt(sizes));
    if (!known) return null;
    const opt = this.approach(known, wanted.opt, free);
    const toward = (bound: Sizes, pick: typeof Math.min) =>
      new Map([...opt].map(([name, size]) => [name, pick(size, bound.get(name)!)]));
    return {
      min: this.approach(opt, toward(wanted.min, Math.min), free),
      opt,
      max: this.approach(opt, toward(wanted.max, Math.max), free),
    };
  }

  /** From sizes that run, moves each dimension as near to its goal as it can go. None moves away from its goal. */
  private approach(start: Sizes, goal: Sizes, free: readonly OpenSize[]): Sizes {
    let sizes = start;
    for (const size of free) {
      const [from, to] = [sizes.get(size.name)!, goal.get(size.name)!];
      const between = { min: sizes, max: goal };
      const moved = (value: number, others = free) => this.move(sizes, size, value, others, between);
      // A size of 1 broadcasts against any other, which does not make it the end of a range.
      const isLone = to === 1 && from > 2 && !moved(2);
      let best = isLone ? null : moved(to);
      const step = Math.sign(from - to);
      for (let back = 1; !best && back < Math.min(Math.abs(from - to), MAX_PERIOD); back++)
        best = moved(to + back * step, []);
      if (!best) {
        for (let [runs, fails] = [from, to]; Math.abs(runs - fails) > 1;) {
          const middle = Math.floor((runs + fails) / 2);
          const found = moved(middle);
          if (found) [best, runs] = [found, middle];
          else fails = middle;
        }
      }
      sizes = best ?? sizes;
    }
    return sizes;
  }

  /** Gives one dimension a value. The `others` follow where they must, between two sets of sizes. */
  private move(
    start: Sizes,
    { name }: OpenSize,
    value: number,
    others: readonly OpenSize[],
    { min, max }: Pick<SizeRange, 'min' | 'max'>,
  ): Sizes | null {
    const { sizes, runs } = this.search.correct(
      new Map(start).set(name, value),
      others.filter((other) => other.name !== name),
      { admits: (other, to) => (to - min.get(other.name)!) * (to - max.get(other.name)!) <= 0, likely: max },
    );
    return runs ? sizes : null;
  }
}

/** TensorRT drops a node that no output needs. One that fails at any size is no limit on sizes, and is its to refuse. */
function nodesThatCount(index: ModelIndex, customOutputs?: CustomOutputs): (node: NodeId) => boolean {
  const needed = ancestorsOf(index, index.scopes[MAIN_SCOPE]!.outputs);
  const { conflicts } = inferShapes(index, { ignoreDeclared: true, customOutputs });
  const broken = new Set(
    conflicts.flatMap(({ node, kind, conditional }) => (kind === 'shape' && !conditional ? node : [])),
  );
  return (node) => !broken.has(node) && (index.nodes[node]!.scope !== MAIN_SCOPE || needed.has(node));
}
