/** Bit operators as arithmetic on INT64, in two's complement. */
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { range, sequence } from '../../../model/edit/sizes.ts';
import { constant, scalar, type Value } from '../../../model/edit/value.ts';
import { bitsPerElement, type DataType } from '../../../model/onnx/data-type.ts';

/**
 * Takes the inputs as INT64, where a UINT64 from 2^63 on is negative. The result's low bits are right, and the
 * caller cuts it to the width of the node's type.
 */
type BitOperator = (operands: readonly Value[], site: NodeSite) => Value;

/** What each bit of an INT64 is worth. */
const PLACE_VALUES = sequence(64).map((bit) => (bit === 63 ? -(2 ** 63) : 2 ** bit));

function inverted(x: Value): Value {
  return scalar('int64', -1).sub(x);
}

/** From 0 up to `modulus`. Div rounds towards zero, which leaves negative numbers a remainder below zero. */
export function remainder(x: Value, modulus: number): Value {
  const signed = x.sub(x.div(modulus).mul(modulus));
  return signed.less(0).where(signed.add(modulus), signed);
}

/** Rounds down, as a shift does. */
function halved(x: Value, powerOfTwo: Value): Value {
  return x.less(0).where(inverted(inverted(x).div(powerOfTwo)), x.div(powerOfTwo));
}

function powerOfTwo(exponents: Value, highest: number): Value {
  return constant('int64', [64], PLACE_VALUES).gather(0, exponents.clamp(0, highest));
}

function shifted([x, amounts]: readonly Value[], site: NodeSite): Value {
  const { dtype } = site.input(0);
  const fits = amounts!.greater(-1).and(amounts!.less(bitsPerElement(dtype)));
  if (site.string('direction') === 'LEFT') return fits.where(x!.mul(powerOfTwo(amounts!, 63)), 0);
  const signBits = x!.less(0).where(scalar('int64', -1), 0);
  const signed = fits.and(amounts!.less(63)).where(halved(x!, powerOfTwo(amounts!, 62)), signBits);
  if (dtype !== 'uint64') return signed;
  // The top bit of a UINT64 is worth 2^64 more than an INT64's.
  const topBit = powerOfTwo(scalar('int64', 64).sub(amounts!), 63);
  const unsigned = x!.less(0).and(amounts!.greater(0)).where(signed.add(topBit), signed);
  return fits.where(unsigned, 0);
}

/** One more than a constant of the form 0…01…1, which is the usual mask. */
function modulusOf(mask: Value): number | null {
  const modulus = mask.isSingle && mask.read ? mask.numbers('the mask')[0]! + 1 : 0;
  return modulus < 2 ** 53 && modulus > 0 && PLACE_VALUES.includes(modulus) ? modulus : null;
}

function both([a, b]: readonly Value[], site: NodeSite): Value {
  for (const [position, [x, mask]] of [[b!, a!] as const, [a!, b!] as const].entries()) {
    const modulus = modulusOf(site.input(position));
    // The mask may have more axes than the other input.
    if (modulus) return remainder(x, modulus).add(mask.mul(0));
  }
  return bitByBit(a!, b!, site.input(0).dtype);
}

/** The bits of each element lie along a new last axis. */
function bitByBit(a: Value, b: Value, dtype: DataType): Value {
  const width = bitsPerElement(dtype);
  const belowSign = dtype.startsWith('uint') && width < 64 ? width : width - 1;
  const places = powerOfTwo(range(width), belowSign - 1);
  const bitsOf = (x: Value) => remainder(halved(x.unsqueeze(-1), places), 2);
  let worth = bitsOf(a).mul(bitsOf(b)).mul(range(width).less(belowSign).where(places, 0));
  // A ReduceSum may add in floating point, which would round a large integer.
  for (let half = width / 2; half >= 1; half /= 2)
    worth = worth.slice(-1, 0, half).add(worth.slice(-1, half));
  const signs = a.less(0).and(b.less(0));
  return worth.squeeze(-1).add(signs.where(scalar('int64', -(2 ** belowSign)), 0));
}

/** Subtracting the common bits first keeps every sum within the type. */
export const BIT_OPERATORS: Readonly<Record<string, BitOperator>> = {
  BitShift: shifted,
  BitwiseNot: ([x]) => inverted(x!),
  BitwiseAnd: both,
  BitwiseOr: ([a, b], site) => a!.add(b!.sub(both([a!, b!], site))),
  BitwiseXor(operands, site) {
    const common = both(operands, site);
    return operands[0]!.sub(common).add(operands[1]!.sub(common));
  },
};
