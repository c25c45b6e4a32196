/** Seeded graphs for the fixes of language models. */
import { float } from '../../app/model/onnx/make.ts';
import { sketch } from './sketch.ts';

const ms = (op) => `com.microsoft.${op}`;

/** As ONNX Runtime's model builder writes it: both lengths follow from the attention mask. */
export function cachedAttention(
  s,
  { packed = true, extras = () => [], dtype = 'float32', ...attributes } = {},
) {
  const [heads, keyHeads, size] = [4, attributes.kv_num_heads ?? 2, 32];
  const tokens = (count) => s.input(['batch', 'sequence', count * size], dtype);
  const projections = packed
    ? [tokens(heads + 2 * keyHeads), '', '']
    : [heads, keyHeads, keyHeads].map(tokens);
  const mask = s.input(['batch', 'total_sequence'], 'int64', 'attention_mask');
  const past = ['key', 'value'].map((name) => s.input(['batch', keyHeads, 'past', 'head_size'], dtype, name));
  const lengths = [
    s.node('Sub', [s.node('ReduceSum', [mask, s.ints(1)], { keepdims: 0 }), s.ints(1)]),
    s.node('Gather', [s.node('Shape', [mask]), s.constant(1, 'int64')]),
  ].map((length) => s.node('Cast', [length], { to: 6 }));
  const { pairs = size / 2, ...rest } = attributes;
  const tables = [0, 1].map(() => (rest.do_rotary ? s.weights([64, pairs], dtype) : ''));
  const inputs = [...projections, ...past, ...lengths, ...tables, ...extras(s)];
  return s.multiple(3, ms('GroupQueryAttention'), inputs, {
    num_heads: heads,
    kv_num_heads: keyHeads,
    ...rest,
  });
}

function groupQueryAttention(d) {
  const options = {
    packed: d.pick(true, false),
    kv_num_heads: d.pick(1, 2, 4),
    do_rotary: d.pick(0, 1, 1),
    rotary_interleaved: d.between(0, 1),
    pairs: d.pick(8, 16),
    local_window_size: d.pick(-1, 4),
    softcap: float(d.pick(0, 1.5)),
    scale: float(d.pick(0, 0.3)),
    smooth_softmax: d.between(0, 1),
  };
  return sketch((s) => cachedAttention(s, options), d.pick(14, 21));
}

function rotaryEmbedding(d) {
  return sketch((s) => {
    const turning = d.pick(0, 4);
    const x = s.input(d.pick(['batch', 'length', 24], ['batch', 3, 'length', 8]));
    const positions = d.pick(
      () => s.input(['batch', 'length'], 'int64', 'position_ids'),
      () => s.ints(5),
    )();
    const tables = [0, 1].map(() => s.weights([64, (turning || 8) / 2]));
    const attributes = {
      interleaved: d.between(0, 1),
      rotary_embedding_dim: turning,
      num_heads: turning && 3,
    };
    return s.node(ms('RotaryEmbedding'), [x, positions, ...tables], attributes);
  });
}

export function blockProduct(
  s,
  { bits = 4, depth = 64, zeroPoints = '', dtype = 'float32', ...attributes } = {},
) {
  const [columns, blocks] = [6, Math.ceil(depth / 32)];
  const points = {
    packed: () => s.weights([columns, Math.ceil((blocks * bits) / 8)], 'uint8', 0, 256),
    float: () => s.weights([columns, blocks], dtype, 0, 15),
  }[zeroPoints];
  const inputs = [
    s.input(['batch', 'length', depth], dtype),
    s.weights([columns, blocks, 4 * bits], 'uint8', 0, 256),
    s.weights([columns, blocks], dtype, -0.1, 0.1),
    points?.() ?? '',
    '',
    s.weights([columns], dtype),
  ];
  return s.node(ms('MatMulNBits'), inputs, { K: depth, N: columns, bits, block_size: 32, ...attributes });
}

export function blockTable(s, dtype, hasZeroPoints) {
  const levels = (width) => {
    const dims = [20, dtype === 'uint8' ? Math.ceil(width / 2) : width];
    return s.weights(dims, dtype, ...{ uint8: [0, 256], uint4: [0, 16], int4: [-8, 8] }[dtype]);
  };
  const inputs = [levels(48), s.input(['batch', 'length'], 'int64'), s.weights([20, 3])];
  return s.node(ms('GatherBlockQuantized'), [...inputs, ...(hasZeroPoints ? [levels(3)] : [])], {
    block_size: 16,
  });
}

function blockQuantised(d) {
  const product = (s) =>
    blockProduct(s, {
      depth: d.pick(32, 80, 96),
      accuracy_level: d.pick(0, 4),
      ...d.pick({ zeroPoints: 'float' }, { bits: d.pick(2, 4, 8), zeroPoints: d.pick('', 'packed') }),
    });
  const table = (s) => blockTable(s, d.pick('uint8', 'uint4', 'int4'), d.pick(true, false));
  return sketch(d.pick(product, product, table), d.pick(13, 21));
}

export const LANGUAGE_MODEL_CASES = {
  'keep-block-quantised': { make: blockQuantised },
  GroupQueryAttention: { id: 'decompose-attention', make: groupQueryAttention, stays: true },
  RotaryEmbedding: { id: 'expand-fused-operators', make: rotaryEmbedding },
};
