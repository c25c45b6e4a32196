/** Running totals by doubling: after step k, each element holds the total of the 2^k elements that end at it. */
import { loop } from '../../../model/edit/loop.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { minus, range } from '../../../model/edit/sizes.ts';
import { op, scalar, type Operand, type Value } from '../../../model/edit/value.ts';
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

function runningTotal(site: NodeSite, x: Value, axis: number, { combine, neutral }: Total): Value {
  const length = x.size(axis);
  const isReversed = site.int('reverse', 0) !== 0;
  const earlier = (totals: Value, distance: Operand) => {
    const places = isReversed ? range(length).add(distance) : range(length).sub(distance);
    const exists = isReversed ? places.less(length) : places.greater(-1);
    const found = totals.gather(axis, places.clamp(0, minus(length, 1)));
    return exists.along(axis, x.rank).where(found, neutral);
  };
  const doubled = (totals: Value, distance: Operand) => combine(totals, earlier(totals, distance));
  let totals = site.int('exclusive', 0) ? earlier(x, 1).withDims(x.dims) : x;
  if (typeof length === 'number') {
    for (let distance = 1; distance < length; distance *= 2) totals = doubled(totals, distance);
    return totals;
  }
  return loop(MOST_STEPS, [totals, scalar('int64', 1)], ([sofar, distance]) => ({
    state: [doubled(sofar!, distance!), distance!.mul(2)],
    goesOn: distance!.mul(2).less(length.squeeze(0)),
  }))[0]!;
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
    description: 'CumProd and LogCumSumExp become a few elementwise steps: 10 for a length of 1,024.',
    label: 'exact',
  },
  {
    CumProd(site) {
      const multiplied = (x: Value) =>
        alongChosenAxis(site.input(1), x.rank, (axis) =>
          runningTotal(site, x, axis, { combine: (a, b) => a.mul(b), neutral: 1 }),
        );
      const x = site.input(0);
      return isFloat(x.dtype) ? inFullPrecision(x, multiplied) : multiplied(x);
    },
    LogCumSumExp: (site) =>
      inFullPrecision(site.input(0), (x) =>
        alongChosenAxis(site.int('axis', 0), x.rank, (axis) =>
          runningTotal(site, x, axis, { combine: logAddExp, neutral: -Infinity }),
        ),
      ),
  },
);
