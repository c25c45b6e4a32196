import { describe, expect, test } from 'vitest';
import { fixBench, operatorsOf } from '../../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { FIXES } from '../catalogue.ts';

const { expectFixed, run } = fixBench();

const u8 = (s, zeroPoint, scale = 0.03) => [s.constant(scale), s.constant(zeroPoint, 'uint8')];
const perChannel = (s, count) => [
  s.weights([count], 'float32', 0.002, 0.01),
  s.weights([count], 'int8', 0, 1),
];
const signed = (s, dims) => s.weights(dims, 'int8', -128, 128);
const quantised = (s, shape, parameters = u8(s, 117)) => [
  s.node('QuantizeLinear', [s.input(shape), ...parameters]),
  ...parameters,
];
const dequantised = (s, levels, parameters) => s.node('DequantizeLinear', [levels, ...parameters]);

function dynamicMatMul(s) {
  const [levels, scale, zeroPoint] = s.multiple(3, 'DynamicQuantizeLinear', [
    s.input(['batch', 'length', 16]),
  ]);
  const sums = s.node('MatMulInteger', [
    levels,
    signed(s, [16, 8]),
    zeroPoint,
    s.weights([8], 'int8', -9, 9),
  ]);
  return s.node('Mul', [s.node('Cast', [sums], { to: 1 }), scale]);
}

/** One quantised operator of ONNX Runtime's, between a QuantizeLinear and a DequantizeLinear. */
const between =
  (op, inputs, attributes = {}, zeroPoint = 99, scale = 0.0213) =>
  (s) => {
    const result = u8(s, zeroPoint, scale);
    return dequantised(s, s.node(`com.microsoft.${op}`, inputs(s, result), attributes), result);
  };

describe('quantised-to-float', () => {
  test.each([
    ['dynamic MatMul', dynamicMatMul, 11],
    [
      'a grouped, strided ConvInteger in opset 10',
      (s) => {
        const inputs = [
          s.input([1, 4, 9, 9], 'uint8'),
          s.weights([6, 2, 3, 3], 'uint8', 0, 256),
          s.constant(7, 'uint8'),
          s.constant(130, 'uint8'),
        ];
        return s.node('ConvInteger', inputs, { group: 2, strides: [2, 1], pads: [1, 0, 1, 2] });
      },
      10,
    ],
    [
      'QLinearConv per channel with a bias, then a pool on the levels',
      (s) => {
        const result = u8(s, 110, 0.07);
        const inputs = [
          ...quantised(s, ['batch', 3, 8, 8]),
          signed(s, [4, 3, 3, 3]),
          ...perChannel(s, 4),
          ...result,
          s.weights([4], 'int32', -900, 900),
        ];
        const pooled = s.node('MaxPool', [s.node('QLinearConv', inputs, { pads: [1, 1, 1, 1] })], {
          kernel_shape: [2, 2],
        });
        return dequantised(s, s.node('Flatten', [pooled]), result);
      },
      13,
    ],
    [
      'QLinearMatMul with UINT8 at the edges',
      (s) =>
        s.node('QLinearMatMul', [
          s.input([2, 3, 8], 'uint8'),
          ...u8(s, 120),
          signed(s, [8, 5]),
          ...perChannel(s, 5),
          ...u8(s, 128, 0.2),
        ]),
      21,
    ],
    [
      'asymmetric Q/DQ along an axis',
      (s) => {
        const parameters = [s.weights([3], 'float32', 0.01, 0.05), s.weights([3], 'int8', 5, 40)];
        const levels = s.node('QuantizeLinear', [s.input(['batch', 3, 5]), ...parameters], { axis: -2 });
        return s.node('DequantizeLinear', [levels, ...parameters], { axis: -2 });
      },
      13,
    ],
    [
      'a quantised embedding table',
      (s) =>
        dequantised(
          s,
          s.node('Gather', [s.weights([50, 4], 'uint8', 0, 256), s.input(['batch', 'length'], 'int64')]),
          u8(s, 128),
        ),
      13,
    ],
    [
      'two embedding tables of INT8, which only the builder refuses, in one round',
      (s) =>
        [50, 9].map((rows) =>
          dequantised(s, s.node('Gather', [signed(s, [rows, 4]), s.input(['batch', 'length'], 'int64')]), [
            s.constant(0.03),
            s.constant(0, 'int8'),
          ]),
        ),
      13,
    ],
    [
      'a Resize on the levels',
      (s) => {
        const [levels, ...parameters] = quantised(s, [1, 2, 3, 3]);
        return dequantised(s, s.node('Resize', [levels, '', s.constant([1, 1, 2, 2])]), parameters);
      },
      13,
    ],
    [
      'QLinearWhere',
      between('QLinearWhere', (s, result) => [
        s.input([2, 9], 'bool'),
        ...quantised(s, [2, 9]),
        ...quantised(s, [2, 9], u8(s, 3, 0.0171)),
        ...result,
      ]),
      13,
    ],
    [
      'UINT4 weights in blocks',
      (s) => {
        const inputs = [
          s.weights([8, 6], 'uint4', 0, 16),
          s.weights([2, 6]),
          s.weights([2, 6], 'uint4', 0, 16),
        ];
        return s.node('MatMul', [
          s.input([3, 8]),
          s.node('DequantizeLinear', inputs, { axis: 0, block_size: 4 }),
        ]);
      },
      21,
    ],
    [
      'QLinearAdd',
      between('QLinearAdd', (s, result) => [
        ...quantised(s, [2, 9]),
        ...quantised(s, [9], u8(s, 3, 0.0171)),
        ...result,
      ]),
      13,
    ],
    [
      'QLinearMul',
      between('QLinearMul', (s, result) => [...quantised(s, [2, 9]), ...quantised(s, [2, 9]), ...result]),
      13,
    ],
    ['QLinearSigmoid', between('QLinearSigmoid', (s, result) => [...quantised(s, [2, 9]), ...result]), 13],
    [
      'QLinearLeakyRelu',
      between('QLinearLeakyRelu', (s, result) => [...quantised(s, [2, 9]), ...result], { alpha: 0.2 }),
      13,
    ],
    [
      'QLinearSoftmax',
      between(
        'QLinearSoftmax',
        (s, result) => [...quantised(s, [2, 9]), ...result],
        { axis: -1, opset: 13 },
        0,
        1 / 256,
      ),
      13,
    ],
    [
      'QLinearConcat',
      between('QLinearConcat', (s, result) => [...result, ...quantised(s, [2, 3]), ...quantised(s, [2, 4])], {
        axis: 1,
      }),
      13,
    ],
    [
      'QLinearGlobalAveragePool',
      between('QLinearGlobalAveragePool', (s, result) => [...quantised(s, [2, 3, 3, 4]), ...result], {
        channels_last: 1,
      }),
      13,
    ],
    [
      'QLinearAveragePool',
      between('QLinearAveragePool', (s, result) => [...quantised(s, [1, 2, 5, 5]), ...result], {
        kernel_shape: [3, 3],
      }),
      13,
    ],
    [
      'QGemm',
      between(
        'QGemm',
        (s, result) => [
          ...quantised(s, [2, 6]),
          signed(s, [4, 6]),
          ...perChannel(s, 4),
          s.weights([4], 'int32', -99, 99),
          ...result,
        ],
        { transB: 1 },
      ),
      13,
    ],
    [
      'DynamicQuantizeMatMul',
      (s) =>
        s.node('com.microsoft.DynamicQuantizeMatMul', [
          s.input([3, 6]),
          signed(s, [6, 4]),
          ...perChannel(s, 4),
          s.weights([4]),
        ]),
      13,
    ],
    [
      'MatMulIntegerToFloat',
      (s) => {
        const [levels, scale, zeroPoint] = s.multiple(3, 'DynamicQuantizeLinear', [s.input([3, 6])]);
        const [weightScale, weightZero] = perChannel(s, 4);
        return s.node('com.microsoft.MatMulIntegerToFloat', [
          levels,
          signed(s, [6, 4]),
          scale,
          weightScale,
          zeroPoint,
          weightZero,
        ]);
      },
      13,
    ],
  ])('%s', async (_, draw, opset) => {
    const { model } = await expectFixed(sketch(draw, opset), 'quantised-to-float');
    expect(operatorsOf(model).join()).not.toMatch(/Quant|QLinear|Integer/);
  });
});

test('an axis that the tensor does not have is declined', async () => {
  const model = sketch((s) => dequantised(s, s.weights([4], 'int32', 0, 99), [s.weights([4])]), 13);
  const { attempts, remaining } = await run(model);
  expect([attempts, remaining.obstructions[0].reason]).toEqual([
    [],
    'axis 1 lies outside a tensor of rank 1',
  ]);
});

test('symmetric-qdq keeps a model quantised, and its INT32 bias becomes a float', async () => {
  const model = sketch((s) => {
    const parameters = u8(s, 128);
    const x = dequantised(s, quantised(s, [1, 4, 6, 6], parameters)[0], parameters);
    const weights = dequantised(s, s.weights([4, 4, 3, 3], 'uint8', 0, 228), u8(s, 100));
    const bias = dequantised(s, s.weights([4], 'int32', -999, 999), [
      s.constant(0.0009),
      s.constant(0, 'int32'),
    ]);
    return s.node('Conv', [x, weights, bias]);
  }, 13);
  const fixed = await expectFixed(model, ['float-biases', 'symmetric-qdq']);
  expect(operatorsOf(fixed.model)).toEqual([
    'QuantizeLinear',
    'DequantizeLinear',
    'DequantizeLinear',
    'Conv',
  ]);
});

describe('remove-quantisation', () => {
  const consent = ['approximate'];

  test('leaves a plain MatMul', async () => {
    const fixes = FIXES.filter(({ id }) => id !== 'quantised-to-float');
    const { model, attempts } = await expectFixed(sketch(dynamicMatMul), 'remove-quantisation', {
      consent,
      fixes,
    });
    expect(operatorsOf(model).filter((op) => op !== 'Mul')).toEqual(['MatMul']);
    expect(attempts[0].step.proof.maxDifference).toBeGreaterThan(0);
  });

  test('turns DynamicQuantizeLSTM into LSTM', async () => {
    const model = sketch((s) => {
      const parameters = () => [s.weights([2], 'float32', 0.002, 0.004), s.weights([2], 'int8', 0, 1)];
      const inputs = [
        s.input([5, 1, 6]),
        signed(s, [2, 6, 16]),
        signed(s, [2, 4, 16]),
        s.weights([2, 32]),
        '',
        '',
        '',
        '',
        ...parameters(),
        ...parameters(),
      ];
      return s.node('com.microsoft.DynamicQuantizeLSTM', inputs, {
        hidden_size: 4,
        direction: 'bidirectional',
      });
    });
    expect(operatorsOf((await expectFixed(model, 'remove-quantisation', { consent })).model)).toContain(
      'LSTM',
    );
  });
});
