import type { NodeSite } from '../../../model/edit/node-site.ts';
import type { Value } from '../../../model/edit/value.ts';
import { loweringFix } from '../definition/fix.ts';
import { BIT_OPERATORS, remainder } from '../lowerings/bits.ts';

/** Other types must be widened together with their neighbours, which `widen-integers` and `uint64-as-int64` do. */
function lowered(site: NodeSite): Value | null {
  const { dtype } = site.input(0);
  if (dtype !== 'int32' && dtype !== 'int64') return null;
  const operands = site.inputs.map((_, position) => site.input(position).cast('int64'));
  const result = BIT_OPERATORS[site.node.op]!(operands, site);
  if (dtype === 'int64' || site.string('direction', '') !== 'LEFT') return result.cast(dtype);
  // A Cast need not keep the low bits of a number that does not fit.
  return remainder(result.add(2 ** 31), 2 ** 32)
    .sub(2 ** 31)
    .cast(dtype);
}

export const lowerBitOperators = loweringFix(
  {
    id: 'lower-bit-operators',
    title: 'Compute the bits with arithmetic',
    description:
      'A shift becomes a multiplication or a division, and a mask of low bits becomes a remainder. Any other And, Or or Xor is computed bit by bit.',
    label: 'exact',
  },
  Object.fromEntries(Object.keys(BIT_OPERATORS).map((name) => [name, lowered])),
);
