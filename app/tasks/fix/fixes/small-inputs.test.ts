/** Sizes that no proof tries: empty inputs, inputs smaller than a window, and lengths that a scale does not change. */
import { describe, expect, test } from 'vitest';
import { selectionCase } from '../../../../e2e/testing/detector-cases.ts';
import { fixBench } from '../../../../e2e/testing/fix-bench.ts';
import { dice, indicesOf } from '../../../../e2e/testing/fix-cases.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { raiseOpset } from '../../../model/edit/raise-opset.ts';
import { elementCount } from '../../../model/onnx/data-type.ts';
import { lengthNotesOf } from '../../../model/onnx/length-notes.ts';
import { makeTensor } from '../../../model/onnx/make.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { cutToCounts } from '../proof/padded-results.ts';

const { expectFixed, planFor, runtime } = fixBench();
const consent = ['changes-interface'];

/** Floats of both signs. Integers are 0, which is in range as an index. */
function feedOf({ graph }, sizes) {
  return graph.inputs.map(({ name, type: { dtype, shape } }) => {
    const dims = shape.map((dim) => sizes[dim] ?? dim);
    const element = (_, at) => (dtype === 'float32' ? Math.sin(1 + 2 * at) : 0);
    return makeTensor(name, dtype, dims, Array.from({ length: elementCount(dims) }, element));
  });
}

async function resultsOf(model, feed) {
  const [{ outputs, refusal }] = await runtime.run(model, [feed]);
  expect(refusal).toBeUndefined();
  const cut = cutToCounts(outputs, lengthNotesOf(model).paddedOutputs);
  return cut.map((output) => ({ dims: output.dims, values: [...readNumbers(output)] }));
}

const near = (value) => (Number.isFinite(value) ? expect.closeTo(value, 4) : value);

async function expectSameResults(before, change, cases) {
  const after = await change(before);
  for (const sizes of cases) {
    const feed = feedOf(before, sizes);
    const expected = (await resultsOf(before, feed)).map(({ dims, values }) => ({
      dims,
      values: values.map(near),
    }));
    const actual = (await resultsOf(after, feed)).slice(0, expected.length);
    expect(actual, JSON.stringify(sizes)).toEqual(expected);
  }
}

const fixedBy = (fixes) => async (model) => (await expectFixed(model, fixes, { consent })).model;

/** Every open dimension is 3, except for one that is 0. Last come all at 0. */
function eachEmpty(...names) {
  const sizes = (isEmpty) => Object.fromEntries(names.map((name) => [name, isEmpty(name) ? 0 : 3]));
  return [...names.map((empty) => sizes((name) => name === empty)), sizes(() => true)];
}

const positives = (s, x) => s.node('GatherND', [x, indicesOf(s, s.node('Greater', [x, s.constant(0)]))]);

describe('an empty input', () => {
  test.each([
    ['a matrix', ['a', 'b'], ['c', 'd']],
    ['a vector', ['b'], ['d']],
  ])('ScatterElements into %s', (_, data, updates) => {
    const model = sketch((s) => {
      const inputs = [s.input(data), s.input(updates, 'int64'), s.input(updates)];
      return s.node('ScatterElements', inputs, { axis: -1, reduction: 'add' });
    });
    return expectSameResults(model, fixedBy('scatter-in-rounds'), [
      { a: 2, b: 3, c: 2, d: 0 },
      { a: 2, b: 3, c: 0, d: 2 },
      { a: 2, b: 0, c: 2, d: 0 },
      { a: 0, b: 0, c: 0, d: 0 },
    ]);
  });

  test('an antialiased Resize, also where only its result is empty', () => {
    const model = sketch((s) => {
      const inputs = [s.input([1, 2, 'h', 'w']), '', s.constant([1, 1, 0.5, 0.5])];
      return s.node('Resize', inputs, { mode: 'linear', antialias: 1 });
    });
    return expectSameResults(model, fixedBy('lower-resize-options'), [
      ...eachEmpty('h', 'w'),
      { h: 1, w: 8 },
    ]);
  });

  test('DFT', () => {
    const model = sketch((s) => s.node('DFT', [s.input(['a', 'length', 'b', 1])], { axis: 1 }));
    return expectSameResults(model, fixedBy('lower-dft'), eachEmpty('a', 'length', 'b'));
  });

  test('attention', () => {
    const model = sketch((s) => {
      const inputs = [s.input(['batch', 'length', 8]), s.input(['batch', 5, 8]), s.input(['batch', 5, 4])];
      return s.node('com.microsoft.MultiHeadAttention', inputs, { num_heads: 2 });
    });
    return expectSameResults(model, fixedBy('decompose-attention'), eachEmpty('batch', 'length'));
  });

  test('rotary embedding', () => {
    const model = sketch((s) => {
      const [x, positions] = [s.input(['batch', 'length', 8]), s.input(['batch', 'length'], 'int64')];
      return s.node('com.microsoft.RotaryEmbedding', [x, positions, s.weights([40, 2]), s.weights([40, 2])]);
    });
    return expectSameResults(model, fixedBy('expand-fused-operators'), eachEmpty('batch', 'length'));
  });

  test('suppression without boxes or classes', () => {
    const model = sketch((s) => {
      const candidates = [s.input(['batch', 'boxes', 4]), s.input(['batch', 'classes', 'boxes'])];
      return s.node('NonMaxSuppression', [...candidates, s.ints(5), s.constant([0.5])]);
    });
    return expectSameResults(model, fixedBy('pad-outputs'), eachEmpty('batch', 'boxes', 'classes'));
  });

  // Reshape has `allowzero` from opset 14.
  describe.each([13, 18])('at opset %i', (opset) => {
    const drawn = (draw) => sketch((s) => draw(s, s.input(['a', 'b'])), opset);

    test('the mean of a selection', () => {
      const model = drawn((s, x) => s.node('ReduceMean', [positives(s, x)], { keepdims: 0 }));
      return expectSameResults(model, fixedBy('pad-selections'), eachEmpty('a', 'b'));
    });

    test('a flipped selection', () => {
      const model = drawn((s, x) =>
        s.node('Slice', [positives(s, x), s.ints(-1), s.ints(-(2 ** 31)), s.ints(0), s.ints(-1)]),
      );
      return expectSameResults(model, fixedBy('pad-outputs'), eachEmpty('a', 'b'));
    });

    test('selected rows, flattened', () => {
      const model = drawn((s, x) => {
        const mask = s.node('Greater', [s.input(['a']), s.constant(0)]);
        return s.node('Reshape', [s.node('Compress', [x, mask], { axis: 0 }), s.ints(-1)]);
      });
      return expectSameResults(model, fixedBy('pad-outputs'), eachEmpty('a', 'b'));
    });

    test('rows that are written back', () => {
      const model = sketch((s) => {
        const x = s.input(['a', 'b', 'c']);
        const indices = indicesOf(s, s.node('Greater', [s.input(['a', 'b']), s.constant(0)]));
        return s.node('ScatterND', [x, indices, s.node('Exp', [s.node('GatherND', [x, indices])])]);
      }, opset);
      return expectSameResults(model, fixedBy('mask-to-where'), eachEmpty('a', 'b', 'c'));
    });
  });

  test.each(['sort', 'suppress', 'selectAgain', 'slice', 'tile', 'mixedReshape', 'unlessEmpty'])(
    'the step %s behind a selection',
    async (step) => {
      const models = [0, 1, 2, 3, 4, 5, 6, 7]
        .map((seed) => selectionCase(dice(seed, step), [step], false))
        .filter(({ graph }) => graph.inputs[0].type.shape[0] === 'rows');
      expect(models).not.toEqual([]);
      for (const model of models) {
        const { change } = await planFor('pad-outputs', model);
        await expectSameResults(model, () => change.model, [{ rows: 0 }, { rows: 1 }]);
      }
    },
  );

  test('a Softmax over several axes, raised to a later opset', () => {
    const model = sketch((s) => s.node('Softmax', [s.input(['a', 'b', 'c'])], { axis: 1 }), 11);
    return expectSameResults(model, () => raiseOpset(model, 19), eachEmpty('a', 'b', 'c'));
  });
});

describe('an input that is smaller than the window', () => {
  const sides = [1, 2, 3].map((h) => ({ h, w: 5 }));
  const strided = { kernel_shape: [2, 2], dilations: [2, 2], strides: [2, 2] };

  test.each([
    ['MaxPool', { kernel_shape: [3, 3], strides: [2, 2] }, 2],
    ['MaxPool', { kernel_shape: [3, 3], strides: [2, 2], ceil_mode: 1 }, 2],
    ['MaxPool', { ...strided, dilations: [3, 3], pads: [1, 1, 1, 1] }, 1],
    ['AveragePool', strided, 1],
    ['AveragePool', { ...strided, count_include_pad: 1 }, 1],
    ['AveragePool', { ...strided, ceil_mode: 1 }, 1],
    ['AveragePool', { ...strided, dilations: [3, 3], pads: [1, 1, 1, 1] }, 1],
    ['LpPool', strided, 1],
  ])('%s with %j', (op, attributes, outputs) => {
    const model = sketch((s) => s.multiple(outputs, op, [s.input([1, 2, 'h', 'w'])], attributes), 19);
    return expectSameResults(model, fixedBy('lower-pooling'), sides);
  });

  test('is declined where it is fixed, and has no window at all', async () => {
    const model = sketch((s) => s.multiple(2, 'MaxPool', [s.input([1, 2, 1, 8])], { kernel_shape: [5, 3] }));
    expect(JSON.stringify(await planFor('lower-pooling', model))).toContain('smaller than its window');
  });
});

describe('a window that does not end with its input', () => {
  const sides = [3, 4, 5, 6, 7, 10, 11].map((h) => ({ h, w: 17 - h }));

  test.each(['SAME_UPPER', 'SAME_LOWER'])('%s with a stride beyond the window', (padding) => {
    const attributes = { kernel_shape: [3, 2], strides: [5, 4], auto_pad: padding };
    const model = sketch((s) => s.multiple(2, 'MaxPool', [s.input([1, 2, 'h', 'w'])], attributes), 19);
    return expectSameResults(model, fixedBy('lower-pooling'), sides);
  });

  test.each([
    { kernel_shape: [2, 2], strides: [2, 2] },
    { kernel_shape: [3, 3], strides: [2, 3], pads: [1, 1, 1, 1] },
  ])('a quantised average counts the overhang of ceil_mode, with %j', (window) => {
    const model = sketch((s) => {
      // With the finer steps of the result, no average is a tie.
      const [given, result] = [0.0331, 0.0097].map((scale) => [s.constant(scale), s.constant(128, 'uint8')]);
      const levels = s.node('QuantizeLinear', [s.input([1, 2, 'h', 'w']), ...given]);
      const attributes = { ...window, ceil_mode: 1, count_include_pad: 1 };
      const pooled = s.node('com.microsoft.QLinearAveragePool', [levels, ...given, ...result], attributes);
      return s.node('DequantizeLinear', [pooled, ...result]);
    }, 19);
    return expectSameResults(model, fixedBy(['qlinear-to-qdq', 'symmetric-qdq']), sides);
  });
});

test('a nearest Resize with half_pixel_symmetric is declined at open sizes, where its ties are not known', async () => {
  const model = sketch((s) => {
    const inputs = [s.input([1, 2, 'h', 'w']), '', s.constant([1, 1, 0.75, 0.75])];
    return s.node('Resize', inputs, { coordinate_transformation_mode: 'half_pixel_symmetric' });
  }, 19);
  expect(JSON.stringify(await planFor('lower-resize-options', model, { rule: 'resize-option' }))).toContain(
    'only at a fixed size',
  );
});

describe('a Resize whose length rounds back to that of its input', () => {
  const symmetric = { coordinate_transformation_mode: 'half_pixel_symmetric' };
  const resize = (sides, scales, attributes) =>
    sketch((s) => {
      const inputs = [s.input([1, 2, ...sides]), '', s.constant([1, 1, ...scales])];
      return s.node('Resize', inputs, attributes);
    }, 19);

  describe.each([
    { mode: 'linear', antialias: 1 },
    { mode: 'cubic', antialias: 1 },
    { mode: 'linear', ...symmetric },
    { mode: 'cubic', ...symmetric },
  ])('%j', (attributes) => {
    test.each([
      [1.2, 1.2],
      [1.2, 2],
    ])('with open sizes, by %f and %f', (...scales) =>
      expectSameResults(resize(['h', 'w'], scales, attributes), fixedBy('lower-resize-options'), [
        { h: 4, w: 3 },
        { h: 4, w: 9 },
        { h: 9, w: 4 },
      ]),
    );

    test.each([3, 9])('with a height of 4 and a width of %i', (width) =>
      expectSameResults(resize([4, width], [1.2, 1.2], attributes), fixedBy('lower-resize-options'), [{}]),
    );
  });
});

describe('the positive elements of a vector', () => {
  const part = (s, x, start, end) => s.node('Slice', [x, s.ints(start), s.ints(end)]);
  const mean = (s, x) => s.node('ReduceMean', [x], { keepdims: 0 });
  function deviation(s, x) {
    const count = s.node('Cast', [s.node('Size', [x])], { to: 1 });
    const squares = s.node('ReduceSumSquare', [s.node('Sub', [x, mean(s, x)])], { keepdims: 0 });
    return s.node('Sqrt', [s.node('Div', [squares, s.node('Sub', [count, s.constant(1)])])]);
  }

  test.each([
    [
      'differences',
      (s, x) => s.node('Sub', [part(s, x, 1, 2 ** 31), part(s, x, 0, -1)]),
      'pad-outputs',
      [0, 1, 2, 9],
    ],
    ['three largest', (s, x) => s.multiple(2, 'TopK', [x, s.ints(3)]), 'pad-selections', [9]],
    ['ten largest', (s, x) => s.multiple(2, 'TopK', [x, s.ints(10)]), 'pad-selections', [30]],
    ['standard deviation', deviation, 'pad-selections', [0, 1, 9]],
    ['Softmax', (s, x) => s.node('Softmax', [x]), ['pad-outputs', 'lift-vectors'], [0, 1, 9]],
    ['ArgMax', (s, x) => s.node('ArgMax', [x], { keepdims: 0 }), ['pad-selections', 'lift-vectors'], [1, 9]],
  ])('have their %s proved and built for any length', (_, draw, fixes, lengths) =>
    expectSameResults(
      sketch((s) => draw(s, positives(s, s.input(['n'])))),
      fixedBy(fixes),
      lengths.map((n) => ({ n })),
    ),
  );
});
