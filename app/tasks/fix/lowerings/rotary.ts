/** Rotary position embedding: each pair of channels is turned by an angle that follows from its token's position. */
import { decline } from '../../../model/edit/decline.ts';
import { over, range } from '../../../model/edit/sizes.ts';
import { concat, type Value } from '../../../model/edit/value.ts';
import type { Lowering } from '../definition/fix.ts';

export interface Angles {
  /** Both broadcast against the heads, with one element for each pair. */
  readonly cos: Value;
  readonly sin: Value;
  readonly pairs: number;
}

/** The rows of the two tables at `positions`, which is [batch, sequence], with a new axis for the heads. */
export function anglesAt(positions: Value, [cos, sin]: readonly [Value, Value], headAxis: number): Angles {
  const rows = (table: Value) => table.gather(0, positions.unsqueeze(headAxis));
  return { cos: rows(cos), sin: rows(sin), pairs: cos.fixedSize(1, 'the width of the cosine table') };
}

/** `heads` has four dimensions, the last of `size` channels. Those past the pairs stay as they are. */
export function rotated(
  heads: Value,
  size: number,
  { cos, sin, pairs }: Angles,
  interleaved: boolean,
): Value {
  const [first, second] = interleaved
    ? [heads.slice(3, 0, 2 * pairs, 2), heads.slice(3, 1, 2 * pairs, 2)]
    : [heads.slice(3, 0, pairs), heads.slice(3, pairs, 2 * pairs)];
  const turned = [first.mul(cos).sub(second.mul(sin)), second.mul(cos).add(first.mul(sin))];
  const woven = () =>
    concat(
      4,
      turned.map((half) => half.unsqueeze(4)),
    ).reshape([0, 0, 0, 2 * pairs]);
  const rest = 2 * pairs < size ? [heads.slice(3, 2 * pairs)] : [];
  return concat(3, [...(interleaved ? [woven()] : turned), ...rest]).withDims(heads.dims);
}

export const rotaryEmbedding: Lowering = (site) => {
  if (site.int('is_packed_batching', 0)) decline('it does not handle a packed batch');
  const [x, ids] = [site.input(0), site.input(1).cast('int64')];
  const isFlat = x.rank === 3;
  // One number is the position of the first token.
  const positions =
    ids.rank === 2
      ? ids
      : range(x.size(isFlat ? 1 : 2))
          .add(ids)
          .unsqueeze(0);
  const angles = anglesAt(positions, [site.input(2), site.input(3)], isFlat ? 2 : 1);
  const turning = site.int('rotary_embedding_dim', 0);
  if (turning && turning !== 2 * angles.pairs) decline('its tables do not have a column for each pair');
  const interleaved = !!site.int('interleaved', 0);
  const width = (what: string) => x.fixedSize(-1, what);
  if (!isFlat) return rotated(x, turning ? width('the head size') : 2 * angles.pairs, angles, interleaved);
  const size = turning ? width('the hidden size') / site.int('num_heads') : 2 * angles.pairs;
  const heads = x.reshape([0, 0, over(x.size(2), size), size]);
  return rotated(heads, size, angles, interleaved).reshape([0, 0, x.size(2)]);
};
