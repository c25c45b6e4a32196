/** Tells from the inferred types where a tensor has the selected rows, and whether it holds their number. */
import type { NodeId } from '../../../model/onnx/model-index.ts';
import { evaluate } from '../../../model/shapes/expr/evaluate.ts';
import { product, sizesOf, symbolsOf, type Expr } from '../../../model/shapes/expr/expr.ts';
import { isRatio, type InferredType } from '../../../model/shapes/types/inferred-type.ts';

/** Each selected row owns `width` neighbouring positions of one axis. */
export interface RowAxis {
  readonly axis: number;
  readonly rank: number;
  readonly width: number;
  /** How many times the axes in front repeat the rows. */
  readonly outer: number;
}

/** A size that is a multiple of the count at all of these is not cut off, padded or rounded. */
const COUNTS = [0, 1, 2, 1009, 2 ** 30];
/** Stands for every other open size. */
const OTHER_SIZE = 101;

export class RowSizes {
  constructor(
    /** The NonZero nodes of the one mask. Inference gives each a symbol of its own for the same count. */
    private readonly selectors: ReadonlySet<NodeId>,
    /** The nodes behind them. A size that inference could not follow there may depend on the count in any way. */
    private readonly dependents: ReadonlySet<NodeId>,
  ) {}

  /** Null unless exactly one axis follows the count. */
  axisOf({ shape }: InferredType): RowAxis | null {
    const [axis, ...others] = shape?.flatMap((dim, at) => (this.mayVary(dim) ? [at] : [])) ?? [];
    if (!shape || axis === undefined || others.length) return null;
    const width = this.multiple(shape[axis]!);
    const outer = this.at(product(shape.slice(0, axis)), 1);
    return width && outer !== null ? { axis, rank: shape.length, width, outer } : null;
  }

  hasSteadyShape({ shape }: InferredType): boolean {
    return !!shape && !shape.some((dim) => this.mayVary(dim));
  }

  /** Whether the elements are known to be the same for any count. */
  hasSteadyValues({ values }: InferredType): boolean {
    return !!values?.every(
      (element) =>
        element !== null &&
        !(isRatio(element) ? [element.numerator, element.denominator] : [element]).some((part) =>
          this.mayVary(part),
        ),
    );
  }

  private mayVary(size: Expr): boolean {
    return sizesOf(size).some(({ node }) => this.selectors.has(node) || this.dependents.has(node));
  }

  private multiple(size: Expr): number | null {
    if (sizesOf(size).some(({ node }) => this.dependents.has(node))) return null;
    const width = this.at(size, 1);
    return width && COUNTS.every((count) => this.at(size, count) === width * count) ? width : null;
  }

  private at(size: Expr, count: number): number | null {
    const values = symbolsOf(size).map((symbol): [string, number] => [
      symbol.name,
      symbol.kind === 'size' && this.selectors.has(symbol.node) ? count : OTHER_SIZE,
    ]);
    return evaluate(size, new Map(values));
  }
}
