import { describe, expect, test } from 'vitest';
import { fixBench } from '../../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { float, floats, makeTensor } from '../../../model/onnx/make.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { expandFusedOperators } from './expand-fused-operators.ts';

const { check, expectFixed, newProver, planFor, run, runtime } = fixBench();

const tokens = (s, width = 8) => s.input(['batch', 'length', width]);
const ms = (op) => `com.microsoft.${op}`;

describe('expand-fused-operators', () => {
  test.each([
    [
      'the Gelu family',
      (s) => {
        const x = tokens(s);
        return [
          s.node(ms('QuickGelu'), [x]),
          ...['FastGelu', 'BiasGelu'].map((op) => s.node(ms(op), [x, s.weights([8])])),
        ];
      },
    ],
    ...[11, 17].map((opset) => [
      `SkipLayerNormalization in opset ${opset}`,
      (s) => {
        const inputs = [tokens(s), tokens(s), s.weights([8]), s.weights([8]), s.weights([8])];
        const [y, , , sum] = s.multiple(4, ms('SkipLayerNormalization'), inputs);
        return [y, sum];
      },
      opset,
    ]),
    [
      'FusedMatMul',
      (s) => [
        s.node(ms('FusedMatMul'), [s.input([2, 4, 3]), s.input([2, 5, 4])], {
          transA: 1,
          transB: 1,
          alpha: 0.5,
        }),
        s.node(ms('FusedMatMul'), [s.input([3, 2, 6, 4]), s.input([5, 2, 6, 4])], {
          transBatchA: 1,
          transBatchB: 1,
          transB: 1,
        }),
      ],
    ],
    [
      'FusedGemm and FusedConv',
      (s) => [
        s.node(ms('FusedGemm'), [s.input([2, 4]), s.weights([3, 4]), s.weights([3])], {
          transB: 1,
          activation: 'LeakyRelu',
          activation_alpha: 0.3,
        }),
        s.node(ms('FusedConv'), [s.input([1, 2, 5, 5]), s.weights([3, 2, 3, 3])], {
          activation: 'Clip',
          activation_params: floats([0, 1]),
        }),
      ],
    ],
    [
      'EmbedLayerNormalization',
      (s) => {
        const ids = (name) => s.input(['batch', 'length'], 'int32', name);
        const inputs = [
          ids('ids'),
          ids('types'),
          s.weights([9, 8]),
          s.weights([32, 8]),
          s.weights([5, 8]),
          s.weights([8]),
          s.weights([8]),
          ids('mask'),
        ];
        return s.multiple(2, ms('EmbedLayerNormalization'), inputs);
      },
    ],
    [
      'MatMulNBits, with a last block that is not full',
      (s) => {
        const matMul = (bits, ...zeroPoints) =>
          s.node(
            ms('MatMulNBits'),
            [tokens(s, 40), s.weights([5, 3, 2 * bits], 'uint8', 0, 256), s.weights([5, 3]), ...zeroPoints],
            { K: 40, N: 5, bits, block_size: 16 },
          );
        return [
          matMul(4),
          matMul(4, s.weights([5, 2], 'uint8', 0, 256)),
          matMul(8, s.weights([5, 3], 'uint8', 0, 256)),
        ];
      },
    ],
  ])('%s', async (_, draw, opset = 18) => {
    const { model } = await expectFixed(sketch(draw, opset), 'expand-fused-operators', {
      fixes: [expandFusedOperators],
    });
    expect(model.graph.nodes.filter(({ domain }) => domain)).toEqual([]);
  });
});

describe('expand-functions', () => {
  const targets = (s) => s.input(['batch', 3], 'int64');
  test.each([
    [
      'the losses',
      (s) => [
        s.node('NegativeLogLikelihoodLoss', [s.input(['batch', 5, 3]), targets(s)], { reduction: 'none' }),
        ...s.multiple(
          2,
          'SoftmaxCrossEntropyLoss',
          [s.input(['batch', 5, 3]), targets(s), s.weights([5], 'float32', 0.1, 1)],
          { ignore_index: 2 },
        ),
      ],
      13,
    ],
    [
      'LayerNormalization with its statistics',
      (s) => s.multiple(3, 'LayerNormalization', [s.input(['batch', 3, 4]), s.weights([3, 4])], { axis: 1 }),
      17,
    ],
    [
      'CenterCropPad',
      (s) => s.node('CenterCropPad', [s.input([2, 'length', 7]), s.ints(15, 4)], { axes: [1, -1] }),
      18,
    ],
    [
      'AffineGrid',
      (s) => [
        s.node('AffineGrid', [s.input([2, 2, 3]), s.ints(2, 1, 4, 5)], { align_corners: 1 }),
        s.node('AffineGrid', [s.input([2, 3, 4]), s.ints(2, 1, 3, 4, 5)]),
      ],
      20,
    ],
    [
      'AffineGrid with its size as an input',
      (s) => s.node('AffineGrid', [s.input([7, 2, 3]), s.input([4], 'int64')]),
      20,
    ],
    [
      'CausalConvWithState',
      (s) =>
        s.multiple(
          2,
          'CausalConvWithState',
          [s.input([2, 4, 'length']), s.weights([4, 1, 3]), s.weights([4]), s.input([2, 4, 2])],
          { activation: 'silu' },
        ),
      27,
    ],
  ])('%s', async (_, draw, opset) => {
    expect((await expectFixed(sketch(draw, opset), 'expand-functions')).model.opsets[0].version).toBe(opset);
  });

  test('SwiGLU, which ONNX Runtime lacks, needs consent and gives the values of its definition', async () => {
    const model = sketch((s) => s.node('SwiGLU', [s.input([2]), s.input([2])], { alpha: float(2) }), 28);
    const { attempts, check: verdict, model: fixed } = await run(model, { allowUnproved: true });
    expect([attempts[0].step.kept, attempts[0].step.proof.outcome, verdict.verdict]).toEqual([
      true,
      'unprovable',
      'builds',
    ]);
    const feed = [
      makeTensor('input0', 'float32', [2], [1, -1]),
      makeTensor('input1', 'float32', [2], [3, 5]),
    ];
    const [{ outputs }] = await runtime.run({ ...fixed, opsets: [{ domain: '', version: 21 }] }, [feed]);
    expect([...readNumbers(outputs[0])]).toEqual([
      expect.closeTo(3 / (1 + Math.exp(-2)), 5),
      expect.closeTo(-5 / (1 + Math.exp(2)), 5),
    ]);
    expect((await run(model)).model).toBe(model);
  });
});

describe('decompose-attention', () => {
  const heads = (s, count, length = 'length') => s.input(['batch', count, length, 8]);
  test.each([
    [
      'two causal layers with grouped queries, in one round',
      (s) => {
        const [key, value] = [heads(s, 2), heads(s, 2)];
        const layer = (query) => s.node('Attention', [query, key, value], { is_causal: 1 });
        return layer(layer(heads(s, 4)));
      },
      23,
    ],
    [
      'flat inputs with a cache, a mask, a cap and every output',
      (s) => {
        const inputs = [
          s.input([2, 3, 16]),
          s.input([2, 3, 16]),
          s.input([2, 3, 8]),
          s.input([3, 7], 'bool'),
          s.input([2, 2, 4, 8]),
          s.input([2, 2, 4, 4]),
        ];
        return s.multiple(4, 'Attention', inputs, {
          q_num_heads: 2,
          kv_num_heads: 2,
          softcap: 1.5,
          qk_matmul_output_mode: 3,
        });
      },
      24,
    ],
    [
      'MultiHeadAttention on one tensor, which crashes the builder',
      (s) => {
        const x = tokens(s, 16);
        return s.node(ms('MultiHeadAttention'), [x, x, x], { num_heads: 2 });
      },
      18,
    ],
    [
      "ONNX Runtime's Attention with a mask and a cache",
      (s) => {
        const inputs = [
          s.input([2, 3, 8]),
          s.weights([8, 24]),
          s.weights([24]),
          s.weights([2, 7], 'int32', 0, 3),
          s.input([2, 2, 2, 4, 4]),
        ];
        return s.multiple(2, ms('Attention'), inputs, { num_heads: 2, unidirectional: 1 });
      },
      18,
    ],
  ])('%s', async (_, draw, opset) => {
    const { model } = await expectFixed(sketch(draw, opset), 'decompose-attention');
    expect(model.graph.nodes.filter(({ op }) => op.includes('Attention'))).toEqual([]);
  });
});

test.each([
  [
    'expand-functions',
    (s) => {
      const x = tokens(s);
      return [
        ...['Gelu', 'Mish', 'Swish', 'Celu'].map((op) => s.node(op, [x])),
        s.node('RMSNormalization', [x, s.weights([8])]),
      ];
    },
  ],
  [
    'expand-fused-operators',
    (s) => [
      s.node(ms('Gelu'), [tokens(s)]),
      s.node('SimplifiedLayerNormalization', [tokens(s), s.weights([8])]),
      s.node(ms('SkipSimplifiedLayerNormalization'), [tokens(s), tokens(s), s.weights([8]), s.weights([8])]),
    ],
  ],
  [
    'decompose-attention',
    (s) => {
      const inputs = [
        s.input([2, 3, 8]),
        s.input([2, 5, 8]),
        s.input([2, 5, 4]),
        s.weights([20]),
        s.weights([2, 5], 'int32', 0, 3),
        s.input([1, 2, 3, 5]),
      ];
      return s.node(ms('MultiHeadAttention'), inputs, { num_heads: 2 });
    },
  ],
])('%s is right for nodes that only some releases refuse', async (id, draw) => {
  const model = sketch(draw, 24);
  const { change, blockers } = await planFor(id, model);
  const { outcome, reason } = await newProver().prove(model, change, 'exact');
  expect([blockers.length, outcome, reason, (await check(change.model)).verdict]).toEqual([
    model.graph.nodes.length,
    'proved',
    '',
    'builds',
  ]);
});
