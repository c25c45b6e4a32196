/** Seeded graphs around each fix, with the sizes, options and neighbours drawn at random. */
import { dataTypeCode } from '../../app/model/onnx/data-type.ts';
import { float, makeGraph, makeNode, makeTensor, tensorInfo } from '../../app/model/onnx/make.ts';
import { seededRandom } from '../../app/runtime/data/seeded-inputs.ts';
import { makeFunction } from './make-function.ts';
import { sketch } from './sketch.ts';

export function dice(seed, name) {
  const random = seededRandom(seed, name);
  // The first numbers of neighbouring seeds are alike.
  random();
  const between = (low, high) => low + Math.floor(random() * (high - low + 1));
  return { between, pick: (...choices) => choices[between(0, choices.length - 1)] };
}

const ms = (op) => `com.microsoft.${op}`;
const cast = (s, x, dtype) => s.node('Cast', [x], { to: dataTypeCode(dtype) });
export const indicesOf = (s, mask) => s.node('Transpose', [s.node('NonZero', [mask])], { perm: [1, 0] });

/** An input behind a node or two, so that the rewritten region is not the whole model. */
function fed(s, d, shape) {
  const x = s.input(shape);
  return d.pick(
    () => x,
    () => s.node('Neg', [x]),
    () => s.node('Mul', [s.node('Sin', [x]), s.constant(2)]),
  )();
}
const tokens = (s, d, width) => fed(s, d, [d.pick('batch', 1, 2), d.pick('length', 5), width]);

/** Each takes rows of 4 and gives rows of 4. Those of the second half mix the rows, or count them. */
const ROW_STEPS = [
  (s, x) => s.node('Softmax', [x], { axis: -1 }),
  (s, x) => s.node('MatMul', [x, s.weights([4, 4])]),
  (s, x) => s.node('Gemm', [s.node('Transpose', [x]), s.weights([4, 4])], { transA: 1 }),
  (s, x) => s.node('Sub', [x, s.node('ReduceMean', [x, s.ints(1)])]),
  (s, x) => s.node('Transpose', [s.node('CumSum', [s.node('Transpose', [x]), s.constant(0, 'int64')])]),
  (s, x) => s.node('Reshape', [s.node('Tanh', [s.node('Reshape', [x, s.ints(-1)])]), s.ints(-1, 4)]),
  (s, x) => s.node('Pad', [s.node('Slice', [x, s.ints(1), s.ints(4), s.ints(1)]), s.ints(0, 0, 0, 1)]),
  (s, x) => s.node('LayerNormalization', [x, s.weights([4])]),
  (s, x) => s.node('Gather', [x, s.ints(3, 0, 0, 1)], { axis: 1 }),
];
const MIXING_STEPS = [
  (s, x) => s.node('Softmax', [x], { axis: 0 }),
  (s, x) => s.node('Transpose', [s.node('Softmax', [s.node('Transpose', [x])], { axis: 1 })]),
  (s, x) => s.node('Transpose', [s.node('Reshape', [x, s.ints(4, -1)])]),
  (s, x) => s.node('CumSum', [x, s.constant(-2, 'int64')]),
  (s, x) => s.node('Trilu', [x]),
  (s, x) => s.node('Slice', [x, s.ints(-1), s.ints(-(2 ** 31)), s.ints(0), s.ints(-1)]),
  (s, x) => s.node('Slice', [s.node('Pad', [x, s.ints(1, 0, 0, 0)]), s.ints(0), s.ints(-1), s.ints(0)]),
  (s, x) => s.node('LayerNormalization', [x, s.weights([1])], { axis: 0 }),
  (s, x) => s.node('Mul', [x, cast(s, s.node('Shape', [x], { end: 1 }), 'float32')]),
  (s, x) => {
    const count = s.node('Gather', [s.node('Shape', [x]), s.constant(0, 'int64')]);
    const places = s.node('Range', [s.constant(0, 'int64'), count, s.constant(1, 'int64')]);
    return s.node('Add', [x, s.node('Unsqueeze', [cast(s, places, 'float32'), s.ints(1)])]);
  },
];

function maskedRows(s, d, steps) {
  const sizes = [d.pick('batch', 1), d.pick('length', 6)];
  const x = fed(s, d, [...sizes, 4]);
  const mask = d.pick(
    () => s.input(sizes, 'bool'),
    () => cast(s, s.input(sizes, 'int64', 'attention_mask'), 'bool'),
    () => s.node('Greater', [s.input(sizes), s.constant(d.pick(0, -1))]),
  )();
  const rows = steps.reduce((value, step) => step(s, value), s.node('GatherND', [x, indicesOf(s, mask)]));
  return s.node('ScatterND', [x, indicesOf(s, mask), rows]);
}

/** Models on which `mask-to-where` would be wrong, one for each way of mixing rows. */
export function mixingCases() {
  return MIXING_STEPS.map((step, seed) => {
    const d = dice(seed, 'mixing');
    return sketch((s) => maskedRows(s, d, [d.pick(...ROW_STEPS), step, d.pick(...ROW_STEPS)]));
  });
}

function microsoftAttention(s, d) {
  const batch = d.pick('batch', 2);
  const attributes = { num_heads: 2, unidirectional: d.between(0, 1), scale: d.pick(undefined, 0.3) };
  if (d.pick(true, false)) {
    const inputs = [
      fed(s, d, [batch, 'length', 8]),
      s.input([batch, 'keys', 8]),
      s.input([batch, 'keys', 4]),
    ];
    return s.node(ms('MultiHeadAttention'), [...inputs, d.pick('', s.weights([20]))], attributes);
  }
  const mask = d.pick(
    () => '',
    () => s.input([2, 5], 'int32', 'mask'),
    () => s.constant([5, 3], 'int32'),
    () => s.constant([5, 3, 0, 1], 'int32'),
  )();
  const inputs = [
    fed(s, d, [batch === 2 || !mask ? batch : 2, 5, 8]),
    s.weights([8, 24]),
    s.weights([24]),
    mask,
  ];
  return s.node(ms('Attention'), inputs, mask ? { ...attributes, unidirectional: 0 } : attributes);
}

function quantisedProduct(s, d) {
  const [levels, scale, zeroPoint] = s.multiple(3, 'DynamicQuantizeLinear', [tokens(s, d, 16)]);
  const weights = [s.weights([16, 8], 'int8', -128, 128), s.weights(d.pick([], [8]), 'int8', -9, 9)];
  const sums = s.node('MatMulInteger', [levels, weights[0], zeroPoint, weights[1]]);
  return s.node('Mul', [cast(s, sums, 'float32'), scale]);
}

function quantisedPair(s, d, zeroPoint) {
  const parameters = [s.constant(d.pick(0.0123, 0.0371)), s.constant(zeroPoint, 'uint8')];
  return s.node('DequantizeLinear', [
    s.node('QuantizeLinear', [tokens(s, d, 6), ...parameters]),
    ...parameters,
  ]);
}

function calledTwice(d) {
  const [nodes, inputs] = [
    [makeNode(d.pick('Sub', 'Div'), ['a', 'b'], ['c'], {}, { name: 'inner' })],
    ['a', 'b'],
  ];
  const model = sketch((s) => {
    const [x, y] = [tokens(s, d, 3), s.weights([3], 'float32', 1, 2)];
    return s.node('local.Add', [s.node('Add', [s.node('local.Add', [x, y]), y]), y]);
  });
  const gelu = makeNode('QuickGelu', ['c'], ['d'], {}, { name: 'gelu', domain: 'com.microsoft' });
  const block = makeFunction({
    name: 'Add',
    domain: 'local',
    inputs,
    outputs: ['d'],
    nodes: [...nodes, gelu],
  });
  return { ...model, functions: [block], opsets: [...model.opsets, { domain: 'com.microsoft', version: 1 }] };
}

const drawn = (draw, opset?) => (d) => sketch((s) => draw(s, d), opset);

/** By the id of the fix. `blocker` is what TensorRT would say, for a fix that goes by its words. */
export const FIX_CASES = {
  'inline-functions': { make: calledTwice, stays: true },
  'drop-unused-outputs': {
    make: drawn((s, d) =>
      d
        .pick(
          () => s.multiple(3, 'LayerNormalization', [tokens(s, d, 4), s.weights([4])]),
          () => s.multiple(2, 'MaxPool', [fed(s, d, [1, 2, 'length'])], { kernel_shape: [d.between(2, 3)] }),
        )()
        .slice(0, 1),
    ),
  },
  'fold-constants': {
    make: drawn((s, d) => {
      const x = tokens(s, d, 4);
      const axis = s.node('Sub', [s.node('Shape', [s.node('Shape', [x])]), s.ints(d.between(1, 2))]);
      return s.node(d.pick('ReduceMean', 'ReduceMax', 'Unsqueeze'), [x, axis]);
    }),
  },
  'fold-nonzero': {
    make: drawn((s, d) => {
      const dims = [d.between(3, 6), d.between(4, 9)];
      return s.node('GatherND', [
        fed(s, d, dims),
        indicesOf(s, s.node('Greater', [s.weights(dims), s.constant(0)])),
      ]);
    }),
  },
  'symmetric-qdq': { make: drawn((s, d) => quantisedPair(s, d, 128), 13) },
  'quantised-to-float': {
    make: drawn((s, d) => d.pick(quantisedProduct, () => quantisedPair(s, d, d.between(0, 255)))(s, d), 13),
  },
  'widen-integers': {
    make: drawn((s, d) => {
      const dtype = d.pick('uint8', 'int8');
      const operand = () => s.input([d.pick('length', 1), 16], dtype);
      const mixed = s.node(d.pick('Add', 'Sub', 'Mul'), [operand(), operand()]);
      return cast(
        s,
        s.node(d.pick('Div', 'Mod', 'Max'), [mixed, s.constant(d.pick(3, 7), dtype)]),
        'float32',
      );
    }),
  },
  'mask-to-where': {
    make: drawn((s, d) =>
      maskedRows(
        s,
        d,
        [0, 1, 2].map(() => d.pick(...ROW_STEPS)),
      ),
    ),
  },
  'sequences-to-tensors': {
    make: drawn((s, d) => {
      const pieces = s.node('SplitToSequence', [fed(s, d, ['batch', 4, 3])], {
        axis: 1,
        keepdims: d.between(0, 1),
      });
      const rest = s.node('SequenceErase', [pieces, s.constant(d.between(-4, 3), 'int64')]);
      return s.node('ConcatFromSequence', [rest], { axis: d.pick(0, 1, -1), new_axis: d.between(0, 1) });
    }),
  },
  'expand-fused-operators': {
    make: (d) =>
      sketch(
        (s) => {
          const [x, row] = [tokens(s, d, 8), () => s.weights([8])];
          return d.pick(
            () => s.node(ms(d.pick('BiasGelu', 'FastGelu')), [x, row()]),
            () => s.node(ms('QuickGelu'), [x], { alpha: float(d.pick(1, 2.5)) }),
            () => s.node(ms('SkipLayerNormalization'), [x, s.node('Cos', [x]), row(), row(), row()]),
            () =>
              s.node(ms('FusedMatMul'), [x, s.weights([3, 8])], { transB: 1, alpha: float(d.pick(1, 0.5)) }),
          )();
        },
        d.pick(11, 13, 18),
      ),
  },
  'expand-functions': {
    make: drawn(
      (s, d) =>
        d.pick(
          () =>
            s.node('CenterCropPad', [fed(s, d, ['length', 7]), s.ints(d.between(9, 25), d.between(2, 9))]),
          () =>
            s.node('AffineGrid', [fed(s, d, [2, 2, 3]), s.ints(2, 1, d.between(2, 4), d.between(2, 4))], {
              align_corners: d.between(0, 1),
            }),
          () =>
            s.node('SoftmaxCrossEntropyLoss', [fed(s, d, ['batch', 5, 6]), s.input(['batch', 6], 'int64')], {
              reduction: d.pick('mean', 'sum', 'none'),
              ignore_index: d.pick(undefined, 2),
            }),
          () => s.node('RMSNormalization', [tokens(s, d, 4), s.weights([4])]),
        )(),
      23,
    ),
  },
  'decompose-attention': {
    make: drawn((s, d) => {
      if (d.between(0, 2)) return microsoftAttention(s, d);
      const groups = d.pick(1, 2, 4);
      const [query, key, value] = [
        [4, 'length'],
        [groups, 'keys'],
        [groups, 'keys'],
      ].map((sizes) => fed(s, d, ['batch', ...sizes, 4]));
      const mask = d.pick(
        () => [],
        () => [s.input(['length', 'keys'], d.pick('bool', 'float32'))],
      )();
      return s.node('Attention', [query, key, value, ...mask], { is_causal: d.between(0, 1) });
    }, 23),
  },
  'lower-deform-conv': {
    make: drawn((s, d) => {
      const [rows, columns, groups] = [d.between(1, 3), d.between(1, 3), d.between(1, 2)];
      const perTap = (count) => s.input(['batch', count * groups * rows * columns, 7 - rows, 8 - columns]);
      const inputs = [fed(s, d, ['batch', 2, 6, 7]), s.weights([2, 2, rows, columns]), perTap(2)];
      return s.node(
        'DeformConv',
        [
          ...inputs,
          ...d.pick(
            () => [],
            () => ['', perTap(1)],
          )(),
        ],
        { offset_group: groups },
      );
    }, 19),
  },
  'lower-max-roi-pool': {
    make: drawn((s, d) =>
      s.node('MaxRoiPool', [fed(s, d, [1, 2, 9, 11]), s.input([6, 5])], {
        pooled_shape: [d.between(1, 3), d.between(2, 4)],
        spatial_scale: float(d.pick(0.25, 0.5, 1)),
      }),
    ),
  },
  'lower-col2im': {
    make: drawn((s, d) => {
      const [size, block, stride, dilation, pad] = [
        [7, 9],
        [2, 3],
        [1, 3],
        [1, 2],
        [0, 2],
      ].map(([low, high]) => d.between(low, high));
      const count = Math.floor((size + pad - dilation * (block - 1) - 1) / stride) + 1;
      // In one dimension ONNX Runtime gets dilations wrong.
      return s.node(
        'Col2Im',
        [fed(s, d, ['batch', 4 * block, 2 * count]), s.ints(size, 3), s.ints(block, 2)],
        {
          strides: [stride, 1],
          dilations: [dilation, 1],
          pads: [pad, 0, 0, 0],
        },
      );
    }),
  },
  'open-batch': {
    make: drawn((s, d) =>
      s.node('Softmax', [s.node('Reshape', [fed(s, d, ['batch', 2, 3]), s.ints(d.between(1, 3), 6)])]),
    ),
    stays: true,
  },
  'drop-added-zeros': {
    make: drawn((s, d) => {
      const x = tokens(s, d, 3);
      const zeros = s.node('ConstantOfShape', [s.node('Shape', [x])]);
      return s.node('Concat', [s.node('Add', d.pick([x, zeros], [zeros, x])), d.pick(x, zeros)], { axis: 0 });
    }),
    blocker: { message: 'nbdims_bias' },
  },
  'remove-quantisation': { make: drawn(quantisedProduct, 13) },
  'length-to-input': {
    make: drawn((s, d) => {
      const durations = s.node('Ceil', [s.node('Abs', [fed(s, d, [d.between(5, 9)])])]);
      const total = cast(s, s.node('ReduceSum', [durations], { keepdims: 0 }), 'int64');
      return cast(s, s.node('Range', [s.constant(0, 'int64'), total, s.constant(1, 'int64')]), 'float32');
    }),
    blocker: { rule: 'computed-shape' },
    stays: true,
  },
  'widen-interface': {
    make: drawn((s, d) => {
      const dtype = d.pick('int16', 'uint16', 'uint32');
      return s.node(d.pick('Add', 'Sub'), [s.input(['length'], dtype), s.input(['length'], dtype)]);
    }),
    blocker: { rule: 'input-type' },
    stays: true,
  },
};

/** The value of the input `level` that opens a hidden model. Seeded inputs never come near it. */
export const OPENING_LEVEL = makeTensor('level', 'float32', [], 100);

function hidden(model, around) {
  const { inputs, initializers, nodes, outputs } = model.graph;
  const [{ type }] = outputs;
  const graph = makeGraph({
    inputs: [...inputs, tensorInfo('level', 'float32', [])],
    initializers: [...initializers, makeTensor('limit', 'float32', [], 50)],
    nodes: [makeNode('Greater', ['level', 'limit'], ['open']), ...around(nodes, outputs[0])],
    outputs: [tensorInfo('result', type.dtype)],
  });
  return { ...model, graph };
}

/** The model's nodes in a branch that seeded inputs do not take. */
export function inBranch(model) {
  return hidden(model, (nodes, output) => {
    const { dtype } = output.type;
    const other = makeNode('Constant', [], ['nothing'], { value: makeTensor('', dtype, [1], 1) });
    const branches = {
      then_branch: makeGraph({ nodes, outputs: [tensorInfo(output.name, dtype)] }),
      else_branch: makeGraph({ nodes: [other], outputs: [tensorInfo('nothing', dtype)] }),
    };
    return [makeNode('If', ['open'], ['result'], branches, { name: 'gate' })];
  });
}

/** The model's nodes in a loop that makes no turn on seeded inputs. */
export function inLoop(model) {
  return hidden(model, (nodes, output) => {
    const body = makeGraph({
      inputs: [tensorInfo('turn', 'int64', []), tensorInfo('go', 'bool', [])],
      nodes: [...nodes, makeNode('Identity', ['go'], ['again'])],
      outputs: [tensorInfo('again', 'bool', []), tensorInfo(output.name, output.type.dtype)],
    });
    const turns = makeNode('Cast', ['open'], ['turns'], { to: dataTypeCode('int64') });
    return [turns, makeNode('Loop', ['turns', ''], ['result'], { body }, { name: 'gate' })];
  });
}
