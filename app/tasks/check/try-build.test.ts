import { describe, expect, test } from 'vitest';
import { branch, checker, f32, ints, loop, model, ones, op, output } from '../../../e2e/testing/check-kit.ts';
import { makeFunction } from '../../../e2e/testing/make-function.ts';
import { makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { DEFAULT_SETTINGS } from '../../runtime/tensorrt/engine/settings.ts';

const check = checker();
const build = (given, options) => check(given, { build: true, ...options });
const opset = 23;
const attention = (name, from) => [
  op(`${name}.k`, 'Tanh', from),
  op(`${name}.v`, 'Abs', from),
  op(name, 'Attention', `${from}, ${name}.k, ${name}.v`),
];

describe('a build failure is located', () => {
  test('one after another, from the log, by bisection and from a crash', async () => {
    const nodes = [
      op('relu', 'Relu', 'x'),
      ...attention('kernel', 'relu'),
      op('tokens', 'Reshape', 'kernel, three'),
      op('crash', 'com.microsoft:MultiHeadAttention', 'tokens, tokens, tokens', { num_heads: 2 }),
      op('wide', 'Tile', 'crash, repeats'),
      op('top, at', 'TopK', 'wide, k'),
      op('y', 'Neg', 'top'),
    ];
    const initializers = [ints('three', 1, 16, 16), ints('repeats', 1, 1, 400), ints('k', 5000)];
    const {
      blamed,
      blockers,
      explanations,
      parse,
      build: built,
    } = await build(model(nodes, { initializers }, { opset }));
    expect(blamed).toEqual({
      kernel: 'attention-kernel',
      crash: 'attention-shared-input',
      top: 'topk-limit',
    });
    expect(blockers.map(({ foundBy }) => foundBy).sort()).toEqual(['bisection', 'crash', 'log']);
    expect(explanations).toContain('K is 5000; the builder takes up to 3840.');
    expect([parse.outcome, built.outcome]).toEqual(['parses', 'blocked']);
  });

  test('on like nodes, without a bisection for each', async () => {
    const nodes = [0, 1, 2, 3, 4, 5].flatMap((at) => attention(`a${at}`, at ? `a${at - 1}` : 'x'));
    const { blockers } = await build(model(nodes, {}, { opset }));
    expect(blockers.map(({ node }) => node.name)).toEqual(['a0', 'a1', 'a2', 'a3', 'a4', 'a5']);
    expect(blockers.filter(({ foundBy }) => foundBy === 'probe')).toHaveLength(5);
  });

  test('on nodes that fail only with those before them', async () => {
    const layer = (at) => [
      op(`conv${at}`, 'Conv', `${at ? `out${at - 1}` : 'x'}, w`),
      op(`shape${at}`, 'Shape', `conv${at}`),
      op(`zeros${at}`, 'ConstantOfShape', `shape${at}`),
      op(`add${at}`, 'Add', `conv${at}, ${at < 2 ? 'x' : `zeros${at}`}`),
      op(`out${at}`, 'Tanh', `add${at}`),
    ];
    const nodes = Array.from({ length: 5 }, (_, at) => layer(at)).flat();
    const { blockers } = await build(
      model(nodes, { inputs: [f32('x', 1, 4, 'length')], initializers: [ones('w', 4, 4, 1)] }),
    );
    expect(blockers.map(({ node, rule }) => [node.name, rule])).toEqual(
      [2, 3, 4].map((at) => [`add${at}`, 'addend-taken-for-bias']),
    );
    expect(blockers.map(({ foundBy }) => foundBy)).toContain('probe');
  });

  test('inside a body', async () => {
    const nodes = loop('loop', [
      op('relu', 'Relu', 'state'),
      ...attention('inner', 'relu'),
      op('abs', 'Abs', 'inner'),
    ]);
    expect((await build(model(nodes, {}, { opset }))).blamed).toEqual({ inner: 'attention-kernel' });
  });

  test('inside a function, at the call whose K is too large', async () => {
    const functions = [
      makeFunction({
        name: 'Best',
        domain: 'local',
        inputs: ['a', 'n'],
        outputs: ['top'],
        nodes: [op('top, at', 'TopK', 'a, n')],
      }),
    ];
    const nodes = [op('many', 'local:Best', 'x, large'), op('few', 'local:Best', 'many, small')];
    const { blockers, node } = await build(
      model(
        nodes,
        { inputs: [f32('x', 5000)], initializers: [ints('large', 4000), ints('small', 5)] },
        { functions },
      ),
    );
    expect(blockers).toMatchObject([
      { rule: 'topk-limit', node: { name: 'top' }, owners: [{ name: 'many' }] },
    ]);
    expect(node('few').status).toBe('supported');
  });

  test('behind a node that the parser refuses', async () => {
    const nodes = [op('custom', 'my:Thing', 'x'), op('top, at', 'TopK', 'custom, k')];
    const parts = {
      inputs: [f32('x', 'batch', 5000)],
      valueInfo: [f32('custom', 'batch', 5000)],
      initializers: [ints('k', 4000)],
    };
    const { blockers } = await build(model(nodes, parts));
    expect(blockers.map(({ stage, node }) => [stage, node.name])).toEqual([
      ['parse', 'custom'],
      ['build', 'top'],
    ]);
  });

  test("from a tensor's name", async () => {
    const nodes = [op('narrow', 'Cast', 'x', { to: 17 })];
    const { blamed } = await build(model(nodes, { outputs: [output('narrow', 'float8e4m3fn')] }, { opset }));
    expect(blamed).toEqual({ narrow: 'narrow-type-outside-quantization' });
  });

  test('on an If whose branches differ in rank', async () => {
    const { blamed, explanations } = await build(
      model(branch('y', [op('a', 'Relu', 'x')], [op('b', 'Flatten', 'x')])),
    );
    expect(blamed).toEqual({ y: 'if-branch-shapes' });
    expect(explanations).toContain('then-branch gives [1, 4, 8, 8] and the else-branch [1, 256]');
  });

  test('on a Loop whose state grows, with the Concat that grows it', async () => {
    const { blockers } = await build(
      model(loop('y', [op('append', 'Concat', 'state, x', { axis: 0 }), op('abs', 'Abs', 'append')])),
    );
    expect(blockers).toMatchObject([
      { rule: 'loop-state-shape', node: { name: 'y' }, upstream: { node: { name: 'append' } } },
    ]);
  });

  test('on such a Loop behind a refused node, whatever the size of its stub', async () => {
    const nodes = [
      op('found', 'NonZero', 'x'),
      op('rows', 'Cast', 'found', { to: 1 }),
      op('sum', 'ReduceSum', 'rows'),
      op('piece', 'Add', 'x, sum'),
      op('none', 'Constant', '', { value: ones('', 0, 4, 8, 8) }),
      ...loop('y', [op('append', 'Concat', 'state, piece', { axis: 0 })], 'none'),
    ];
    const { blamed, explanations } = await build(model(nodes));
    expect(blamed).toEqual({ found: 'data-dependent-shape', y: 'loop-state-shape' });
    expect(explanations).toContain('"none" enters the loop as [0,4,8,8]');
  });

  test('on the node that reads quantised weights before they are dequantised', async () => {
    const nodes = [op('rows', 'Gather', 'table, ids'), op('y', 'DequantizeLinear', 'rows, scale')];
    const { blockers, build: built } = await build(
      model(nodes, {
        inputs: [tensorInfo('ids', 'int64', ['batch', 4])],
        initializers: [makeTensor('table', 'int8', [10, 8], 1), ones('scale')],
      }),
    );
    expect(blockers).toMatchObject([
      { rule: 'quantized-constant', node: { name: 'rows' }, tensors: ['table'], foundBy: 'log' },
    ]);
    expect(built.builds).toBeLessThan(4);
  });

  test('not on a node that no output needs', async () => {
    const nodes = [...attention('unused', 'x'), ...attention('y', 'x')];
    expect((await build(model(nodes, {}, { opset }))).blamed).toEqual({ y: 'attention-kernel' });
  });

  test('on no node, when the model returns nothing', async () => {
    expect((await build(model([op('y', 'Relu', 'x')], { outputs: [] }))).blockers).toMatchObject([
      { rule: 'no-outputs', node: null },
    ]);
  });
});

describe('trial sizes are found for open dimensions that', () => {
  const cases = {
    'must agree under different names': model([op('y', 'MatMul', 'a, b')], {
      inputs: [f32('a', 'rows', 'inner'), f32('b', 'depth', 'columns')],
    }),
    'have no names': model([op('y', 'MatMul', 'a, b')], {
      inputs: [f32('a', null, null), f32('b', null, 3)],
    }),
    'must add up': model([op('all', 'Concat', 'past, now', { axis: 1 }), op('y', 'Add', 'all, mask')], {
      inputs: [f32('past', 'batch', 'p'), f32('now', 'batch', 's'), f32('mask', 'batch', 't')],
    }),
    'must be a multiple of 14': model([op('y', 'SpaceToDepth', 'x', { blocksize: 14 })], {
      inputs: [f32('x', 'batch', 3, 'height', 'width')],
    }),
    'must be a multiple of 11, in the batch': model([op('y', 'Reshape', 'x, shape')], {
      inputs: [f32('x', 'batch', 2)],
      initializers: [ints('shape', -1, 11, 2)],
    }),
    'must both be multiples of 9': model(
      [
        op('small', 'MaxPool', 'x', { kernel_shape: [9, 9], strides: [9, 9] }),
        op('up', 'Resize', 'small, , by'),
        op('y', 'Concat', 'x, up', { axis: 1 }),
      ],
      {
        inputs: [f32('x', 1, 2, 'height', 'width')],
        initializers: [makeTensor('by', 'float32', [4], [1, 1, 9, 9])],
      },
    ),
    'must be twice another': model(
      [op('up', 'Concat', 'small, small', { axis: 1 }), op('y', 'Add', 'up, large')],
      { inputs: [f32('small', 1, 'n1'), f32('large', 1, 'n2')] },
    ),
    'must be at least 400': model([op('y', 'Conv', 'x, w')], {
      inputs: [f32('x', 1, 1, 'samples')],
      initializers: [ones('w', 2, 1, 400)],
    }),
    'index a table of 7 positions': model(
      [op('n', 'Size', 'x'), op('count', 'Range', 'zero, n, one'), op('y', 'Gather', 'table, count')],
      {
        inputs: [f32('x', 1, 'seq')],
        initializers: [
          ones('table', 7),
          makeTensor('zero', 'int64', [], [0]),
          makeTensor('one', 'int64', [], [1]),
        ],
      },
    ),
    'must be at most 6': model(
      [
        op('n', 'Shape', 'x', { start: 1 }),
        op('positions', 'Slice', 'table, zero, n'),
        op('y', 'Add', 'x, positions'),
      ],
      {
        inputs: [f32('x', 1, 'seq')],
        initializers: [ones('table', 6), ints('zero', 0)],
      },
    ),
  };
  test.each(Object.entries(cases))('%s', async (_, given) => {
    const { verdict, build: built } = await build(given);
    expect(verdict).toBe('builds');
    for (const { min, opt, max, source } of built.profile) {
      expect(source).toBe('trial');
      expect(new Set([min, opt, max].map(String)).size).toBe(3);
    }
    const index = indexModel(given);
    const shapesAt = (bound) => new Map(built.profile.map((range) => [range.name, range[bound]]));
    for (const bound of ['min', 'opt', 'max'])
      expect(inferShapes(index, { inputShapes: shapesAt(bound) }).conflicts).toEqual([]);
  });

  test('weights fix, such as the channels of a convolution', async () => {
    const inputs = [f32('x', 'batch', 'channels', 'height', 'width')];
    expect(
      await build(model([op('y', 'Conv', 'x, w')], { inputs, initializers: [ones('w', 4, 3, 3, 3)] })),
    ).toMatchObject({
      verdict: 'builds',
      build: { builds: 1, profile: [{ min: [1, 3, 64, 64], opt: [2, 3, 128, 128], max: [4, 3, 256, 256] }] },
    });
  });
});

describe('a profile', () => {
  const flatten = model([op('y', 'Reshape', 'x, shape')], {
    inputs: [f32('x', 'batch', 4, 2)],
    initializers: [ints('shape', 1, 8)],
  });
  const range = (...batches) => [
    [{ name: 'x', min: [batches[0], 4, 2], opt: [batches[1], 4, 2], max: [batches[2], 4, 2] }],
  ];

  test('cannot be found when a Reshape takes the batch as fixed', async () => {
    expect((await build(flatten)).blamed).toEqual({ y: 'fixed-size-in-dynamic-model' });
  });

  test('is not bent to the one batch that a Reshape takes', async () => {
    const forThree = { ...flatten, graph: { ...flatten.graph, initializers: [ints('shape', 3, 8)] } };
    expect((await build(forThree)).blamed).toEqual({ y: 'fixed-size-in-dynamic-model' });
  });

  test('that is given is used as it is, and blamed when it does not fit', async () => {
    expect(await build(flatten, { profiles: range(1, 1, 1) })).toMatchObject({
      verdict: 'builds',
      build: { profile: [{ source: 'given' }] },
    });
    const { blamed, explanations } = await build(flatten, { profiles: range(1, 3, 4) });
    expect(blamed).toEqual({ y: 'bad-profile' });
    expect(explanations).toContain('x at 3x4x2');
  });

  test('that fails only at its max builds, with a warning', async () => {
    const { verdict, warnings } = await build(flatten, { profiles: range(1, 1, 3) });
    expect(verdict).toBe('builds');
    expect(warnings).toMatchObject([{ rule: 'profile-bound', nodes: [{ name: 'y' }] }]);
  });

  test('that is too large is one blocker, and so is a workspace that is too small', async () => {
    const convolutions = model([op('a', 'Conv', 'x, w'), op('y', 'Conv', 'a, w')], {
      inputs: [f32('x', 'batch', 4, 'h', 'w')],
      initializers: [ones('w', 4, 4, 7, 7)],
    });
    const at = (...shape) => [[{ name: 'x', min: shape, opt: shape, max: shape }]];
    const huge = await build(convolutions, { profiles: at(2e6, 4, 2e6, 2e6) });
    expect(huge.blockers).toMatchObject([{ rule: 'tensor-too-large' }]);
    const cramped = await build(convolutions, {
      profiles: at(64, 4, 2000, 2000),
      settings: { ...DEFAULT_SETTINGS, workspaceBytes: 1024 },
    });
    expect(cramped.blockers).toMatchObject([
      { rule: 'out-of-memory', node: null, explanation: expect.stringContaining('workspace') },
    ]);
  });

  test('gives one size to all dimensions named "?", as TensorRT demands', async () => {
    const nodes = [op('a', 'Relu', 'x'), op('b', 'Relu', 'z')];
    const parts = { inputs: [f32('x', '?', 4, 2), f32('z', 3, '?')], outputs: [output('a'), output('b')] };
    expect(await build(model(nodes, parts), { profiles: range(5, 6, 7) })).toMatchObject({
      verdict: 'builds',
      build: { builds: 1, profile: [{ name: 'x' }, { name: 'z', min: [3, 5], max: [3, 7] }] },
    });
  });

  test('that names no input is wrong usage', async () => {
    await expect(build(flatten, { profiles: [[{ ...range(1, 1, 1)[0][0], name: 'z' }]] })).rejects.toThrow(
      'no input called z',
    );
  });

  test.each([
    ['Split', [op('a, b, y', 'Split', 'x, sizes', { axis: 1 })], ['batch', 'length'], [6, 5, 5]],
    ['Resize', [op('y', 'Resize', 'x, , , sizes')], ['batch', 3, 8], [2, 3, 8]],
  ])('holds values for a %s that follow the open sizes of its input', async (_, nodes, shape, opt) => {
    const inputs = [f32('x', ...shape), tensorInfo('sizes', 'int64', [3])];
    expect(await build(model(nodes, { inputs }))).toMatchObject({
      verdict: 'builds',
      warnings: [],
      build: { builds: 1, profile: [{ name: 'x' }, { name: 'sizes', opt }] },
    });
  });

  test('holds values for a shape tensor, and gives no verdict when none fit', async () => {
    const inputs = [f32('x', 3, 5, 7), tensorInfo('shape', 'int64', [2])];
    const reshape = op('flat', 'Reshape', 'x, shape');
    expect(await build(model([reshape], { inputs }))).toMatchObject({
      verdict: 'builds',
      build: { profile: [{ kind: 'values' }] },
    });
    const strict = model([reshape, op('y', 'MatMul', 'flat, w')], {
      inputs,
      initializers: [makeTensor('w', 'float32', [21, 2])],
    });
    expect(await build(strict)).toMatchObject({
      verdict: 'unchecked',
      blockers: [],
      build: { reason: expect.stringContaining('--optShapes') },
    });
  });
});
