/** Seeded graphs around the fixes for single operators, at ranks and with options that are drawn at random. */
import { dataTypeCode } from '../../app/model/onnx/data-type.ts';
import { float, makeGraph, makeNode, tensorInfo } from '../../app/model/onnx/make.ts';
import { sketch } from './sketch.ts';

const drawn = (draw, opset?) => (d) => sketch((s) => draw(s, d), opset);
const cast = (s, x, dtype) => s.node('Cast', [x], { to: dataTypeCode(dtype) });
const several = (count, draw) => Array.from({ length: count }, (_, at) => draw(at));

/** A batch of two channels, with sides that are open or fixed. */
function picture(s, d, rank) {
  const sides = several(rank, (axis) => (axis < 2 ? d.pick(d.between(7, 9), `side${axis}`) : 7));
  return s.input([d.pick('batch', 2), 2, ...sides]);
}

function windows(d, rank) {
  const kernel = several(rank, () => d.between(2, 3));
  return {
    kernel_shape: kernel,
    strides: several(rank, () => d.between(1, 3)),
    pads: [...kernel, ...kernel].map(() => d.between(0, 1)),
  };
}

function pool(s, d) {
  const rank = d.between(1, 3);
  const [x, options] = [picture(s, d, rank), { ...windows(d, rank), ceil_mode: d.between(0, 1) }];
  const dilations = several(rank, (axis) => (axis ? d.between(1, 2) : 2));
  return d.pick(
    () => s.node('MaxPool', [x], { ...options, dilations }),
    () => s.node('AveragePool', [x], { ...options, dilations, count_include_pad: d.between(0, 1) }),
    () => s.node('LpPool', [x], { ...options, dilations, ceil_mode: 0, p: d.between(1, 3) }),
    () =>
      s.node('LpPool', [x], {
        kernel_shape: options.kernel_shape,
        auto_pad: d.pick('SAME_UPPER', 'SAME_LOWER'),
        p: 3,
      }),
    // After a Relu many windows have several largest elements.
    () =>
      s.multiple(2, 'MaxPool', [s.node('Relu', [x])], {
        ...options,
        dilations,
        storage_order: d.between(0, 1),
      })[1],
    () => {
      const halving = { kernel_shape: several(rank, () => 2), strides: several(rank, () => 2) };
      const [pooled, indices] = s.multiple(2, 'MaxPool', [s.node('Relu', [x])], halving);
      return s.node('MaxUnpool', [s.node('Cos', [pooled]), indices, s.node('Shape', [x])], halving);
    },
  )();
}

function resize(s, d) {
  const x = s.input([d.pick('batch', 1), 2, d.pick('height', 13), d.pick('width', 16)]);
  const options = { mode: d.pick('linear', 'cubic'), cubic_coeff_a: float(d.pick(-0.5, -0.75)) };
  const antialiased = {
    ...options,
    antialias: 1,
    exclude_outside: options.mode === 'cubic' ? d.between(0, 1) : 0,
  };
  const scales = () => s.constant([1, 1, d.pick(0.3, 0.5, 1.7), d.pick(0.25, 0.6, 2)]);
  return d.pick(
    () => s.node('Resize', [x, '', scales()], antialiased),
    () =>
      s.node('Resize', [x, '', '', s.ints(d.between(3, 20), d.between(3, 20))], {
        ...antialiased,
        axes: [2, 3],
      }),
    () =>
      s.node('Resize', [x, '', scales()], {
        ...options,
        coordinate_transformation_mode: 'half_pixel_symmetric',
      }),
  )();
}

function deconvolution(s, d) {
  const [rank, group] = [d.between(1, 3), d.between(1, 2)];
  const options = {
    ...windows(d, rank),
    group,
    dilations: several(rank, (axis) => d.between(axis ? 1 : 2, 3)),
  };
  const weights = s.weights([2, 3, ...options.kernel_shape]);
  const strides = options.strides.with(-1, 2);
  const ends = strides.map((stride) => d.between(0, stride - 1));
  return s.node('ConvTranspose', [picture(s, d, rank), weights, s.weights([3 * group])], {
    ...options,
    strides,
    output_padding: ends,
  });
}

function batchNormalisation(s, d) {
  const parameters = several(4, () => s.weights([2], 'float32', 0.5, 2));
  const options = { training_mode: 1, momentum: float(d.pick(0.9, 0.7)) };
  const [y, mean, variance] = s.multiple(
    3,
    'BatchNormalization',
    [picture(s, d, d.between(1, 3)), ...parameters],
    options,
  );
  return s.node('Add', [y, s.node('ReduceSum', [s.node('Mul', [mean, variance])])]);
}

/** Integers of both signs and of every size that the type holds. */
function integers(s, d, dtype, bits) {
  const x = s.node('Mul', [s.node('Sin', [s.input([d.pick('length', 1), 6])]), s.constant(2 ** bits)]);
  return cast(s, cast(s, x, 'int64'), dtype);
}

function bitOperator(s, d, dtype, bits) {
  const x = integers(s, d, dtype, bits);
  const lowest = dtype.startsWith('uint') ? 0 : -2;
  const amounts = () => s.constant(d.pick(d.between(1, 5), [lowest, 0, 1, 7, bits + 1, 70]), dtype);
  return d.pick(
    () => s.node('BitShift', [x, amounts()], { direction: 'LEFT' }),
    () => s.node('BitShift', [x, amounts()], { direction: 'RIGHT' }),
    () => s.node(d.pick('BitwiseAnd', 'BitwiseOr', 'BitwiseXor'), [x, integers(s, d, dtype, bits)]),
    () =>
      s.node(d.pick('BitwiseAnd', 'BitwiseXor'), [
        s.node('BitwiseNot', [x]),
        s.constant(d.pick(15, 10), dtype),
      ]),
  )();
}

function scatter(s, d) {
  const attributes = { reduction: d.pick('add', 'mul', 'max', 'min', 'mean') };
  const data = s.input([3, d.pick('length', 4), 3]);
  const indices = (dims) => s.weights(dims, d.pick('int64', 'int32'), -3, 3);
  return d.pick(
    () => s.node('ScatterND', [data, indices([2, 6, 2]), s.input([2, 6, 3])], attributes),
    () => s.node('ScatterND', [data, s.input(['edges', 3], 'int64'), s.input(['edges'])], attributes),
    () =>
      s.node('ScatterElements', [data, indices([2, 3, 5]), s.input([2, 3, 5])], { ...attributes, axis: -1 }),
    () => s.node('ScatterElements', [data, indices([7, 2, 3]), s.input([7, 2, 3])], attributes),
  )();
}

function runningTotal(s, d) {
  const [x, axis] = [s.input([3, d.pick('length', 5)]), d.between(-2, 1)];
  const options = { exclusive: d.between(0, 1), reverse: d.between(0, 1) };
  return d.pick(
    () => s.node('CumProd', [x, s.constant(axis, 'int64')], options),
    () => s.node('CumProd', [x, s.input([], 'int32')], options),
    () => s.node('LogCumSumExp', [x], { axis }),
  )();
}

function fourierTransform(s, d) {
  const [inverse, onesided] = [d.between(0, 1), d.between(0, 1)];
  const x = s.input([2, d.pick('length', 8, 9), 6, onesided ? 1 + inverse : d.between(1, 2)]);
  // ONNX Runtime's inverse of a real transform differs from NumPy's where the length does not fit the spectrum.
  const length = inverse && onesided ? '' : d.pick('', s.constant(d.pick(5, 16), 'int64'));
  return s.node('DFT', [x, length, s.constant(d.pick(1, -2), 'int64')], { inverse, onesided });
}

function runTimeAxes(s, d) {
  const axes = s.input([d.between(1, 2)], 'int64', 'axes');
  const x = s.input(several(d.between(3, 5), (axis) => d.pick(2 + axis, `side${axis}`)));
  const reduction = () =>
    s.node(`Reduce${d.pick('Sum', 'Mean', 'Max', 'L2', 'LogSumExp')}`, [x, axes], {
      keepdims: d.between(0, 1),
    });
  return d.pick(
    reduction,
    reduction,
    () => s.node('Unsqueeze', [x, axes]),
    () => s.node('Squeeze', [s.input([1, 3, 1, 4, 1]), axes]),
  )();
}

function linearAttention(s, d) {
  const rule = d.pick('linear', 'gated', 'delta', 'gated_delta');
  const [queryHeads, ownHeads] = d.pick([2, 0], [4, 0], [2, 4]);
  const heads = ownHeads || 2;
  const tokens = (width) => s.node('Mul', [s.node('Sin', [s.input([2, 'length', width])]), s.constant(0.5)]);
  const inputs = [
    ...[queryHeads * 3, 2 * 3, heads * 5].map(tokens),
    d.pick(false, true) ? s.input([2, heads, 3, 5]) : '',
    rule.startsWith('gated') ? tokens(heads * d.pick(1, 3)) : '',
    rule.endsWith('delta') ? tokens(d.pick(1, heads)) : '',
  ];
  const options = { update_rule: rule, q_num_heads: queryHeads, kv_num_heads: 2, v_num_heads: ownHeads };
  return d.pick(...s.multiple(2, 'LinearAttention', inputs, options));
}

function formula(s, d) {
  const rows = (...dims) => s.input([d.pick('length', 2), ...dims]);
  const small = () => s.node('Mul', [s.node('Sin', [rows(9)]), s.constant(d.pick(0.9, 0.1, 1e-6))]);
  const [transB, size] = [d.between(0, 1), d.between(2, 4)];
  return d.pick(
    () => s.node(d.pick('Log1p', 'Expm1'), [small()]),
    () => s.node('GeGLU', [s.input([2, 5]), s.input([2, 5])], { approximate: d.pick('none', 'tanh') }),
    () =>
      s.node('Gemm', [d.pick(rows(3, 3), s.input([3])), s.weights([3, 3]), s.weights([3])], {
        transA: d.between(0, 1),
        transB,
        alpha: 0.5,
      }),
    () => s.node('MatMul', [s.input([4]), rows(4, 3)]),
    () =>
      s.node(
        'GroupedMatMul',
        [s.input([5, 3]), s.weights([4, 3, 3]), s.weights([5, 2], 'int32', 0, 4), s.weights([4, 3])],
        { transB },
      ),
    () => s.node('Mod', [rows(2), s.constant([0.75, -0.5])]),
    () => s.node('Det', [rows(size, size)]),
    () =>
      cast(
        s,
        s.node(d.pick('ReduceMax', 'ReduceMin'), [s.node('Greater', [rows(9, 2), s.constant(0)]), s.ints(2)]),
        'float32',
      ),
    () =>
      s.node('TensorScatter', [s.input([2, 5, 3]), s.input([2, 2, 3]), s.ints(1, 4)], { mode: 'circular' }),
  )();
}

function countedLoop(s, d) {
  const body = makeGraph({
    inputs: [
      tensorInfo('count', 'int64', []),
      tensorInfo('on', 'bool', []),
      tensorInfo('state', 'float32', [3]),
    ],
    nodes: [makeNode('Identity', ['on'], ['still']), makeNode(d.pick('Sin', 'Tanh'), ['state'], ['next'])],
    outputs: [tensorInfo('still', 'bool', []), tensorInfo('next', 'float32', [3])],
  });
  const x = s.input([3]);
  return s.node('Add', [s.node('Loop', [s.constant(d.between(1, 4), 'int64'), '', x], { body }), x]);
}

function bareSqueeze(s, d) {
  const squeezed = s.node('Squeeze', [s.input(d.pick(['batch', 1, 4], [1, 'batch', 4, 1]))]);
  return s.node('Add', [s.node('Sin', [squeezed]), s.input(['batch', 4])]);
}

/** By the id of the fix, or with that as `id`. */
export const OPERATOR_CASES = {
  'lower-pooling': { make: drawn(pool, 22) },
  'lower-resize-options': { make: drawn(resize, 19), blocker: { rule: 'resize-option' } },
  'dilate-weights': { make: drawn(deconvolution) },
  'compute-batch-statistics': { make: drawn(batchNormalisation) },
  'lower-bit-operators': {
    make: drawn((s, d) => bitOperator(s, d, ...d.pick(['int32', 30], ['int64', 62])), 28),
  },
  'widen-integers on bits': {
    id: 'widen-integers',
    make: drawn(
      (s, d) =>
        cast(
          s,
          bitOperator(s, d, ...d.pick(['uint8', 7], ['int8', 6], ['int16', 14], ['uint32', 31])),
          'int64',
        ),
      28,
    ),
  },
  'uint64-as-int64': {
    make: drawn((s, d) => cast(s, bitOperator(s, d, 'uint64', 62), d.pick('int64', 'float32', 'int32')), 28),
  },
  'scatter-in-rounds': { make: drawn(scatter, 29) },
  'lower-running-totals': { make: drawn(runningTotal, 29) },
  'lower-dft': { make: drawn(fourierTransform, 20) },
  'axes-as-shapes': { make: drawn(runTimeAxes), stays: true },
  'lower-linear-attention': { make: drawn(linearAttention, 29) },
  'write-out-formulas': { make: drawn(formula, 29) },
  'name-squeeze-axes': { make: drawn(bareSqueeze), blocker: { rule: 'squeeze-without-axes' }, stays: true },
  'give-loop-condition': {
    make: drawn(countedLoop),
    blocker: { rule: 'loop-without-condition' },
    stays: true,
  },
};
