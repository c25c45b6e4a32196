/** One small model for each thing that a caller must handle, with the inputs to run in turn. */
import { elementCount } from '../../../app/model/onnx/data-type.ts';
import { withLengthNotes } from '../../../app/model/onnx/length-notes.ts';
import { makeTensor } from '../../../app/model/onnx/make.ts';
import { Sketch, sketch } from '../../testing/sketch.ts';

const HOSTILE = 'x"\\ */ ${y} 模';

function waves(name, dims, phase = 0) {
  const values = Array.from({ length: elementCount(dims) }, (_, at) => Math.sin(1.7 * at + phase));
  return makeTensor(name, 'float32', dims, values);
}

const decoder = {
  name: 'dynamic shapes, two profiles, an empty cache and a hostile name',
  model: sketch((s) => {
    const added = s.input(['batch', 'seq', 4], 'float32', HOSTILE);
    const all = s.node('Concat', [s.input(['batch', 'past', 4], 'float32', 'cache'), added], { axis: 1 });
    const mask = s.node('Unsqueeze', [s.input(['batch', 'past + seq'], 'float32', 'mask'), s.ints(2)]);
    return [s.node('Mul', [all, mask]), s.node('Greater', [added, s.constant(0)])];
  }),
  flags: ['--dim=batch=1:2:4', '--dim=seq=1:8:16,1', '--dim=past=0,1:8:32'],
  feeds: [
    [2, 5, 0],
    [3, 1, 20],
    [4, 16, 0],
    [1, 1, 1],
  ].map(([batch, seq, past]) => [
    waves(HOSTILE, [batch, seq, 4]),
    waves('cache', [batch, past, 4], 1),
    waves('mask', [batch, past + seq], 2),
  ]),
  /** Fits neither profile. */
  misfit: [waves(HOSTILE, [1, 2, 4]), waves('cache', [1, 2, 4]), waves('mask', [1, 4])],
};

const shapeTensor = {
  name: 'a shape tensor, whose values choose the profile',
  model: sketch((s) =>
    s.node('Neg', [s.node('Expand', [s.input([1, 3], 'float32', 'x'), s.input([2], 'int64', 'size')])]),
  ),
  flags: ['--dim=size=1x3:2x3:4x3,5x3:5x3:9x3'],
  feeds: [2, 9, 1].map((rows) => [waves('x', [1, 3]), makeTensor('size', 'int64', [2], [rows, 3])]),
};

const dataDependent = {
  name: 'an output whose size depends on the data',
  model: sketch((s) => s.node('NonZero', [s.node('Greater', [s.input([3], 'float32', 'x'), s.constant(0)])])),
  feeds: [
    [1, -1, 1],
    [1, 1, 1],
    [-1, -1, -1],
    [-1, 1, -1],
  ].map((x) => [makeTensor('x', 'float32', [3], x)]),
};

/** Each row's values above 0.5 come first. The reference cuts the rows to the largest count. */
function ranked(isReference) {
  const s = new Sketch();
  const [sorted] = s.multiple(2, 'TopK', [s.input([2, 12], 'float32', 'scores'), s.ints(12)]);
  const kept = s.node('Cast', [s.node('Greater', [sorted, s.constant(0.5)])], { to: 7 });
  const count = s.node('ReduceSum', [kept, s.ints(1)]);
  const most = s.node('Reshape', [s.node('ReduceMax', [count]), s.ints(1)]);
  const output = isReference ? s.node('Slice', [sorted, s.ints(0), most, s.ints(1)]) : sorted;
  return withLengthNotes(s.model([output, count], 18), { paddedOutputs: [{ output, axis: 1, count }] });
}

const padded = {
  name: 'a padded output with a count for each row',
  model: ranked(false),
  reference: ranked(true),
  feeds: [[waves('scores', [2, 12])], [makeTensor('scores', 'float32', [2, 12], Array(24).fill(0))]],
};

/** As many frames as the durations add up to. */
function frames(isReference) {
  const s = new Sketch();
  const total = s.node('Cast', [s.node('ReduceSum', [s.input([3], 'float32', 'durations')])], { to: 7 });
  const length = isReference ? total : s.node('Shape', [s.input(['length'], 'int64', 'length_slots')]);
  const steps = s.node('Range', [
    s.constant(0, 'int64'),
    s.node('Squeeze', [length]),
    s.constant(1, 'int64'),
  ]);
  const model = s.model([s.node('Sqrt', [s.node('Cast', [steps], { to: 1 })]), total], 18);
  return withLengthNotes(model, { lengthInputs: [{ input: 'length_slots', output: total }] });
}

const twoRuns = {
  name: 'a length that takes a second run',
  model: frames(false),
  reference: frames(true),
  flags: ['--dim=length=1:10:100'],
  feeds: [
    [20, 3, 4],
    [5, 4, 1],
    [1, 1, 0],
  ].map((durations) => [makeTensor('durations', 'float32', [3], durations)]),
};

const regions = {
  model: sketch((s) => {
    const inputs = [s.input([1, 2, 16, 16], 'float32', 'map'), s.input([2, 4], 'float32', 'boxes')];
    const attributes = { output_height: 2, output_width: 2, sampling_ratio: 2 };
    return s.node('RoiAlign', [...inputs, s.constant([0, 0], 'int64')], attributes);
  }),
  feeds: [[waves('map', [1, 2, 16, 16]), makeTensor('boxes', 'float32', [2, 4], [1, 1, 9, 8, 4, 2, 14, 13])]],
};

export const CASES = [decoder, shapeTensor, padded, twoRuns];

/** TensorRT-RTX takes neither plugins nor sizes that depend on the data. */
export const CASES_BEYOND_RTX = [
  dataDependent,
  { ...regions, name: "one of TensorRT's own plugins" },
  { ...regions, name: 'a plugin library', needsLibrary: true },
];
