/** Seeded graphs behind NonZero, Compress and NonMaxSuppression, and around the plugins of detectors. */
import { dataTypeCode } from '../../app/model/onnx/data-type.ts';
import { float, makeGraph, makeNode, makeTensor, tensorInfo } from '../../app/model/onnx/make.ts';
import { indicesOf } from './fix-cases.ts';
import { sketch } from './sketch.ts';

const END = 2 ** 63;
const cast = (s, x, dtype) => s.node('Cast', [x], { to: dataTypeCode(dtype) });
const index = (s, value) => s.constant(value, 'int64');
const column = (s, x, at) => s.node('Gather', [x, index(s, at)], { axis: 1 });
const countOf = (s, x) => s.node('Gather', [s.node('Shape', [x]), s.ints(0)]);
const scalarCount = (s, x) => s.node('Gather', [s.node('Shape', [x]), index(s, 0)]);
const rowsOf = (s, x, from, to, step = 1) =>
  s.node('Slice', [x, s.ints(from), s.ints(to), s.ints(0), s.ints(step)]);
const positive = (s, x) => s.node('Greater', [x, s.constant(0)]);
const placesOf = (s, mask) => s.node('Squeeze', [s.node('NonZero', [mask]), s.ints(0)]);
const joinRows = (s, ...parts) => s.node('Concat', parts, { axis: 0 });
const numbered = (s, x) => s.node('Range', [index(s, 0), scalarCount(s, x), index(s, 1)]);
const asColumn = (s, x) => s.node('Unsqueeze', [cast(s, x, 'float32'), s.ints(1)]);

/** The ways in which exporters write `x[mask]`. */
const SELECTIONS = [
  (s, x, mask) => s.node('GatherND', [x, indicesOf(s, mask)]),
  (s, x, mask) => s.node('Gather', [x, placesOf(s, mask)]),
  (s, x, mask) => s.node('Compress', [x, mask], { axis: 0 }),
  (s, x, mask) => {
    const wide = s.node('Expand', [s.node('Unsqueeze', [mask, s.ints(1)]), s.node('Shape', [x])]);
    return s.node('Reshape', [s.node('GatherND', [x, indicesOf(s, wide)]), s.ints(-1, 4)]);
  },
];

function suppressed(s, x, most) {
  const scores = s.node('Reshape', [column(s, x, 0), s.ints(1, 1, -1)]);
  const inputs = [s.node('Unsqueeze', [x, s.ints(0)]), scores, s.ints(most), s.constant([0.2])];
  return column(s, s.node('NonMaxSuppression', inputs), 2);
}

/** torchvision's guard: `if x.numel() == 0: return nothing`. */
function unlessEmpty(s, x) {
  const nothing = makeNode('Constant', [], [`${x}/nothing`], { value: makeTensor('', 'float32', [0, 4]) });
  const nodes = [
    makeNode('ReduceMax', [x], [`${x}/most`], { keepdims: 0 }),
    makeNode('Sub', [x, `${x}/most`], [`${x}/shifted`]),
  ];
  return s.node('If', [s.node('Equal', [s.node('Size', [x]), index(s, 0)])], {
    then_branch: makeGraph({ nodes: [nothing], outputs: [tensorInfo(`${x}/nothing`, 'float32')] }),
    else_branch: makeGraph({ nodes, outputs: [tensorInfo(`${x}/shifted`, 'float32')] }),
  });
}

function eitherWay(s, x) {
  const branch = (name, op, ...inputs) =>
    makeGraph({
      nodes: [makeNode(op, inputs, [`${x}/${name}`], op === 'Concat' ? { axis: 0 } : {})],
      outputs: [tensorInfo(`${x}/${name}`, 'float32')],
    });
  const isMany = s.node('Greater', [scalarCount(s, x), index(s, 1)]);
  return s.node('If', [isMany], {
    then_branch: branch('many', 'Neg', x),
    else_branch: branch('few', 'Concat', x, x),
  });
}

/** A turn for each row, which appends to one state and adds to another. */
function rowByRow(s, x) {
  const name = (stem) => `${x}/${stem}`;
  const body = makeGraph({
    inputs: [
      tensorInfo(name('turn'), 'int64', []),
      tensorInfo(name('go'), 'bool', []),
      ...['rows', 'sum'].map((stem) => tensorInfo(name(stem), 'float32')),
    ],
    nodes: [
      makeNode('Gather', [x, name('turn')], [name('row')]),
      makeNode('Add', [name('sum'), name('row')], [name('total')]),
      makeNode('Concat', [name('rows'), name('total')], [name('more')], { axis: 0 }),
      makeNode('Identity', [name('go')], [name('again')]),
    ],
    outputs: [
      tensorInfo(name('again'), 'bool', []),
      ...['more', 'total'].map((stem) => tensorInfo(name(stem), 'float32')),
    ],
  });
  const inputs = [scalarCount(s, x), '', s.stored('float32', [0, 4], []), s.weights([1, 4])];
  return joinRows(s, ...s.multiple(2, 'Loop', inputs, { body }));
}

/** Each takes rows of 4 and gives rows of 4, and runs on any number of rows. */
export const STEPS = {
  gemm: (s, x) => s.node('Gemm', [x, s.weights([4, 4]), s.weights([4])]),
  selectAgain: (s, x, d) => d.pick(...SELECTIONS)(s, x, positive(s, column(s, x, 1))),
  concat: (s, x) => joinRows(s, x, s.weights([2, 4]), s.node('Neg', [x])),
  sort(s, x, d) {
    const k = s.node('Min', [countOf(s, x), s.ints(d.pick(3, 99))]);
    return s.node('Gather', [
      x,
      s.multiple(2, 'TopK', [column(s, x, 2), k], { largest: d.between(0, 1) })[1],
    ]);
  },
  suppress: (s, x, d) =>
    s.node('Gather', [x, rowsOf(s, suppressed(s, x, d.pick(3, END)), 0, d.pick(2, END))]),
  slice: (s, x, d) => rowsOf(s, x, ...d.pick([1, 4], [-2, END], [0, -1], [-1, -END, -1], [0, END, 2])),
  reduce(s, x, d) {
    const op = d.pick(
      'ReduceMax',
      'ReduceMin',
      'ReduceMean',
      'ReduceSum',
      'ReduceProd',
      'ReduceL2',
      'ReduceLogSumExp',
    );
    return s.node('Sub', [x, s.node(op, [x, s.ints(0)])]);
  },
  argMax(s, x, d) {
    const some = joinRows(s, s.weights([1, 4]), x);
    const best = s.node(d.pick('ArgMax', 'ArgMin'), [some], { select_last_index: d.between(0, 1) });
    return s.node('GatherElements', [some, best]);
  },
  last: (s, x) => s.node('Gather', [joinRows(s, s.weights([2, 4]), x), s.ints(-1, -2, 0)]),
  softmax: (s, x) => s.node('Softmax', [x], { axis: 0 }),
  cumSum: (s, x, d) => s.node('CumSum', [x, index(s, 0)], { reverse: d.between(0, 1) }),
  pairs: (s, x) => s.node('MatMul', [s.node('Trilu', [s.node('MatMul', [x, s.node('Transpose', [x])])]), x]),
  einsum: (s, x) => s.node('Einsum', [x, x, x], { equation: 'ia,ja,jb->ib' }),
  quantize(s, x) {
    const parameters = [s.constant(0.1), s.constant(0, 'int8')];
    return s.node('DequantizeLinear', [s.node('QuantizeLinear', [x, ...parameters]), ...parameters]);
  },
  mixedReshape: (s, x) => s.node('Reshape', [s.node('Transpose', [x]), s.ints(-1, 4)]),
  numbers: (s, x) =>
    s.node('Add', [s.node('Mul', [x, cast(s, countOf(s, x), 'float32')]), asColumn(s, numbered(s, x))]),
  pad: (s, x) => s.node('Pad', [x, s.ints(1, 0, 2, 0), s.constant(0.5)]),
  tile: (s, x) => s.node('Tile', [x, s.ints(2, 1)]),
  split(s, x) {
    const sizes = joinRows(s, countOf(s, x), s.ints(2));
    return joinRows(s, ...s.multiple(2, 'Split', [joinRows(s, s.weights([2, 4]), x), sizes]).reverse());
  },
  scatterRows(s, x) {
    const places = indicesOf(s, positive(s, column(s, x, 3)));
    return s.node('ScatterND', [x, places, s.node('Sin', [s.node('GatherND', [x, places])])]);
  },
  scatterElements(s, x, d) {
    const places = placesOf(s, positive(s, column(s, x, 3)));
    const rows = s.node('Cos', [s.node('Gather', [x, places])]);
    const wide = s.node('Expand', [s.node('Unsqueeze', [places, s.ints(1)]), s.node('Shape', [rows])]);
    const indices = d.pick(wide, s.node('Abs', [wide]));
    return s.node('ScatterElements', [s.node('ConstantOfShape', [s.node('Shape', [x])]), indices, rows]);
  },
  unlessEmpty,
  eitherWay,
  rowByRow,
};

/** `steps` behind `x[mask]`. With `isFixed`, the result is cut and filled up to 5 rows, as YOLO's is. */
export function selectionCase(d, steps, isFixed) {
  return sketch((s) => {
    const rows = d.pick(12, 'rows');
    const selected = d.pick(...SELECTIONS)(s, s.input([rows, 4]), positive(s, s.input([rows])));
    const result = steps.reduce((x, step) => STEPS[step](s, x, d), selected);
    if (!isFixed) return result;
    const first = rowsOf(s, result, 0, 5);
    return s.node('Pad', [
      first,
      joinRows(s, s.ints(0, 0), s.node('Sub', [s.ints(5), countOf(s, first)]), s.ints(0)),
    ]);
  });
}

export function suppressionCase(d, boxes) {
  return sketch(
    (s) => {
      const images = d.pick(1, 2, 'batch');
      const inputs = [s.input([images, boxes, 4]), s.input([images, d.pick(1, 3), boxes])];
      const settings = [
        s.ints(d.pick(2, 40, END)),
        s.constant([d.pick(0.1, 0.5)]),
        d.pick('', s.constant([0])),
      ];
      return s.node('NonMaxSuppression', [...inputs, ...settings], { center_point_box: d.between(0, 1) });
    },
    d.pick(11, 18),
  );
}

/** As torchvision pastes masks into the image: a Resize to the size of each box, and then a crop of it. */
export function pasteCase() {
  return sketch((s) => {
    const mask = positive(s, s.input([1, 1]));
    const size = s.node('Add', [
      cast(s, s.node('Mul', [s.node('Abs', [s.input([2])]), s.constant(6)]), 'int64'),
      s.ints(1),
    ]);
    const wanted = s.node('Add', [size, countOf(s, indicesOf(s, mask))]);
    const large = s.node('Resize', [s.input([1, 1, 4, 4]), '', '', joinRows(s, s.ints(1, 1), wanted)], {
      mode: 'linear',
    });
    const plane = s.node('Squeeze', [s.node('Gather', [large, index(s, 0)]), s.ints(0)]);
    const below = joinRows(s, plane, s.node('ConstantOfShape', [wanted]));
    return s.node('Slice', [s.node('Neg', [below]), s.ints(1, 0), s.ints(7, 5)]);
  });
}

export function roiAlignCase(d, ratio) {
  const opset = d.pick(13, 16);
  return sketch((s) => {
    const features = s.input([2, 3, d.pick(7, 'height'), 9]);
    // From outside the map to beyond it, and some with their corners swapped.
    const regions = s.node('Add', [
      s.node('Mul', [s.input([5, 4]), s.constant(5)]),
      s.constant([2, 2, 9, 9]),
    ]);
    return s.node('RoiAlign', [features, regions, s.ints(0, 1, 1, 0, 1)], {
      mode: d.pick('avg', 'max'),
      output_height: d.between(1, 3),
      output_width: d.between(2, 3),
      sampling_ratio: ratio,
      spatial_scale: float(d.pick(1, 0.5)),
      coordinate_transformation_mode: opset < 16 ? undefined : d.pick(undefined, 'output_half_pixel'),
    });
  }, opset);
}

export function efficientNmsCase(d, anchors = 30) {
  const [images, most] = [d.pick(1, 2), d.pick(4, 100)];
  const model = sketch((s) => {
    const boxes = s.input([images, anchors, ...d.pick([], [], [1], [3]), 4]);
    const inputs = [
      boxes,
      s.input([images, anchors, 3]),
      ...d.pick([], [s.weights([1, anchors, 4], 'float32', 1, 2)]),
    ];
    return s.multiple(4, 'TRT.EfficientNMS_TRT', inputs, {
      plugin_version: '1',
      background_class: d.pick(-1, 1),
      box_coding: d.between(0, 1),
      class_agnostic: d.between(0, 1),
      iou_threshold: d.pick(0.1, 0.5),
      max_output_boxes: most,
      score_activation: d.between(0, 1),
      score_threshold: 0.3,
    });
  });
  const types = [
    ['int32', [images, 1]],
    ['float32', [images, most, 4]],
    ['float32', [images, most]],
    ['int32', [images, most]],
  ];
  const outputs = model.graph.outputs.map(({ name }, at) => tensorInfo(name, ...types[at]));
  return { ...model, graph: { ...model.graph, outputs } };
}
