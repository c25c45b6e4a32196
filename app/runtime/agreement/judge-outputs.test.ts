/** The part of the engine is played by ONNX Runtime: on a model in FP16, on nudged inputs, or on a broken model. */
import { afterAll, describe, expect, test } from 'vitest';
import { sketch } from '../../../e2e/testing/sketch.ts';
import { float, makeTensor } from '../../model/onnx/make.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { seededInputs, seededRandom } from '../data/seeded-inputs.ts';
import { OnnxRuntime } from '../onnx-runtime/onnx-runtime.ts';
import { withHalfRounding } from '../onnx-runtime/repeatable-model.ts';
import { DEFAULT_SETTINGS } from '../tensorrt/engine/settings.ts';
import { budgetFor } from './budget.ts';
import { judgeOutputs } from './judge-outputs.ts';

const runtime = new OnnxRuntime();
afterAll(() => runtime[Symbol.dispose]());

const outputsOf = async (model, inputs) => (await runtime.run(model, [inputs]))[0].outputs;
const changed = (tensor, change) =>
  makeTensor(tensor.name, tensor.dtype, tensor.dims, readNumbers(tensor).map(change));
const stateOf = ({ comparison }) =>
  comparison ? (comparison.matches ? 'matches' : 'wrong') : 'not compared';
const judged = async (model, inputs, outputs) =>
  (await judgeOutputs(runtime, { model, inputs, outputs, budget: 0.01 })).outputs;
const states = async (...given) => (await judged(...given)).map(stateOf);

/** Off by up to 0.5%, as an engine in FP16 is. */
function nudged(inputs, seed = 1) {
  const random = seededRandom(seed, 'nudge');
  return inputs.map((input) => changed(input, (value) => value * (1 + 0.01 * (random() - 0.5))));
}

describe('a quantized model that magnifies its rounding', () => {
  const model = sketch((s) => {
    let x = s.input([64, 64]);
    for (let layer = 0; layer < 8; layer++) {
      const levels = [s.constant(0.1), s.constant(0, 'int8')];
      const rounded = s.node('DequantizeLinear', [s.node('QuantizeLinear', [x, ...levels]), ...levels]);
      x = s.node('MatMul', [rounded, s.weights([64, 64], 'float32', -0.22, 0.22)]);
    }
    return x;
  });
  const inputs = seededInputs(model);
  const judgedAt = async (budget, outputs) =>
    (await judgeOutputs(runtime, { model, inputs, outputs, budget })).outputs[0];

  test('is neither right nor wrong where the last digits of its input move it as far', async () => {
    const outputs = await outputsOf(model, [changed(inputs[0], (value) => value * 1.0004)]);
    expect(await judgedAt(0.05, outputs)).toMatchObject({
      comparison: null,
      note: expect.stringMatching(/^its error is [\d.]+%, but this quantized model moves by/),
    });
    expect(stateOf(await judgedAt(0.04, outputs))).toBe('wrong');
  });

  test.each([
    ['a third too large', (value) => value * 1.33],
    ['with one NaN', (value, at) => (at === 7 ? NaN : value)],
  ])('is still wrong when it is %s', async (_, change) => {
    const [output] = await outputsOf(model, inputs);
    expect(stateOf(await judgedAt(0.05, [changed(output, change)]))).toBe('wrong');
  });
});

describe('floats', () => {
  const squares = (dtype, scale) =>
    sketch((s) => {
      const x = s.node('Cast', [s.node('Mul', [s.input([4, 64]), s.constant(scale)])], { to: dtype });
      const mean = s.node('ReduceMean', [s.node('Mul', [x, x]), s.ints(1)]);
      return s.node('Cast', [s.node('Div', [x, s.node('Sqrt', [mean])])], { to: 1 });
    });

  test.each([
    [1, 'matches'],
    [400, 'wrong'],
  ])('a norm in FP16, of values around %d: %s', async (scale, state) => {
    const inputs = seededInputs(squares(1, scale));
    const half = await outputsOf(withHalfRounding(squares(10, scale)), inputs);
    const [output] = await judged(squares(1, scale), inputs, half);
    expect(stateOf(output)).toBe(state);
    expect(output.comparison.error).toBeGreaterThan(0);
    expect(output.worst.error).toBeGreaterThanOrEqual(output.comparison.error);
  });

  test.each([
    ['0.9% too large', (value) => value * 1.009, 'matches'],
    ['1.1% too large', (value) => value * 1.011, 'wrong'],
    ['with one NaN', (value, at) => (at === 7 ? NaN : value), 'wrong'],
    ['with one infinity', (value, at) => (at === 7 ? Infinity : value), 'wrong'],
  ])('%s', async (_, change, state) => {
    const model = squares(1, 1);
    const inputs = seededInputs(model);
    expect(await states(model, inputs, [changed((await outputsOf(model, inputs))[0], change)])).toEqual([
      state,
    ]);
  });

  test('count only where the attention mask does not pad', async () => {
    const model = sketch((s) => {
      s.input([1, 'tokens'], 'int64', 'attention_mask');
      return s.node('Tanh', [s.input([1, 'tokens', 2])]);
    });
    const inputs = seededInputs(model);
    const [output] = await outputsOf(model, inputs);
    const spoiled = (where) =>
      states(model, inputs, [changed(output, (value, at) => (at === where ? NaN : value))]);
    expect([await spoiled(23), await spoiled(0)]).toEqual([['matches'], ['wrong']]);
  });

  test('say nothing where the reference has no number', async () => {
    const model = sketch((s) => s.node('Log', [s.node('Neg', [s.node('Exp', [s.input([8])])])]));
    const inputs = seededInputs(model);
    expect(await states(model, inputs, await outputsOf(model, inputs))).toEqual(['not compared']);
  });
});

test('integers that no rounding touches must be equal', async () => {
  const model = sketch((s) => s.node('Add', [s.input([500], 'int64'), s.constant(1000, 'int64')]));
  const inputs = seededInputs(model);
  const [output] = await outputsOf(model, inputs);
  expect(await states(model, inputs, [changed(output, (value, at) => value + Number(at === 3))])).toEqual([
    'wrong',
  ]);
});

describe('close choices', () => {
  const scores = (s, dims = [2000, 20]) => s.node('Tanh', [s.input(dims)]);
  const best = (s) => s.node('ArgMax', [scores(s)], { axis: 1, keepdims: 0 });
  const top = (s, attributes = {}) => s.multiple(2, 'TopK', [scores(s), s.ints(5)], attributes);
  const models = {
    ArgMax: (s) => s.node('Cast', [best(s)], { to: 6 }),
    ArgMin: (s) => s.node('ArgMin', [scores(s, [50, 20, 40])], { axis: 1 }),
    TopK: (s) => top(s)[1],
    'TopK along the first axis': (s) => top(s, { axis: 0, largest: 0 })[1],
    'a transposed ArgMax': (s) =>
      s.node('Transpose', [s.node('ArgMax', [s.input([70, 4, 70])], { axis: 1 })]),
    'rows that an ArgMax picks': (s) =>
      s.node('Gather', [s.weights([8, 4]), s.node('ArgMax', [s.input([900, 8])], { axis: 1 })]),
    'rows that a TopK picks': (s) =>
      s.node('Gather', [s.weights([8, 4]), s.multiple(2, 'TopK', [s.input([900, 8]), s.ints(2)])[1]]),
    'a threshold': (s) => s.node('Greater', [s.input([5000]), s.constant(0.5)]),
    'rounded probabilities': (s) =>
      s.node(
        'Cast',
        [s.node('Round', [s.node('Sigmoid', [s.node('Sub', [s.input([5000]), s.constant(1)])])])],
        { to: 7 },
      ),
    'the pixels of an image': (s) =>
      s.node('Cast', [s.node('Mul', [s.node('Sigmoid', [s.input([5000])]), s.constant(255)])], { to: 2 }),
  };

  describe.each(Object.entries(models))('%s', (_, drawing) => {
    const model = sketch(drawing);
    const inputs = seededInputs(model);

    test('may fall the other way', async () => {
      const [expected] = await outputsOf(model, inputs);
      for (const seed of [1, 2, 3]) {
        const outputs = await outputsOf(model, nudged(inputs, seed));
        expect(readNumbers(outputs[0])).not.toEqual(readNumbers(expected));
        expect(await states(model, inputs, outputs)).toEqual(['matches']);
      }
    });

    test('is wrong when a tenth of the scores is', async () => {
      const broken = inputs.map((input) => changed(input, (value, at) => (at % 11 ? value : -value)));
      expect(await states(model, inputs, await outputsOf(model, broken))).toEqual(['wrong']);
    });
  });

  test('exact ties may go to any index, but not twice to one, nor past the end', async () => {
    const model = sketch((s) => s.multiple(2, 'TopK', [s.input([6]), s.ints(2)])[1]);
    const inputs = [makeTensor('input0', 'float32', [6], [3, 1, 3, 3, 2, 3])];
    const [output] = await outputsOf(model, inputs);
    const chosen = async (...indices) =>
      (await states(model, inputs, [changed(output, (_, at) => indices[at])]))[0];
    expect([await chosen(5, 3), await chosen(5, 5), await chosen(0, 6), await chosen(0, 4)]).toEqual([
      'matches',
      'wrong',
      'wrong',
      'wrong',
    ]);
  });

  test('a result that hangs on a tie altogether is not called a match', async () => {
    const model = sketch((s) => s.node('Gather', [s.weights([2, 4]), s.node('ArgMax', [s.input([2])])]));
    const given = (...values) => [makeTensor('input0', 'float32', [2], values)];
    const second = await outputsOf(model, given(1, 1.001));
    expect(await states(model, given(1, 1), second)).toEqual(['not compared']);
    expect(await states(model, given(2, 1), second)).toEqual(['wrong']);
    expect(await states(model, given(1, 1), [changed(second[0], (value) => 100 * value)])).toEqual(['wrong']);
  });
});

describe('NonMaxSuppression', () => {
  const model = sketch((s) => {
    const [boxes, scores] = [s.input([1, 5, 4]), s.input([1, 2, 5])];
    const rows = s.node('NonMaxSuppression', [
      boxes,
      scores,
      s.ints(9),
      s.constant([0.5]),
      s.constant([0.3]),
    ]);
    return [
      rows,
      s.node('Gather', [boxes, s.node('Gather', [rows, s.constant(2, 'int64')], { axis: 1 })], { axis: 1 }),
    ];
  });
  // The first two boxes overlap, and the others stand apart.
  const corners = [0, 0, 10, 10, 0, 1, 10, 11, 20, 20, 30, 30, 40, 40, 50, 50, 60, 60, 70, 70];
  const given = (...first) => [
    makeTensor('input0', 'float32', [1, 5, 4], corners),
    makeTensor('input1', 'float32', [1, 2, 5], [...first, 0, 0, 0, 0.95, 0]),
  ];
  const inputs = given(0.9, 0.9, 0.6, 0.1, 0.299);

  test.each([
    ['the other of two tied boxes', given(0.9, 0.901, 0.6, 0.1, 0.299), ['matches', 'matches']],
    ['a box at the threshold', given(0.9, 0.9, 0.6, 0.1, 0.301), ['matches', 'not compared']],
    ['a box far below the threshold', given(0.9, 0.9, 0.6, 0.8, 0.299), ['wrong', 'not compared']],
    ['no box where one scores well', given(0.9, 0.9, 0.1, 0.1, 0.299), ['wrong', 'not compared']],
  ])('keeps %s', async (_, engineInputs, expected) => {
    expect(await states(model, inputs, await outputsOf(model, engineInputs))).toEqual(expected);
  });

  test('may order its rows by score, as TensorRT does, but not keep two that overlap', async () => {
    const [rows, boxes] = await outputsOf(model, inputs);
    const rotated = (tensor, width) => changed(tensor, (_, at, all) => all.at(at - width));
    expect(await states(model, inputs, [rotated(rows, 3), rotated(boxes, 4)])).toEqual([
      'matches',
      'matches',
    ]);
    const both = makeTensor(rows.name, 'int64', [4, 3], [...readNumbers(rows), 0, 0, 1]);
    expect(await states(model, inputs, [both])).toEqual(['wrong']);
  });
});

test('random numbers excuse only what follows from them, and no NaN', async () => {
  const drawn = (seed) =>
    sketch((s) => {
      const x = s.node('Tanh', [s.input([64])]);
      return [x, s.node('Add', [x, s.node('RandomNormalLike', [x], { seed: float(seed) })])];
    });
  const inputs = seededInputs(drawn(1));
  const outputs = await outputsOf(drawn(2), inputs);
  const all = (change) =>
    states(
      drawn(1),
      inputs,
      outputs.map((output) => changed(output, change)),
    );
  expect(await all((value) => value)).toEqual(['matches', 'not compared']);
  expect(await all((value) => 2 * value)).toEqual(['wrong', 'not compared']);
  expect(await all(() => NaN)).toEqual(['wrong', 'wrong']);
});

test('the budget follows the coarsest type', () => {
  const budget = (options, draw = (s) => s.node('Relu', [s.input([2])])) =>
    budgetFor({ ...DEFAULT_SETTINGS, tf32: false, ...options }, sketch(draw));
  expect([{}, { tf32: true }, { fp16: true }, { bf16: true }].map((options) => budget(options))).toEqual([
    0.001, 0.01, 0.01, 0.03,
  ]);
  expect(budget({}, (s) => s.node('Cast', [s.input([2])], { to: 16 }))).toBe(0.03);
  expect(budget({}, (s) => s.node('QuantizeLinear', [s.input([2]), s.constant(0.1)]))).toBe(0.05);
  expect(budget({}, (s) => s.node('Clip', [s.node('Round', [s.input([2])])]))).toBe(0.05);
});
