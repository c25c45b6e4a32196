import { afterAll, describe, expect, test } from 'vitest';
import { f32, ints, model, ones, op, output } from '../../../e2e/testing/check-kit.ts';
import { makeFunction } from '../../../e2e/testing/make-function.ts';
import { makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { seededInputs } from '../data/seeded-inputs.ts';
import { OnnxRuntime } from '../onnx-runtime/onnx-runtime.ts';
import { SizeLimits } from './size-limits.ts';
import { valueLimit } from './value-limits.ts';

const runtime = new OnnxRuntime();
afterAll(() => runtime[Symbol.dispose]());

const scalar = (name, value) => makeTensor(name, 'int64', [], [value]);
const i64 = (name, ...shape) => tensorInfo(name, 'int64', shape);
const i32 = (name, ...shape) => tensorInfo(name, 'int32', shape);
const graph = (nodes, inputs, initializers = [], fields = {}) =>
  model(nodes, { inputs, initializers }, { opset: 17, ...fields });
const rangeOf = (named) =>
  Object.fromEntries(
    ['min', 'opt', 'max'].map((bound, at) => [
      bound,
      new Map(Object.entries(named).map(([name, sizes]) => [name, sizes[at]])),
    ]),
  );
const counting = [
  op('all', 'Shape', 'x'),
  op('n', 'Gather', 'all, one'),
  op('count', 'Range', 'zero, n, one'),
];
const scalars = [scalar('zero', 0), scalar('one', 1), scalar('two', 2)];
const embedding = {
  opsets: [
    { domain: '', version: 17 },
    { domain: 'com.microsoft', version: 1 },
  ],
};
const withLocal = [
  { domain: '', version: 17 },
  { domain: 'local', version: 1 },
];

/** The model, whose node `y` limits `n`; then what a range of 2, 50 and 300 becomes. */
const LIMITED = {
  'a table of positions that is sliced': [
    graph(
      [op('n', 'Shape', 'x', { start: 1 }), op('rows', 'Slice', 'table, zero, n'), op('y', 'Add', 'x, rows')],
      [f32('x', 1, 'n')],
      [ones('table', 100), ints('zero', 0)],
    ),
    [2, 50, 100],
  ],
  'a table of positions that a Range counts through, from 2 on': [
    graph(
      [
        ...counting,
        op('moved', 'Add', 'count, two'),
        op('row', 'Unsqueeze', 'moved, axes'),
        op('rows', 'Expand', 'row, all'),
        op('at', 'Cast', 'rows', { to: 6 }),
        op('y', 'Gather', 'table, at'),
      ],
      [f32('x', 3, 'n')],
      [...scalars, ints('axes', 0), ones('table', 130, 2)],
    ),
    [2, 50, 128],
  ],
  'a table of positions inside a function': [
    graph(
      [...counting, op('out', 'local:Look', 'table, count')],
      [f32('x', 1, 'n')],
      [...scalars, ones('table', 40, 2)],
      {
        opsets: withLocal,
        functions: [
          makeFunction({
            name: 'Look',
            domain: 'local',
            inputs: ['a', 'b'],
            outputs: ['y'],
            nodes: [op('y', 'Gather', 'a, b')],
            opsets: withLocal,
          }),
        ],
      },
    ),
    [2, 40, 40],
  ],
  "the table of ONNX Runtime's fused embedding": [
    graph(
      [op('y, unused', 'com.microsoft:EmbedLayerNormalization', 'x, , words, places, , scale, scale')],
      [i32('x', 1, 'n')],
      [ones('words', 9, 4), ones('places', 77, 4), ones('scale', 4)],
      embedding,
    ),
    [2, 50, 77],
  ],
  'a Reshape to a fixed size': [
    graph([op('y', 'Reshape', 'x, to')], [f32('x', 'n', 4)], [ints('to', 3, 4)]),
    [3, 3, 3],
  ],
  'a Reshape into groups of 16': [
    graph([op('y', 'Reshape', 'x, to')], [f32('x', 1, 'n')], [ints('to', -1, 16)]),
    [16, 48, 288],
  ],
  'a constant that is added': [
    graph([op('y', 'Add', 'x, w')], [f32('x', 2, 'n')], [ones('w', 77)]),
    [77, 77, 77],
  ],
  "a convolution's channels": [
    graph([op('y', 'Conv', 'x, w')], [f32('x', 1, 'n', 4)], [ones('w', 2, 3, 1)]),
    [3, 3, 3],
  ],
  "a normalisation's channels": [
    graph([op('y', 'BatchNormalization', 'x, w, w, w, w')], [f32('x', 1, 'n', 4)], [ones('w', 5)]),
    [5, 5, 5],
  ],
  "a layer normalisation's features": [
    graph([op('y', 'LayerNormalization', 'x, w')], [f32('x', 2, 'n')], [ones('w', 6)]),
    [6, 6, 6],
  ],
  "a recurrent layer's initial state": [
    graph(
      [op('y', 'GRU', 'x, w, w, , , state', { hidden_size: 2 })],
      [f32('x', 3, 'n', 2)],
      [ones('w', 1, 6, 2), ones('state', 1, 1, 2)],
    ),
    [1, 1, 1],
  ],
  'two strided convolutions': [
    graph(
      [op('a', 'Conv', 'x, w', { strides: [5] }), op('y', 'Conv', 'a, w')],
      [f32('x', 1, 1, 'n')],
      [ones('w', 1, 1, 20)],
    ),
    [115, 115, 300],
  ],
  'the frame of an STFT': [
    graph([op('y', 'STFT', 'x, two, window')], [f32('x', 1, 'n', 1)], [...scalars, ones('window', 16)]),
    [16, 50, 300],
  ],
  'a TopK': [graph([op('y, at', 'TopK', 'x, k')], [f32('x', 1, 'n')], [ints('k', 10)]), [10, 50, 300]],
};

describe.each(Object.entries(LIMITED))('the limit that is set by %s', (_, [given, expected]) => {
  const index = indexModel(given);
  const wanted = rangeOf({ n: [2, 50, 300] });

  test('is found, with its node', () => {
    const limits = new SizeLimits(index);
    expect(index.nodes[limits.faultIn(wanted).conflict.node].node.name).toBe('y');
    expect(limits.fit(wanted)).toEqual(rangeOf({ n: expected }));
    expect(limits.faultIn(rangeOf({ n: expected }))).toBeNull();
  });

  test('is where ONNX Runtime stops, and made-up inputs keep to it', async () => {
    const sizes = [...new Set(expected.flatMap((size) => [size - 1, size, size + 1]))].filter(Boolean);
    const { shape } = given.graph.inputs[0].type;
    const feeds = sizes.map((n) =>
      seededInputs(given, { shapes: new Map([['x', shape.map((dim) => (dim === 'n' ? n : dim))]]) }),
    );
    const [madeUp, ...results] = await runtime.run(given, [seededInputs(given), ...feeds]);
    const runs = (result) => 'outputs' in result && !result.outputs[0].dims.includes(0);
    expect(madeUp).toHaveProperty('outputs');
    expect(sizes.filter((n) => !new SizeLimits(index).conflictAt(new Map([['n', n]])))).toEqual(
      sizes.filter((_, at) => runs(results[at])),
    );
  });
});

describe('a range is not refused', () => {
  const faultIn = (given, sizes) => new SizeLimits(indexModel(given)).faultIn(rangeOf(sizes));
  const decoder = graph(
    [
      op('x', 'Concat', 'past, now', { axis: 1 }),
      op('masked', 'Mul', 'x, mask'),
      ...counting,
      op('places', 'Gather', 'table, count'),
      op('y', 'Add', 'masked, places'),
    ],
    [f32('past', 1, 'p'), f32('now', 1, 's'), f32('mask', 1, 't')],
    [...scalars, ones('table', 128)],
  );

  test('when its largest sizes run, though not together', () => {
    expect(faultIn(decoder, { p: [0, 30, 127], s: [1, 1, 128], t: [1, 31, 128] })).toBeNull();
    const tooLong = { p: [0, 30, 255], s: [1, 1, 1], t: [1, 31, 256] };
    expect(faultIn(decoder, tooLong)).toMatchObject({ bound: 'max' });
    expect(new SizeLimits(indexModel(decoder)).fit(rangeOf(tooLong))).toEqual(
      rangeOf({ p: [0, 30, 127], s: [1, 1, 1], t: [1, 31, 128] }),
    );
  });

  test('for a node that no output needs, or for a stale note on a shape', () => {
    const nodes = [
      op('unused', 'Reshape', 'x, to'),
      op('a', 'my:Thing', 'x'),
      op('y', 'Concat', 'a, x', { axis: 1 }),
    ];
    const parts = { inputs: [f32('x', 'n', 4)], initializers: [ints('to', 4)], valueInfo: [f32('a', 1, 4)] };
    expect(faultIn(model(nodes, parts), { n: [1, 2, 8] })).toBeNull();
  });

  test('for a branch that those sizes do not take', () => {
    const branch = (node) => model([node], { inputs: [] }).graph;
    const branches = {
      then_branch: branch(op('a', 'Reshape', 'x, to')),
      else_branch: branch(op('b', 'Relu', 'x')),
    };
    const nodes = [op('n', 'Size', 'x'), op('single', 'Equal', 'n, one'), op('y', 'If', 'single', branches)];
    expect(faultIn(graph(nodes, [f32('x', 'n')], [...scalars, ints('to', 1)]), { n: [1, 2, 8] })).toBeNull();
  });

  test('for a reflection that ONNX allows, which made-up inputs avoid all the same', async () => {
    const padded = graph(
      [op('y', 'Pad', 'x, pads', { mode: 'reflect' })],
      [f32('x', 1, 'n')],
      [ints('pads', 0, 200, 0, 200)],
    );
    expect(faultIn(padded, { n: [10, 500, 900] })).toBeNull();
    expect((await runtime.run(padded, [seededInputs(padded)]))[0]).toHaveProperty('outputs');
  });
});

test('both sides of an image are found from the size of a dense layer', () => {
  const dense = graph(
    [op('flat', 'Flatten', 'x'), op('y', 'MatMul', 'flat, w')],
    [f32('x', 'batch', 1, 'height', 'width')],
    [ones('w', 28 * 28, 2)],
  );
  expect(seededInputs(dense)[0].dims).toEqual([1, 1, 28, 28]);
});

describe('the values of an integer input are limited by', () => {
  const cases = {
    'the smaller of two tables, behind a Slice and an offset': [
      graph(
        [
          op('a', 'Gather', 'large, x'),
          op('part', 'Slice', 'x, from, to'),
          op('moved', 'Add', 'part, two'),
          op('y', 'Gather', 'small, moved'),
        ],
        [i64('x', 40)],
        [...scalars, ints('from', 0), ints('to', 30), ones('large', 90), ones('small', 5)],
      ),
      [0, 2],
    ],
    'a table that is computed': [
      graph([op('t', 'Transpose', 'w'), op('y', 'Gather', 't, x')], [i64('x', 40)], [ones('w', 2, 7)]),
      [0, 6],
    ],
    'the segments of a fused embedding': [
      graph(
        [
          op(
            'y, unused',
            'com.microsoft:EmbedLayerNormalization',
            'ids, x, words, words, kinds, scale, scale',
          ),
        ],
        [i32('x', 4, 9), i32('ids', 4, 9)],
        [ones('words', 9, 4), ones('kinds', 2, 4), ones('scale', 4)],
        embedding,
      ),
      [0, 1],
    ],
    'the length of a recurrent layer': [
      graph(
        [op('y', 'GRU', 'steps, w, w, , x', { hidden_size: 2 })],
        [i32('x', 20), f32('steps', 3, 20, 2)],
        [ones('w', 1, 6, 2)],
      ),
      [1, 3],
    ],
    'the shortest axis that a GatherND indexes': [
      graph([op('y', 'GatherND', 'w, x')], [i64('x', 20, 2)], [ones('w', 6, 3, 1)]),
      [0, 2],
    ],
  };
  test.each(Object.entries(cases))('%s', async (_, [given, [least, most]]) => {
    const index = indexModel(given);
    const limit = valueLimit(index, index.scopes[0].inputs[0], new Map());
    expect({ ...limit, node: index.nodes[limit.node].node.name }).toEqual({ least, most, node: 'y' });
    const feed = seededInputs(given);
    expect([Math.min(...readNumbers(feed[0])), Math.max(...readNumbers(feed[0]))]).toEqual([least, most]);
    expect((await runtime.run(given, [feed]))[0]).toHaveProperty('outputs');
  });

  test('the shape that they decide', async () => {
    const given = model([op('y', 'Reshape', 'x, to')], {
      inputs: [f32('x', 6, 10), i64('to', 2)],
      outputs: [output('y')],
    });
    expect((await runtime.run(given, [seededInputs(given)]))[0]).toHaveProperty('outputs');
  });
});
