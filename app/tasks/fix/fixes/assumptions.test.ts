/** Models that tempt a fix to take something for granted. */
import { describe, expect, test } from 'vitest';
import { fixBench } from '../../../../e2e/testing/fix-bench.ts';
import { inBranch, indicesOf } from '../../../../e2e/testing/fix-cases.ts';
import { makeFunction } from '../../../../e2e/testing/make-function.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { makeNode, makeTensor, tensorInfo } from '../../../model/onnx/make.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';

const { expectFixed, planFor, run, runtime } = fixBench();

const ms = (op) => `com.microsoft.${op}`;
const withGraph = (model, parts) => ({ ...model, graph: { ...model.graph, ...parts } });

async function reasonOf(id, model) {
  const { change, obstructions } = await planFor(id, model);
  return change ? 'applied' : obstructions[0]?.reason;
}

async function expectSameResults(id, model, feed) {
  const resultOf = async (each) => (await runtime.run(each, [feed]))[0].outputs[0];
  const [expected, actual] = [await resultOf(model), await resultOf((await planFor(id, model)).change.model)];
  expect(actual.dims).toEqual(expected.dims);
  expect([...readNumbers(actual)]).toEqual(
    [...readNumbers(expected)].map((value) => expect.closeTo(value, 4)),
  );
}

describe('mask-to-where', () => {
  const selected = (compute, maskShape = [1, 6]) =>
    sketch((s) => {
      const x = s.input([1, 6, 4]);
      const indices = indicesOf(
        s,
        s.node('Cast', [s.input(maskShape, 'int64', 'attention_mask')], { to: 9 }),
      );
      return s.node('ScatterND', [x, indices, compute(s, s.node('GatherND', [x, indices]))]);
    });
  const attention = selected((s, rows) => {
    const batch = s.node('Unsqueeze', [rows, s.ints(0)]);
    const scores = s.node('MatMul', [batch, s.node('Transpose', [batch], { perm: [0, 2, 1] })]);
    return s.node('Squeeze', [s.node('MatMul', [s.node('Softmax', [scores]), batch]), s.ints(0)]);
  });
  const transposedMean = selected((s, rows) =>
    s.node('Sub', [
      rows,
      s.node('Transpose', [s.node('ReduceMean', [s.node('Transpose', [rows]), s.ints(1)])]),
    ]),
  );

  test.each([
    ['MatMul', attention],
    ['ReduceMean', transposedMean],
    ['ReduceMean', inBranch(transposedMean)],
    ['Mystery', selected((s, rows) => s.node('acme.Mystery', [rows]))],
    ['Einsum', selected((s, rows) => s.node('Einsum', [rows, rows], { equation: 'ik,jk->ik' }))],
  ])('declines rows that go through a %s', async (name, model) => {
    expect(await reasonOf('mask-to-where', model)).toBe(
      `the selected rows go through a ${name} that may mix them`,
    );
  });

  const x = makeTensor(
    'input0',
    'float32',
    [1, 6, 4],
    Array.from({ length: 24 }, (_, at) => at),
  );

  test.each([1, 4, 8])('takes a mask of %i for 6 rows as ONNX does', (length) => {
    const mask = makeTensor(
      'attention_mask',
      'int64',
      [1, length],
      [1, 0, 0, 1, 1, 0, 0, 0].slice(0, length),
    );
    return expectSameResults(
      'mask-to-where',
      selected((s, rows) => s.node('Neg', [rows]), [1, 'length']),
      [x, mask],
    );
  });

  test('is proved where the mask comes from the data, and is expanded for writing back', async () => {
    const model = sketch((s) => {
      const values = s.input(['batch', 'length']);
      const inside = s.node('Less', [s.node('Abs', [values]), s.constant(500)]);
      const expanded = indicesOf(s, s.node('Expand', [inside, s.node('Shape', [values])]));
      const count = s.node('Gather', [s.node('Shape', [expanded]), s.ints(0)]);
      const rows = s.node('Exp', [s.node('GatherND', [values, indicesOf(s, inside)])]);
      return s.node('ScatterND', [values, expanded, s.node('Slice', [rows, s.ints(0), count, s.ints(0)])]);
    });
    await expectFixed(model, 'mask-to-where');
  });

  test('does not divide by an integer zero in a row that was left out', () => {
    const model = selected((s, rows) =>
      s.node('Cast', [s.node('Div', [s.ints(100), s.node('Cast', [rows], { to: 7 })])], { to: 1 }),
    );
    return expectSameResults('mask-to-where', model, [
      x,
      makeTensor('attention_mask', 'int64', [1, 6], [0, 1, 1, 0, 1, 0]),
    ]);
  });

  test("follows PyTorch's write to one column of every row, and no write to another row", async () => {
    const written = (order) =>
      selected((s, rows) => {
        const count = s.node('Gather', [s.node('Shape', [rows]), s.constant(0, 'int64')]);
        const numbers = s.node('Range', [s.constant(0, 'int64'), count, s.constant(1, 'int64')]);
        const column = s.node('Unsqueeze', [numbers, s.ints(1)]);
        const parts = [column, s.node('Expand', [s.ints(0), s.node('Shape', [column])])];
        const addresses = s.node(
          'Concat',
          order.map((at) => parts[at]),
          { axis: -1 },
        );
        return s.node('ScatterND', [
          rows,
          addresses,
          s.node('Gather', [rows, s.constant(3, 'int64')], { axis: 1 }),
        ]);
      });
    await expectFixed(written([0, 1]), 'mask-to-where');
    expect(await reasonOf('mask-to-where', written([1, 0]))).toContain('ScatterND that may mix them');
  });
});

describe('an initializer that is an input', () => {
  const plain = sketch((s) => {
    const kept = s.node('Squeeze', [
      s.node('NonZero', [s.node('Not', [s.constant([0, 1, 0], 'bool')])]),
      s.ints(0),
    ]);
    return s.node('Gather', [s.input([2, 3]), kept], { axis: 1 });
  });
  const model = withGraph(plain, { inputs: [...plain.graph.inputs, tensorInfo('weights0', 'bool', [3])] });

  test('is no constant until the user agrees to lose the input', async () => {
    const { attempts, remaining } = await run(model);
    expect([attempts, remaining.offers.map(({ id }) => id)]).toEqual([[], ['freeze-weights']]);
    const fixed = await run(model, { consent: ['changes-interface'] });
    expect([fixed.attempts.map(({ step }) => [step.id, step.kept]), fixed.check.verdict]).toEqual([
      [
        ['freeze-weights', true],
        ['fold-nonzero', true],
      ],
      'builds',
    ]);
  });

  test('is a constant before IR version 4, where every initializer had to be an input', async () => {
    const inputs = [...model.graph.inputs, tensorInfo('weights1', 'int64', [1])];
    await expectFixed({ ...withGraph(model, { inputs }), irVersion: 3 }, 'fold-nonzero');
  });

  test('stays an input through a fix that has no need of its value', async () => {
    const biased = sketch((s) => s.node(ms('BiasGelu'), [s.input([2, 3]), s.weights([3])]));
    const inputs = [...biased.graph.inputs, tensorInfo('weights0', 'float32', [3])];
    const fixed = await expectFixed(withGraph(biased, { inputs }), 'expand-fused-operators', {
      consent: ['changes-interface'],
    });
    expect(fixed.model.graph.inputs).toEqual(inputs);
  });
});

describe('raising the opset', () => {
  test.each([
    ['shrinks', (s) => s.constant([1, 1, 0.6, 0.6])],
    ['grows', (s) => s.constant([1, 1, 1.5, 1.7])],
    ['does both', (s) => s.constant([1, 1, 0.6, 1.5])],
  ])('keeps the rounding of a Resize that %s', async (_, scales) => {
    const model = sketch(
      (s) => s.node(ms('QuickGelu'), [s.node('Resize', [s.input([1, 1, 7, 7]), scales(s)])]),
      10,
    );
    await expectFixed(model, 'expand-fused-operators');
  });

  test('keeps the rounding of a Resize whose scales are computed', async () => {
    const model = sketch((s) => {
      const x = s.input([1, 1, 'height', 'width']);
      const scales = s.node('Div', [
        s.constant([1, 1, 40, 144]),
        s.node('Cast', [s.node('Shape', [x])], { to: 1 }),
      ]);
      return s.node(ms('QuickGelu'), [s.node('Resize', [x, scales])]);
    }, 10);
    await expectFixed(model, 'expand-fused-operators');
  });

  test('declines a model with an operator that has changed its meaning', async () => {
    const model = sketch((s) => s.node(ms('QuickGelu'), [s.multiple(2, 'Dropout', [s.input([3])])[1]]), 9);
    expect(await reasonOf('expand-fused-operators', model)).toContain('Dropout means something else');
  });
});

describe("ONNX Runtime's attention", () => {
  const values = (name, dims) =>
    makeTensor(
      name,
      'float32',
      dims,
      Array.from({ length: dims.reduce((a, b) => a * b) }, (_, at) => Math.sin(at * at)),
    );
  const masked = sketch((s) =>
    s.node(
      ms('Attention'),
      [s.input(['batch', 5, 8]), s.weights([8, 24]), s.weights([24]), s.input(['entries'], 'int32')],
      { num_heads: 2 },
    ),
  );

  test.each([
    [2, [5, 3]],
    [2, [5, 4, 2, 1]],
    [1, [4, 2]],
  ])('at a batch of %i, reads the mask_index %j as ends and then starts', (batch, mask) =>
    expectSameResults('decompose-attention', masked, [
      values('input0', [batch, 5, 8]),
      makeTensor('input1', 'int32', [mask.length], mask),
    ]),
  );

  test('builds with such a mask', () => expectFixed(masked, 'decompose-attention'));

  test('masks the future as ONNX Runtime does where there are more keys than queries', () => {
    const model = sketch((s) => {
      const keys = s.input([1, 'keys', 8]);
      return s.node(ms('MultiHeadAttention'), [s.input([1, 'queries', 8]), keys, keys], {
        num_heads: 2,
        unidirectional: 1,
      });
    });
    return expectSameResults('decompose-attention', model, [
      values('input0', [1, 6, 8]),
      values('input1', [1, 3, 8]),
    ]);
  });
});

test('widen-integers wraps the one quotient that overflows', () => {
  const model = sketch((s) =>
    s.node('Cast', [s.node('Div', [s.input([2], 'int8'), s.input([2], 'int8')])], { to: 1 }),
  );
  const feed = [makeTensor('input0', 'int8', [2], [-128, -7]), makeTensor('input1', 'int8', [2], [-1, 2])];
  return expectSameResults('widen-integers', model, feed);
});

test('lower-max-roi-pool rounds the last number below a half down', () => {
  const model = sketch((s) =>
    s.node('MaxRoiPool', [s.stored('float32', [1, 1, 1, 2], [9, 1]), s.input([1, 5])], {
      pooled_shape: [1, 1],
    }),
  );
  return expectSameResults('lower-max-roi-pool', model, [
    makeTensor('input0', 'float32', [1, 5], [0, 0.5 - 2 ** -25, 0, 1, 0]),
  ]);
});

test('quantised-to-float declines integer sums that FP32 may round', async () => {
  const sums = (s, depth) =>
    s.node('MatMulInteger', [s.input([2, depth], 'uint8'), s.weights([depth, 2], 'uint8', 0, 256)]);
  expect(
    await reasonOf(
      'quantised-to-float',
      sketch((s) => sums(s, 300)),
    ),
  ).toContain('too large for FP32');
  expect(
    await reasonOf(
      'quantised-to-float',
      sketch((s) => sums(s, 250)),
    ),
  ).toBe('applied');
  expect(
    await reasonOf(
      'quantised-to-float',
      sketch((s) => s.node('Cast', [sums(s, 300)], { to: 1 })),
    ),
  ).toBe('applied');
});

test('fold-nonzero does not fold a function, which may draw random numbers', async () => {
  const nodes = [makeNode('RandomNormalLike', ['a'], ['b'])];
  const noise = makeFunction({ name: 'Noise', domain: 'local', inputs: ['a'], outputs: ['b'], nodes });
  const model = sketch((s) =>
    s.node('NonZero', [s.node('Relu', [s.node('local.Noise', [s.weights([20])])])]),
  );
  expect((await planFor('fold-nonzero', { ...model, functions: [noise] })).change).toBeNull();
});

test('match-types keeps the wider type where both inputs are data', async () => {
  const model = sketch((s) =>
    s.node('Cast', [s.node('Add', [s.input([1], 'int32'), s.input([1], 'int64')])], { to: 1 }),
  );
  const { change } = await planFor('match-types', model);
  const [{ outputs }] = await runtime.run(change.model, [
    [makeTensor('input0', 'int32', [1]), makeTensor('input1', 'int64', [1], 2 ** 40)],
  ]);
  expect([...readNumbers(outputs[0])]).toEqual([2 ** 40]);
});

test('a function that is called twice is inlined under two names, proved and fixed', async () => {
  const stored = (name, values) =>
    makeNode('Constant', [], [name], { value: makeTensor('', 'int64', [2], values) }, { name });
  const nodes = [
    stored('image', 4),
    stored('block', 2),
    makeNode('Col2Im', ['a', 'image', 'block'], ['b'], {}, { name: 'fold' }),
  ];
  const fold = makeFunction({ name: 'Fold', domain: 'local', inputs: ['a'], outputs: ['b'], nodes });
  const model = sketch((s) => [0, 1].map(() => s.node('local.Fold', [s.input([1, 4, 9])])));
  const { attempts } = await expectFixed({ ...model, functions: [fold] }, [
    'inline-functions',
    'lower-col2im',
  ]);
  expect(attempts[0].model.graph.nodes.filter(({ op }) => op === 'Col2Im').map(({ name }) => name)).toEqual([
    'fold0/fold',
    'fold1/fold',
  ]);
});
