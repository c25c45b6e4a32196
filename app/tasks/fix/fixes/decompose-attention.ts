import { decline } from '../../../model/edit/decline.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import { minus, over, plus, range, sequence, times } from '../../../model/edit/sizes.ts';
import { concat, vector, type Operand, type Size, type Value } from '../../../model/edit/value.ts';
import { dataTypeFromCode } from '../../../model/onnx/data-type.ts';
import { inMicrosoftDomain } from '../../../model/onnx/operator-key.ts';
import { loweringFix, type Lowering } from '../definition/fix.ts';
import { blocking, joinHeads, scaledScores, softCapped, splitHeads } from '../lowerings/attention-steps.ts';
import { groupQueryAttention } from '../lowerings/group-query-attention.ts';

function appended(past: Value | undefined, current: Value): Value {
  if (!past) return current;
  const length = plus(past.size(2), current.size(2));
  return concat(2, [past, current]).withDims(
    current.dims!.with(2, typeof length === 'number' ? length : null),
  );
}

/** How far each key lies after each query. The first query is at `offset`. */
function distances(queries: Size, keys: Size, offset: Operand): Value {
  return range(keys).sub(range(queries).unsqueeze(1).add(offset));
}

/** What the mask, the padding, causality and the window each add to the scores. */
function standardBiases(site: NodeSite, query: Value, key: Value): Value[] {
  const [, , , mask, past, , validKeys] = site.inputs;
  const [queries, keys] = [query.size(2), key.size(2)];
  const valid = validKeys?.along(0, 4);
  const distance = distances(queries, keys, past?.size(2) ?? valid?.sub(queries) ?? 0);
  const left = site.int('left_window_size', -1);
  const right = site.int('is_causal', 0) ? 0 : site.int('right_window_size', -1);
  const blocked = [
    valid && range(keys).less(valid).not(),
    left >= 0 && distance.less(-left),
    right >= 0 && distance.greater(right),
  ];
  const biases = blocked.flatMap((condition) =>
    condition ? [blocking(condition, query.dtype, -Infinity)] : [],
  );
  if (!mask) return biases;
  const bias = mask.dtype === 'bool' ? blocking(mask.not(), query.dtype, -Infinity) : mask.cast(query.dtype);
  // From opset 24 a mask may stop short of the last keys.
  const shortfall = site.opset >= 24 ? minus(keys, mask.size(-1)) : 0;
  return [bias.pad([...Array<Size>(2 * mask.rank - 1).fill(0), shortfall], -Infinity), ...biases];
}

const standardAttention: Lowering = (site) => {
  const isFlat = site.input(0).rank === 3;
  const heads = (position: number, count: string) =>
    isFlat ? splitHeads(site.input(position), site.int(count)) : site.input(position);
  const query = heads(0, 'q_num_heads');
  const key = appended(site.inputs[4], heads(1, 'kv_num_heads'));
  const value = appended(site.inputs[5], heads(2, 'kv_num_heads'));
  const sharing = over(query.size(1), key.size(1));
  const perQueryHead = (x: Value) => (sharing === 1 ? x : x.gather(1, range(query.size(1)).div(sharing)));

  const scores = scaledScores(query, perQueryHead(key), site.float('scale', 0));
  const capped = softCapped(scores, site.float('softcap', 0));
  const biases = standardBiases(site, query, key);
  const masked = biases.reduce((sum, bias) => sum.add(bias), capped);
  const precision = site.int('softmax_precision', 0);
  const soft = masked
    .cast(precision ? dataTypeFromCode(precision) : masked.dtype)
    .map('Softmax', { axis: -1 })
    .cast(query.dtype);
  // A query that may see no key gives zeros, not NaN.
  const mayHideAll = site.inputs[3] || site.inputs[6] || site.int('left_window_size', -1) >= 0;
  const weights = mayHideAll ? masked.reduce('Max', [-1], true).equal(-Infinity).where(0, soft) : soft;
  const result = weights.cast(value.dtype).matmul(perQueryHead(value)).cast(query.dtype);
  const stage = [scores, capped, masked, weights][site.int('qk_matmul_output_mode', 0)];
  return [isFlat ? joinHeads(result, times(query.size(1), value.size(3))) : result, key, value, stage];
};

/** A mask of rank 1 says where each sequence ends. If it is twice as long as the batch, it then says where each starts. */
function outsideSequences(mask: Value, batch: Size, keys: Size): Value {
  const positions = range(keys);
  const beforeEnd = positions.less(mask.slice(0, 0, batch).along(0, 4));
  const surplus = minus(mask.size(0), plus(batch, batch));
  if (typeof surplus === 'number' && surplus !== 0) return beforeEnd.not();
  const secondHalf = concat(0, [mask, mask]).slice(0, batch, plus(batch, batch));
  const starts = surplus === 0 ? secondHalf : vector([surplus]).equal(0).where(secondHalf, 0);
  return beforeEnd.and(positions.less(starts.along(0, 4)).not()).not();
}

/** What ONNX Runtime's two attention operators share, once queries, keys and values are split into heads. */
function microsoftAttention(
  site: NodeSite,
  [query, key, value]: readonly [Value, Value, Value],
  pastLength: Size,
  mask?: Value,
  bias?: Value,
): Value {
  const [queries, keys] = [query.size(2), key.size(2)];
  let scores = scaledScores(query, key, site.float('scale', 0)).add(bias ?? 0);
  if (mask) {
    if (mask.rank > 3) decline('it does not handle a mask of rank 4');
    const hidden =
      mask.rank === 1
        ? outsideSequences(mask.cast('int64'), site.input(0).size(0), keys)
        : mask.less(1).unsqueeze(...sequence(4 - mask.rank, 1));
    scores = scores.add(blocking(hidden, query.dtype, site.float('mask_filter_value', -10000)));
  }
  if (site.int('unidirectional', 0)) {
    const future = distances(queries, keys, vector([pastLength])).greater(0);
    // Given more keys than queries, ONNX Runtime lets the last query see them all.
    const isEarly = range(queries).less(minus(queries, 1)).unsqueeze(1);
    scores = scores.add(blocking(future.and(isEarly), query.dtype, -Infinity));
  }
  return joinHeads(scores.map('Softmax', { axis: -1 }).matmul(value), times(query.size(1), value.size(3)));
}

/** The last of the given operands may hold the others too, as [batch, sequence, heads, operands, size]. */
function unpacked(site: NodeSite): Value[] {
  if (site.inputs[2]) return [0, 1, 2].map((position) => site.input(position));
  const position = site.inputs[1] ? 1 : 0;
  const packed = site.input(position);
  const width = times(packed.size(2), packed.size(4));
  const parts = sequence(3 - position).map((part) => packed.gather(3, part).reshape([0, 0, width]));
  return position ? [site.input(0), ...parts] : parts;
}

const MICROSOFT = inMicrosoftDomain<Lowering>({
  GroupQueryAttention: groupQueryAttention,
  MultiHeadAttention(site) {
    const [, , , bias, mask, attentionBias, pastKey, pastValue, sharedLength] = site.inputs;
    if (sharedLength) decline('it does not handle a cache that the past and the present share');
    const operands = unpacked(site);
    const width = operands[0]!.size(2);
    const project = (position: number) => {
      const x = operands[position]!;
      if (x.rank === 4) return x;
      const start = position && (position === 1 ? width : plus(width, width));
      const biased = x.add(bias?.slice(0, start, plus(start, x.size(2))) ?? 0);
      return splitHeads(biased.withDims(x.dims), site.int('num_heads'));
    };
    const [key, value] = [appended(pastKey, project(1)), appended(pastValue, project(2))];
    return [
      microsoftAttention(site, [project(0), key, value], pastKey?.size(2) ?? 0, mask, attentionBias),
      key,
      value,
    ];
  },
  Attention(site) {
    const [, , bias, mask, past, attentionBias] = site.inputs;
    if (site.int('do_rotary', 0) || site.int('past_present_share_buffer', 0))
      decline('it handles neither rotary embedding nor a shared cache');
    const [x, weights] = [site.input(0), site.input(1)];
    const widths = site.ints(
      'qkv_hidden_sizes',
      Array<number>(3).fill(weights.fixedSize(1, 'the hidden size') / 3),
    );
    const packed = x.matmul(weights).add(bias ?? 0);
    const project = (position: number) => {
      const start = widths.slice(0, position).reduce((sum, width) => sum + width, 0);
      const part = packed.slice(2, start, start + widths[position]!);
      return splitHeads(part.withDims([null, x.dims?.[1] ?? null, widths[position]!]), site.int('num_heads'));
    };
    const [key, value] = [appended(past?.gather(0, 0), project(1)), appended(past?.gather(0, 1), project(2))];
    const present = concat(0, [key.unsqueeze(0), value.unsqueeze(0)]);
    return [
      microsoftAttention(site, [project(0), key, value], past?.size(3) ?? 0, mask, attentionBias),
      present,
    ];
  },
});

export const decomposeAttention = loweringFix(
  {
    id: 'decompose-attention',
    title: 'Write the attention out as MatMul and Softmax',
    description:
      "For ONNX Runtime's Attention, MultiHeadAttention and GroupQueryAttention, and for ONNX's own where no fused kernel fits. The key-value cache keeps its inputs and outputs. TensorRT fuses the steps again where it can.",
    label: 'exact',
  },
  { Attention: standardAttention, ...MICROSOFT },
);
