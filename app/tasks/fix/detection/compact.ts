import { range } from '../../../model/edit/sizes.ts';
import { op, scalar, type Size, type Value } from '../../../model/edit/value.ts';

export interface Compacted {
  /** INT64, as long as the flags: first the places where they are true, in order, and then the others. */
  readonly places: Value;
  /** An INT64 vector of one element. */
  readonly count: Value;
}

/** NonZero of a vector of truth values, at a fixed size. Each place is written to its rank among its like. */
export function compact(flags: Value, size: Size): Compacted {
  const ranks = op('CumSum', [flags.cast('int32'), scalar('int64', 0)]).cast('int64');
  // Without flags there is no last rank, and the sum of nothing is 0.
  const [all, count] = [range(size), ranks.slice(0, -1).reduce('Sum', [0], true)];
  const places = op('ScatterElements', [all, flags.where(ranks.sub(1), all.sub(ranks).add(count)), all]);
  return { places: places.withDims([typeof size === 'number' ? size : null]), count };
}
