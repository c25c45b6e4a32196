import { expect, test } from 'vitest';
import { fixBench, operatorsOf } from '../../../../e2e/testing/fix-bench.ts';
import { blockProduct, blockTable, cachedAttention } from '../../../../e2e/testing/language-model-cases.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { seededInputs } from '../../../runtime/data/seeded-inputs.ts';
import { judge } from '../../../runtime/measure/judge.ts';

const { check, expectFixed, planFor, run, runtime } = fixBench();

const largestType = ({ graph }) =>
  graph.initializers.toSorted(
    (a, b) => b.dims.reduce((x, y) => x * y, 1) - a.dims.reduce((x, y) => x * y, 1),
  )[0].dtype;

test('GroupQueryAttention is proved on a prompt, on the next token and in a buffer, and gets its head size', async () => {
  const model = sketch((s) => cachedAttention(s, { do_rotary: 1 }), 21);
  const { model: fixed, attempts } = await expectFixed(model, 'decompose-attention');
  const shapesOf = (name) =>
    attempts[0].step.proof.trials.map(({ inputs }) =>
      inputs.find((input) => input.name === name).shape.join('x'),
    );
  expect(shapesOf('input0')).toEqual(['2x7x256', '2x1x256', '1x3x256']);
  expect(shapesOf('key')).toEqual(['2x2x0x32', '2x2x9x32', '1x2x16x32']);
  expect(fixed.graph.inputs.at(-1).type.shape).toEqual(['batch', 2, 'past', 32]);
});

test.each([
  ['FP16', (s) => cachedAttention(s, { dtype: 'float16', do_rotary: 1 })],
  [
    'positions, a bias and sinks',
    (s) =>
      cachedAttention(s, {
        do_rotary: 1,
        extras: () => [
          s.input(['batch', 'sequence'], 'int64', 'position_ids'),
          s.input(['batch', 1, 'sequence', 'total_sequence']),
          s.weights([4]),
        ],
      }),
  ],
  [
    'lengths that the caller gives',
    (s) => {
      const inputs = [
        ...[64, 32, 32].map((width) => s.input(['batch', 'sequence', width])),
        ...[0, 1].map(() => s.input(['batch', 2, 'past', 16])),
        s.input(['batch'], 'int32'),
        s.input([], 'int32'),
      ];
      return s.multiple(3, 'com.microsoft.GroupQueryAttention', inputs, { num_heads: 4, kv_num_heads: 2 });
    },
  ],
])('GroupQueryAttention with %s', (_, draw) => expectFixed(sketch(draw, 21), 'decompose-attention'));

test('a quantised cache is declined', async () => {
  const model = sketch((s) => cachedAttention(s, { k_quant_type: 'PER_TENSOR' }), 21);
  expect((await planFor('decompose-attention', model)).obstructions[0].reason).toMatch(/quantised cache/);
});

// ONNX Runtime runs the packed forms only on a GPU.
test.each([3, 2])(
  'MultiHeadAttention with %i operands in one is the same as with them apart',
  async (count) => {
    const [packed, apart] = [true, false].map((isPacked) =>
      sketch((s) => {
        const query = count === 2 ? [s.input([2, 3, 8])] : [];
        const all = s.input([2, 5, 2, count, 4]);
        const part = (_, at) =>
          s.node('Reshape', [s.node('Gather', [all, s.constant(at, 'int64')], { axis: 3 }), s.ints(2, 5, 8)]);
        const rest = isPacked ? [all] : Array.from({ length: count }, part);
        return s.node('com.microsoft.MultiHeadAttention', [...query, ...rest], { num_heads: 2 });
      }),
    );
    const { change } = await planFor('decompose-attention', packed);
    const [[expected], [actual]] = await Promise.all(
      [apart, change.model].map((each) => runtime.run(each, [seededInputs(apart)])),
    );
    expect(judge(expected.outputs[0], actual.outputs[0], { rounding: 1e-4 }).matches).toBe(true);
  },
);

test.each([
  ['MatMulNBits in an old opset', (s) => blockProduct(s), 13],
  [
    'zero points, FP16 and a last block that is not full',
    (s) => blockProduct(s, { zeroPoints: 'packed', dtype: 'float16', depth: 80 }),
    21,
  ],
  ['a table with zero points', (s) => blockTable(s, 'uint4', true), 21],
])('%s keeps its weights in INT4', async (_, draw, opset) => {
  const { model } = await expectFixed(sketch(draw, opset), 'keep-block-quantised');
  expect([largestType(model), model.opsets[0].version]).toEqual(['int4', 21]);
  expect(operatorsOf(model)).toContain('DequantizeLinear');
});

test('accuracy_level 4 is proved without the rounding that it allows, and the proof says so', async () => {
  const { attempts, check: after } = await run(sketch((s) => blockProduct(s, { accuracy_level: 4 }), 21));
  expect(after.verdict).toBe('builds');
  expect(attempts.map(({ step }) => [step.id, step.kept, step.proof.reason])).toEqual([
    ['keep-block-quantised', true, expect.stringMatching(/without its accuracy_level/)],
  ]);
});

test.each([
  ['onnxruntime-block-weights', /4-bit weights .* must be FP16/, (s) => blockProduct(s)],
  [
    'onnxruntime-block-weights',
    /8-bit weights .* has no plugin/,
    (s) => blockProduct(s, { bits: 8, dtype: 'float16' }),
  ],
  ['onnxruntime-attention', /needs a plugin/, (s) => cachedAttention(s)],
  [
    'onnxruntime-attention',
    /reads those as the query, key and value/,
    (s) =>
      s.node('com.microsoft.Attention', [s.input([1, 5, 8]), s.weights([8, 24]), s.weights([24])], {
        num_heads: 2,
      }),
  ],
  [
    'onnxruntime-attention',
    /attribute num_heads/,
    (s) =>
      s.node('com.microsoft.RotaryEmbedding', [
        s.input([1, 5, 8]),
        s.input([1, 5], 'int64'),
        s.weights([9, 2]),
        s.weights([9, 2]),
      ]),
  ],
])('%s explains: %s', async (rule, explanation, draw) => {
  const { blockers } = await check(sketch(draw, 21), {});
  expect(blockers).toMatchObject([{ rule, explanation: expect.stringMatching(explanation) }]);
});
