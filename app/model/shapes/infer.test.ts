import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { makeFunction } from '../../../e2e/testing/make-function.ts';
import { floats, makeGraph, makeModel, makeNode as node, makeTensor, tensorInfo } from '../onnx/make.ts';
import { indexModel } from '../onnx/model-index.ts';
import { findContradictions } from './contradictions.ts';
import { inferShapes } from './infer.ts';
import { shapeTable } from './shape-table.ts';
import { formatElement, formatType } from './types/inferred-type.ts';

const ints = (name, ...values) => makeTensor(name, 'int64', [values.length], values);
const int = (name, value) => makeTensor(name, 'int64', [], [value]);
const real = (name, value) => makeTensor(name, 'float32', [], [value]);
const input = (name, ...shape) => tensorInfo(name, 'float32', shape);
const outputs = (...names) => names.map((name) => ({ name }));
const END = 2n ** 63n - 1n;

const image = input('x', 'batch', 3, 'height', 'width');
const tokens = input('x', 'batch', 'seq', 64);

/** Each part is an input, an initializer or a node. */
function modelOf(parts, fields) {
  return makeModel(
    {
      inputs: parts.filter((part) => 'type' in part),
      initializers: parts.filter((part) => 'storage' in part),
      nodes: parts.filter((part) => 'op' in part),
    },
    fields,
  );
}

function infer(model, options) {
  const index = indexModel(model);
  const shapes = inferShapes(index, options);
  const typeOf = (name) => shapes.types[index.tensors.findLast((tensor) => tensor.name === name).id];
  return { ...shapes, index, shapes, typeOf, text: (name = 'y') => formatType(typeOf(name)) };
}

const sizeOf = (axis, name) => [node('Shape', ['x'], [name], { start: axis, end: axis + 1 })];

describe('one operator', () => {
  it.each([
    [
      'float32[batch, 8, ceil(height/2), ceil(width/2)]',
      18,
      [
        image,
        makeTensor('w', 'float32', [8, 3, 7, 7]),
        node('Conv', ['x', 'w'], ['y'], { strides: [2, 2], pads: [3, 3, 3, 3] }),
      ],
    ],
    [
      'float32[batch, 4, 2*height, 2*width]',
      18,
      [
        image,
        makeTensor('w', 'float32', [3, 4, 4, 4]),
        node('ConvTranspose', ['x', 'w'], ['y'], { strides: [2, 2], pads: [1, 1, 1, 1] }),
      ],
    ],
    [
      'float32[batch, 3, ceil(height/2), ceil(width/2)]',
      18,
      [image, node('MaxPool', ['x'], ['y'], { kernel_shape: [2, 2], strides: [2, 2], ceil_mode: 1 })],
    ],
    [
      'float32[batch, 3, 2*height, floor(width/2)]',
      7,
      [image, node('Upsample', ['x'], ['y'], { scales: floats([1, 1, 2, 0.5]) })],
    ],
    ['float32[batch, 3*height*width]', 18, [image, node('Flatten', ['x'], ['y'])]],
    [
      'float32[batch, seq, 4, 16]',
      18,
      [tokens, ints('to', 0, 0, 4, -1), node('Reshape', ['x', 'to'], ['y'])],
    ],
    ['float32[batch*seq, 64]', 4, [tokens, node('Reshape', ['x'], ['y'], { shape: [-1, 64] })]],
    [
      'float32[batch, seq - 1, 64]',
      9,
      [tokens, node('Slice', ['x'], ['y'], { starts: [1], ends: [END], axes: [1] })],
    ],
    [
      'float32[batch, 1, 64]',
      18,
      [tokens, ints('a', -1), ints('b', END), ints('c', 1), node('Slice', ['x', 'a', 'b', 'c'], ['y'])],
    ],
    ['float32[batch, seq + 3, 64]', 2, [tokens, node('Pad', ['x'], ['y'], { pads: [0, 1, 0, 0, 2, 0] })]],
    [
      'float32[batch, seq, 20]',
      18,
      [tokens, node('Split', ['x'], ['a', 'b', 'y'], { axis: -1, num_outputs: 3 })],
    ],
    ['float32[batch, 64]', 11, [tokens, node('ReduceMean', ['x'], ['y'], { axes: [1], keepdims: 0 })]],
    [
      'float32[batch, seq, seq]',
      18,
      [tokens, node('Einsum', ['x', 'x'], ['y'], { equation: '...ik,...jk->...ij' })],
    ],
    [
      'float32[batch, seq, 2, 5]',
      14,
      [tokens, node('LSTM', ['x'], ['y'], { layout: 1, hidden_size: 5, direction: 'bidirectional' })],
    ],
    [
      'float32[max(batch, rows), seq, 64]',
      18,
      [tokens, input('z', 'rows', 1, 1), node('Add', ['x', 'z'], ['y'])],
    ],
    ['float32[x.shape[0], x.shape[1]]', 18, [input('x', null, '?'), node('Relu', ['x'], ['y'])]],
    [
      'float32[batch, k[0], 64]',
      18,
      [tokens, tensorInfo('k', 'int64', [1]), node('TopK', ['x', 'k'], ['y', 'i'], { axis: 1 })],
    ],
    ['int64[2, n ≤ batch*seq]', 18, [input('x', 'batch', 'seq'), node('NonZero', ['x'], ['y'])]],
    ['float32[n ≤ seq]', 18, [input('x', 'seq'), node('Unique', ['x'], ['y'])]],
    [
      'int64[n ≤ 80*min(boxes, 10), 3]',
      18,
      [
        input('b', 1, 'boxes', 4),
        input('s', 1, 80, 'boxes'),
        ints('most', 10),
        node('NonMaxSuppression', ['b', 's', 'most'], ['y']),
      ],
    ],
    [
      'float32[batch, seq, 48]',
      18,
      [tokens, node('MatMulNBits', ['x'], ['y'], { N: 48 }, { domain: 'com.microsoft' })],
    ],
    ['?', 18, [tokens, node('constructor', ['x'], ['y'])]],
  ])('gives %s', (expected, opset, parts) => {
    const { text, conflicts } = infer(modelOf(parts, { opset }));
    expect(text()).toBe(expected);
    expect(conflicts).toEqual([]);
  });

  it('does not guess the rank of a Squeeze over open dimensions', () => {
    expect(infer(modelOf([input('x', 'batch', 1, 4), node('Squeeze', ['x'], ['y'])])).text()).toBe('float32');
  });

  it('names the node that a size comes from', () => {
    const { sizes } = infer(modelOf([tokens, node('Relu', ['x'], ['r']), node('NonZero', ['r'], ['y'])]));
    expect(sizes).toMatchObject([{ name: 'n', node: 1, cause: 'data' }]);
  });

  it('gives each of two like nodes its own size and its own conflict', () => {
    const twice = (op, inputs) => ['a', 'b'].map((end) => node(op, inputs, [op + end]));
    const { text, conflicts } = infer(
      modelOf([input('x', 4), int('z', 1), ...twice('NonZero', ['x']), ...twice('Add', ['x', 'z'])]),
    );
    expect([text('NonZeroa'), text('NonZerob')]).toEqual(['int64[1, n ≤ 4]', 'int64[1, n2 ≤ 4]']);
    expect(conflicts).toMatchObject([{ node: 2 }, { node: 3 }]);
  });

  it('does not give a size the name of an input dimension', () => {
    expect(infer(modelOf([input('x', 'n'), node('NonZero', ['x'], ['y'])])).text()).toBe('int64[1, n2 ≤ n]');
  });
});

describe('values', () => {
  it("follow PyTorch's expand", () => {
    const { text, typeOf } = infer(
      modelOf([
        tokens,
        input('z', 1, 1, 8),
        ints('minus', -1),
        ints('one', 1),
        ...sizeOf(1, 'seq'),
        node('Concat', ['seq', 'seq', 'minus'], ['wanted'], { axis: 0 }),
        node('Equal', ['wanted', 'minus'], ['keep']),
        node('Where', ['keep', 'one', 'wanted'], ['target']),
        node('Expand', ['z', 'target'], ['y']),
      ]),
    );
    expect(typeOf('target').values.map(formatElement)).toEqual(['seq', 'seq', '1']);
    expect(text()).toBe('float32[seq, seq, 8]');
  });

  const throughFloats = (...steps) =>
    infer(
      modelOf([
        image,
        real('c', 32),
        real('third', 1 / 3),
        ...sizeOf(2, 'h'),
        node('Cast', ['h'], ['f'], { to: 1 }),
        ...steps,
        node('Cast', ['g'], ['size'], { to: 7 }),
        node('ConstantOfShape', ['size'], ['y']),
      ]),
    ).text();

  it('follow float arithmetic that is exact', () => {
    const steps = [
      node('Div', ['f', 'c'], ['a']),
      node('Ceil', ['a'], ['b']),
      node('Mul', ['b', 'c'], ['g']),
    ];
    expect(throughFloats(...steps)).toBe('float32[32*ceil(height/32)]');
  });

  it('stop at float arithmetic that rounds', () => {
    expect(throughFloats(node('Mul', ['f', 'third'], ['g']))).toBe('float32[n]');
  });

  it('divide integers towards zero', () => {
    const { typeOf } = infer(modelOf([ints('a', -7, 7), int('b', 2), node('Div', ['a', 'b'], ['y'])]));
    expect(typeOf('y').values).toEqual([-3, 3]);
  });

  it('stay small however often a size is squared', () => {
    const squares = Array.from({ length: 200 }, (_, at) => [
      node('Mul', [`v${at}`, `v${at}`], [`s${at}`]),
      node('Add', [`s${at}`, 'w'], [`v${at + 1}`]),
    ]);
    const { text } = infer(
      modelOf([
        image,
        ...sizeOf(2, 'v0'),
        ...sizeOf(3, 'w'),
        ...squares.flat(),
        node('ConstantOfShape', ['v200'], ['y']),
      ]),
    );
    expect(text()).toBe('float32[n]');
  });
});

describe('bodies and functions', () => {
  const branch = (...nodes) => makeGraph({ nodes, outputs: outputs(nodes.at(-1).outputs[0]) });
  const branches = {
    then_branch: branch(node('Relu', ['x'], ['a'])),
    else_branch: branch(node('Concat', ['x', 'x'], ['b'], { axis: 0 })),
  };

  it('bounds what the branches of an If disagree on', () => {
    const model = modelOf([
      input('x', 'seq', 4),
      tensorInfo('c', 'bool', []),
      node('If', ['c'], ['y'], branches),
    ]);
    expect(infer(model).text()).toBe('float32[n ≤ 2*seq, 4]');
  });

  it('takes the one branch of a constant condition', () => {
    const model = modelOf([
      input('x', 'seq', 4),
      makeTensor('c', 'bool', [], [0]),
      node('If', ['c'], ['y'], branches),
    ]);
    expect(infer(model).text()).toBe('float32[2*seq, 4]');
  });

  it('opens only the dimension that a Loop grows', () => {
    const body = makeGraph({
      inputs: outputs('i', 'going', 'grown'),
      nodes: [node('Concat', ['grown', 'x'], ['next'], { axis: 0 }), node('Relu', ['x'], ['each'])],
      outputs: outputs('going', 'next', 'each'),
    });
    const { text } = infer(
      modelOf([
        input('x', 'seq', 4),
        int('count', 5),
        node('Loop', ['count', '', 'x'], ['y', 'all'], { body }),
      ]),
    );
    expect(text('y')).toMatch(/^float32\[n\d*, 4\]$/);
    expect(text('all')).toBe('float32[5, seq, 4]');
  });

  it('scans along the axes given', () => {
    const body = makeGraph({
      inputs: outputs('row'),
      nodes: [node('Relu', ['row'], ['out'])],
      outputs: outputs('out'),
    });
    const scan = node('Scan', ['x'], ['y'], {
      body,
      num_scan_inputs: 1,
      scan_input_axes: [1],
      scan_output_axes: [-1],
    });
    expect(infer(modelOf([tokens, scan])).text()).toBe('float32[batch, 64, seq]');
  });

  it('follows a sequence item by item', () => {
    const { text } = infer(
      modelOf([
        tokens,
        ints('sizes', 60, 4),
        int('last', -1),
        node('SplitToSequence', ['x', 'sizes'], ['parts'], { axis: 2 }),
        node('SequenceAt', ['parts', 'last'], ['y']),
      ]),
    );
    expect(text('parts')).toBe('sequence<float32[batch, seq, n ≤ 60]>');
    expect(text()).toBe('float32[batch, seq, 4]');
  });

  const call = (op, from, to, attributes) => node(op, [from], [to], attributes, { domain: 'local' });
  const local = (name, ...nodes) =>
    makeFunction({ name, domain: 'local', inputs: ['in'], outputs: ['out'], nodes });

  it('infers each call of a function with its own attributes', () => {
    const twice = local(
      'Twice',
      node('Concat', ['in', 'in'], ['out'], { axis: { type: 'reference', value: 'along', typeCode: 2 } }),
    );
    const { text } = infer(
      modelOf([tokens, call('Twice', 'x', 'y', { along: 1 }), call('Twice', 'x', 'z', { along: 2 })], {
        functions: [twice],
      }),
    );
    expect([text('y'), text('z')]).toEqual(['float32[batch, 2*seq, 64]', 'float32[batch, seq, 128]']);
    expect(text('out')).toBe('float32[batch, n, n2]');
  });

  it('ends on a function that calls itself, and on calls that double forty times', () => {
    const levels = Array.from({ length: 40 }, (_, at) =>
      local(`F${at}`, call(`F${at + 1}`, 'in', 'mid'), call(`F${at + 1}`, 'mid', 'out')),
    );
    const model = modelOf([tokens, call('F0', 'x', 'y')], {
      functions: [...levels, local('F40', call('F0', 'in', 'out'))],
    });
    expect(infer(model).text()).toBe('?');
  });
});

describe('conflicts', () => {
  it.each([
    [
      'Add cannot broadcast [batch, seq, 64] with [5]: 64 and 5 differ, and neither is 1.',
      [input('z', 5), node('Add', ['x', 'z'], ['y'])],
    ],
    [
      'Add needs inputs of one type, but gets float32 and int64.',
      [int('z', 1), node('Add', ['x', 'z'], ['y'])],
    ],
    [
      "MatMul needs the first matrix's columns and the second's rows to be equal, but they are 64 and 5.",
      [input('z', 5, 2), node('MatMul', ['x', 'z'], ['y'])],
    ],
    [
      'Reshape cannot turn [batch, seq, 64] into [0, 0, 5, -1]: 64*batch*seq elements do not divide by 5*batch*seq.',
      [ints('to', 0, 0, 5, -1), node('Reshape', ['x', 'to'], ['y'])],
    ],
    ['ArgMax has axis 3, which a tensor of 3 dimensions lacks.', [node('ArgMax', ['x'], ['y'], { axis: 3 })]],
  ])('%s', (message, parts) => {
    const { conflicts, typeOf } = infer(modelOf([tokens, ...parts]));
    expect(conflicts).toMatchObject([{ node: 0, message, conditional: false }]);
    expect(typeOf('y').dtype).not.toBeNull();
  });

  it('finds the sizes at which a fixed Reshape breaks', () => {
    const model = modelOf([
      input('x', 'batch', 512),
      ints('to', 1, 512),
      node('Reshape', ['x', 'to'], ['y']),
    ]);
    expect(infer(model).conflicts).toEqual([]);
    expect(infer(model, { dimensions: new Map([['batch', 1]]) }).conflicts).toEqual([]);
    expect(infer(model, { inputShapes: new Map([['x', [2, 512]]]) }).conflicts).toMatchObject([
      { node: 0, kind: 'shape' },
    ]);
  });
});

describe('what the file declares', () => {
  const model = makeModel({
    inputs: [tokens],
    nodes: [node('Mystery', ['x'], ['m']), node('Relu', ['m'], ['y']), node('Relu', ['x'], ['stale'])],
    valueInfo: [input('m', 'batch', 'unk__1', 7), input('stale', 1, 128, 32)],
  });

  it('fills the gaps, unless it is ignored', () => {
    expect(infer(model).text()).toBe('float32[batch, n, 7]');
    expect(infer(model, { ignoreDeclared: true }).text()).toBe('?');
  });

  it('never overrides inference', () => {
    const { text, conflicts } = infer(model);
    expect(text('stale')).toBe('float32[batch, seq, 64]');
    expect(conflicts).toMatchObject([{ node: 2, kind: 'declared' }]);
  });

  it('yields to a declared custom operator', () => {
    const customOutputs = ({ node: { op } }, [x], newSize) =>
      op === 'Mystery' ? [{ dtype: 'int32', shape: [newSize(x.shape[1])] }] : null;
    expect(infer(model, { customOutputs }).text()).toBe('int32[n ≤ seq]');
  });
});

it('survives any wiring of any operators', () => {
  const OPS = `Add Concat ConstantOfShape Conv ConvTranspose DepthToSpace Einsum Expand Flatten Gather GatherND If Loop LSTM MatMul
    MaxPool Mod NonZero OneHot Pad Range ReduceProd Reshape Resize Scan Shape Slice Split SplitToSequence Squeeze Tile TopK Transpose Unsqueeze`;
  const name = fc.constantFrom('x', 'a', 'b', 'c', 'p', 'q', 'r', '', 'nowhere');
  const number = fc.oneof(fc.integer({ min: -3, max: 4 }), fc.constantFrom(2 ** 40, -(2 ** 62)));
  const attributes = fc.dictionary(
    fc.constantFrom(
      'axis',
      'axes',
      'perm',
      'kernel_shape',
      'strides',
      'pads',
      'blocksize',
      'num_scan_inputs',
    ),
    fc.oneof(number, fc.array(number, { maxLength: 4 })),
  );
  const anyNode = fc.tuple(
    fc.constantFrom(...OPS.split(/\s+/)),
    fc.array(name, { maxLength: 5 }),
    fc.subarray(['p', 'q', 'r', '']),
    attributes,
  );
  const lists = fc.tuple(
    ...['a', 'b', 'c'].map((list) =>
      fc.array(number, { maxLength: 4 }).map((values) => ints(list, ...values)),
    ),
  );
  fc.assert(
    fc.property(fc.array(anyNode, { maxLength: 5 }), lists, (nodes, constants) => {
      const { index, shapes } = infer(
        modelOf([image, ...constants, ...nodes.map((parts) => node(...parts))]),
      );
      for (const dim of shapes.types.flatMap(({ shape }) => shape ?? [])) {
        expect(
          typeof dim === 'number' ? Number.isSafeInteger(dim) && dim >= 0 : typeof dim.key === 'string',
        ).toBe(true);
      }
      expect(shapeTable(1, index, shapes).typeOf).toHaveLength(index.tensors.length);
    }),
    { seed: 8, numRuns: Number(process.env.PROPERTY_RUNS ?? 2000) },
  );
});

it('sends each type to the screen once', () => {
  const chain = Array.from({ length: 100 }, (_, at) =>
    node('Cast', [at ? `t${at - 1}` : 'x'], [`t${at}`], { to: at % 2 ? 1 : 10 }),
  );
  const { index, shapes } = infer(modelOf([tokens, ...chain]));
  const table = JSON.parse(JSON.stringify(shapeTable(1, index, shapes)));
  expect(table.types.map(formatType)).toEqual(['float32[batch, seq, 64]', 'float16[batch, seq, 64]']);
  expect(table.dimensions.map(({ name }) => name)).toEqual(['batch', 'seq']);
});

it('names only the first node whose shape TensorRT gets wrong', () => {
  const { index, shapes } = infer(
    modelOf([
      input('x', 'batch', 4),
      node('Relu', ['x'], ['a']),
      node('Relu', ['a'], ['b']),
      node('Relu', ['b'], ['y']),
    ]),
  );
  const reported = (id) => ({ dtype: 'float32', shape: [-1, index.tensors[id].name === 'a' ? 4 : 5] });
  expect(findContradictions(index, shapes, reported)).toMatchObject([{ node: 1, kind: 'shape' }]);
});
