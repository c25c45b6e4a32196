import { decline } from '../../../model/edit/decline.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import {
  minus,
  notBelowOne,
  notBelowZero,
  over,
  plus,
  product,
  range,
  sequence,
  times,
} from '../../../model/edit/sizes.ts';
import { concat, vector, type Size, type Value } from '../../../model/edit/value.ts';
import { loweringFix } from '../definition/fix.ts';
import { inFullPrecision } from '../lowerings/activations.ts';
import { alongChosenAxis } from '../lowerings/chosen-axis.ts';

/** The matrix of a complex transform of this length takes 1 GiB. */
const LONGEST = 8192;

function transformed(site: NodeSite, x: Value, axis: number): Value {
  const [isInverse, isOneSided] = ['inverse', 'onesided'].map((name) => site.int(name, 0) !== 0);
  const givesReal = isInverse && isOneSided;
  const [size, given] = [x.size(axis), site.inputs[1]];
  const stated = given && (given.read ? given.numbers('the length')[0]! : given.cast('int64').reshape([1]));
  const length: Size = stated ?? (givesReal ? times(minus(size, 1), 2) : size);
  if (typeof length === 'number' && length > LONGEST)
    decline(`the transform is longer than ${LONGEST}, and its matrix would be too large`);
  const half = plus(over(length, 2), 1);
  // A signal that is too short is padded with zeros, which add nothing.
  const used = minus(size, notBelowZero(minus(size, givesReal ? half : length)));
  const results = isOneSided && !isInverse ? half : length;

  // Whole turns are taken off in integers, or a long signal would lose its phase in FP32.
  const turns = range(used).unsqueeze(1).mul(range(results));
  const period = vector([length]).cast(x.dtype);
  const angles = turns
    .sub(turns.div(notBelowOne(length)).mul(length))
    .cast(x.dtype)
    .div(period)
    .mul(2 * Math.PI);
  const [cos, sin] = [angles.map('Cos'), angles.map('Sin').mul(isInverse ? 1 : -1)];
  const parts = x.fixedSize(-1, 'the last dimension');
  const matrix = [
    [cos, sin],
    [sin.map('Neg'), cos],
  ]
    .slice(0, parts)
    .map((row) =>
      concat(
        3,
        row.slice(0, givesReal ? 1 : 2).map((block) => block.unsqueeze(1, 3)),
      ),
    );
  let weights = concat(1, matrix);
  if (givesReal) {
    // Each frequency stands for its mirror image too, unless it is its own.
    const isPaired = range(used).greater(0).and(range(used).mul(2).less(length));
    weights = weights.mul(isPaired.where(x.like(2), 1).along(0, 4));
  }
  if (isInverse) weights = weights.div(period);

  const others = sequence(x.rank - 1).filter((other) => other !== axis);
  const otherSizes = others.map((other) => x.size(other));
  const resultParts = givesReal ? 1 : 2;
  const order = [...others, axis, x.rank - 1];
  const rows = (used === size ? x : x.slice(axis, 0, used))
    .transpose(order)
    .reshapeExactly([product(otherSizes), times(used, parts)]);
  return rows
    .matmul(weights.reshapeExactly([times(used, parts), times(results, resultParts)]))
    .reshapeExactly([...otherSizes, results, resultParts])
    .transpose(order.map((_, position) => order.indexOf(position)));
}

function dft(site: NodeSite): Value {
  const axis = site.opset < 20 ? site.int('axis', 1) : (site.inputs[2] ?? -2);
  if (typeof axis !== 'number' && !axis.read && (site.inputs[1] || site.int('onesided', 0)))
    decline("the axis decides the result's shape, and must be constant");
  return inFullPrecision(site.input(0), (x) =>
    alongChosenAxis(axis, x.rank, (chosen) => transformed(site, x, chosen), sequence(x.rank - 1)),
  );
}

export const lowerDft = loweringFix(
  {
    id: 'lower-dft',
    title: 'Compute the Fourier transform as a matrix product',
    description:
      'Multiplies by a matrix of sines and cosines. Its size is the square of the length, which suits frames and images but not long signals.',
    label: 'exact',
  },
  { DFT: dft },
);
