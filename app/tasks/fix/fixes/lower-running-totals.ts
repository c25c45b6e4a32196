/** Running totals by doubling: after step k, each element holds the total of the 2^k elements that end at it. */
import { loop } from '../../../model/edit/loop.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { minus, range } from '../../../model/edit/sizes.ts';
import { op, scalar, type Operand, type Size, type Value } from '../../../model/edit/value.ts';
import { isFloat } from '../../../model/onnx/data-type.ts';
import { loweringFix } from '../definition/fix.ts';
import { inFullPrecision } from '../lowerings/activations.ts';
import { alongChosenAxis } from '../lowerings/chosen-axis.ts';
import { log1p } from '../lowerings/near-zero.ts';

/** Enough doublings for any length that TensorRT takes. */
const MOST_STEPS = 31;

interface Total {
  readonly combine: (a: Value, b: Value) => Value;
  /** The total of no elements. */
  readonly neutral: number;
}

const PRODUCT: Total = { combine: (a, b) => a.mul(b), neutral: 1 };
const SUM: Total = { combine: (a, b) => a.add(b), neutral: 0 };
/** FP32's exponents reach this far either way. */
const LARGEST_EXPONENT = 126;

/** One axis of a tensor, in the direction in which the node runs along it. */
class Run {
  private readonly length: Size;

  constructor(
    private readonly site: NodeSite,
    private readonly x: Value,
    private readonly axis: number,
  ) {
    this.length = x.size(axis);
  }

  /** The elements to total. An exclusive total is that of the elements moved on by one. */
  elements({ neutral }: Total): Value {
    return this.site.int('exclusive', 0) ? this.earlier(this.x, 1, neutral) : this.x;
  }

  earlier(values: Value, distance: Operand, neutral: number): Value {
    const { length, axis, x } = this;
    const isReversed = this.site.int('reverse', 0) !== 0;
    const places = isReversed ? range(length).add(distance) : range(length).sub(distance);
    const exists = isReversed ? places.less(length) : places.greater(-1);
    const found = values.gather(axis, places.clamp(0, minus(length, 1)));
    return exists.along(axis, x.rank).where(found, neutral).withDims(x.dims);
  }

  totals(total: Total, elements = this.elements(total)): Value {
    const { length } = this;
    const doubled = (totals: Value, distance: Operand) =>
      total.combine(totals, this.earlier(totals, distance, total.neutral));
    let totals = elements.withDims(this.x.dims);
    if (typeof length === 'number') {
      for (let distance = 1; distance < length; distance *= 2) totals = doubled(totals, distance);
      return totals;
    }
    return loop(MOST_STEPS, [totals, scalar('int64', 1)], ([sofar, distance]) => ({
      state: [doubled(sofar!, distance!), distance!.mul(2)],
      goesOn: distance!.mul(2).less(length.squeeze(0)),
    }))[0]!;
  }
}

/**
 * Doubling multiplies stretches from the middle, which can overflow where no product from the start does. So powers of
 * two, which change no digit, keep every stretch near 1, and are put back at the end.
 */
function productsOfFloats(run: Run): Value {
  const elements = run.elements(PRODUCT);
  const logs = elements.map('Abs').map('Log').div(Math.LN2);
  const exponents = run.totals(SUM, logs.map('Abs').less(LARGEST_EXPONENT).where(logs, 0)).map('Round');
  const twoToThe = (exponent: Value) =>
    op('Pow', [scalar(exponent.dtype, 2), exponent.clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT)]);
  const nearOne = elements.mul(twoToThe(run.earlier(exponents, 1, 0).sub(exponents)));
  const half = exponents.div(2).map('Round');
  return run
    .totals(PRODUCT, nearOne)
    .mul(twoToThe(half))
    .mul(twoToThe(exponents.sub(half)));
}

/** Equal infinities have no difference. A NaN gets through by way of the difference, since Max may drop it. */
function logAddExp(a: Value, b: Value): Value {
  const gap = a.equal(b).where(0, a.sub(b).map('Abs'));
  return op('Max', [a, b]).add(log1p(gap.map('Neg').map('Exp')));
}

export const lowerRunningTotals = loweringFix(
  {
    id: 'lower-running-totals',
    title: 'Compute the running total by doubling',
    description:
      'CumProd and LogCumSumExp become a few elementwise steps, whose number grows with the logarithm of the length.',
    label: 'exact',
  },
  {
    CumProd(site) {
      const along = (x: Value, total: (run: Run) => Value) =>
        alongChosenAxis(site.input(1), x.rank, (axis) => total(new Run(site, x, axis)));
      const x = site.input(0);
      return isFloat(x.dtype)
        ? inFullPrecision(x, (single) => along(single, productsOfFloats))
        : along(x, (run) => run.totals(PRODUCT));
    },
    LogCumSumExp: (site) =>
      inFullPrecision(site.input(0), (x) =>
        alongChosenAxis(site.int('axis', 0), x.rank, (axis) =>
          new Run(site, x, axis).totals({ combine: logAddExp, neutral: -Infinity }),
        ),
      ),
  },
);
