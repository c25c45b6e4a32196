import { describe, expect, test } from 'vitest';
import { standInNode } from '../../runtime/tensorrt/plugins/stand-in.ts';
import { float, makeModel, makeNode, tensorInfo } from '../onnx/make.ts';
import { indexModel } from '../onnx/model-index.ts';
import { inferShapes } from '../shapes/infer.ts';
import { formatType } from '../shapes/types/inferred-type.ts';
import { customOutputsOf } from './declared-shapes.ts';
import { declaredOutputs } from './evaluate-declaration.ts';
import { SHIPPED_DECLARATIONS } from './shipped-declarations.ts';

const INPUTS = [
  tensorInfo('x', 'float16', ['batch', 3, 8, 'w']),
  tensorInfo('rois', 'float32', ['count', 5]),
];

/** The types of the outputs of `node`, and then of an Identity after the first. */
function typesAfter(node, outputs, more = {}) {
  const nodes = [node, makeNode('Identity', [node.outputs[0]], ['after'])];
  const index = indexModel(makeModel({ nodes, inputs: INPUTS }));
  const customOutputs = customOutputsOf([...SHIPPED_DECLARATIONS, { op: 'Op', outputs, ...more }]);
  const { types } = inferShapes(index, { customOutputs });
  return index.nodes.flatMap((entry) => entry.outputs.map((id) => formatType(types[id])));
}

const node = (attributes = {}, outputs = ['y']) => makeNode('Op', ['x', 'rois'], outputs, attributes);

test('shapes and types reach the nodes after the operator', () => {
  const shape = ['in1[0]', 'in0[1]', 'attr.h', 'ceil_div(in0[-1], attr.stride[1])'];
  const expected = 'float16[count, 3, 7, ceil(w/2)]';
  expect(typesAfter(node({ h: 7, stride: [1, 2] }), [{ dtype: 'in0', shape }])).toEqual([expected, expected]);
});

test('a run of axes follows the rank of its input', () => {
  expect(typesAfter(node(), [{ dtype: 'bool', shape: ['in0[:-2]', 'in1', 'in1[5:]'] }])[0]).toBe(
    'bool[batch, 3, count, 5]',
  );
});

test('outputs that share a size tensor share one bounded size', () => {
  const size = 'size(2, 1, in1[0])';
  const outputs = [
    { dtype: 'in1', shape: [size, '4'] },
    { dtype: 'int64', shape: [size] },
    { dtype: 'int32', shape: [] },
  ];
  expect(typesAfter(node({}, ['boxes', 'labels']), outputs).slice(0, 2)).toEqual([
    'float32[n ≤ count, 4]',
    'int64[n ≤ count]',
  ]);
});

test('an attribute falls back on its default, and a whole float or a lone number serves too', () => {
  const outputs = [{ dtype: 'int8', shape: ['attr.k', 'attr.scale', 'attr.stride[1]'] }];
  expect(
    typesAfter(node({ scale: float(2), stride: 3 }), outputs, { defaults: { k: 9, stride: 1 } })[0],
  ).toBe('int8[9, 2, 3]');
});

test('a declaration for another domain does not apply', () => {
  expect(typesAfter(node(), [{ dtype: 'int8', shape: [] }], { domain: 'vendor' })).toEqual(['?', '?']);
});

test.each([
  ['in2[0]', 'There is no in2: the node has 2 inputs'],
  ['in0[2]', 'There is no in0[2]: that input has 2 axes'],
  ['attr.constructor', 'no attribute constructor. It has list'],
  ['attr.list', 'list is a list'],
  ['attr.list[2]', 'the list is [1, 2]'],
  ['attr.half', 'half is 0.5'],
  ['attr.text', 'of the kind "string"'],
  ['in0[0] - 9', 'Axis 0 comes to -7'],
  ['floor_div(7, in0[0] - 2)', 'divides by zero'],
])('%s does not fit, and gives no guess', (term, mismatch) => {
  const declaration = { op: 'Op', outputs: [{ dtype: 'int8', shape: [term] }] };
  const given = node({ list: [1, 2], half: 0.5, text: 'a' });
  expect(declaredOutputs(declaration, given, [{ dtype: 'int8', shape: [2, 3] }], () => 0)).toEqual([
    { dtype: null, shape: null, mismatch: expect.stringContaining(mismatch) },
  ]);
});

describe('a stand-in', () => {
  const declaration = { op: 'Op', outputs: [{ dtype: 'in2', shape: ['in2[:-1]', 'in2[-1] * attr.k'] }] };

  test('carries its program, and only the inputs that this reads', () => {
    const standIn = standInNode(
      makeNode('Op', ['a', '', 'c'], ['y'], { k: 4 }, { name: 'mine' }),
      declaration,
    );
    expect(standIn).toMatchObject({ name: 'mine', inputs: ['c'], outputs: ['y'] });
    expect(new TextDecoder().decode(standIn.attributes[0].value)).toBe(
      'like 0 axes 0 0 -1 axis 0 -1 constant 4 operation 1',
    );
  });

  test('has the outputs that the node names, and then those that hold their sizes', () => {
    const scalar = { dtype: 'int32', shape: [] };
    const outputs = [scalar, scalar, { dtype: 'bool', shape: ['size(1, 2, 4)'] }, scalar];
    const standIn = standInNode(makeNode('Op', ['a'], ['', '', 'y']), { op: 'Op', outputs });
    expect(standIn.outputs).toEqual(['y', 'y/stand-in size 1']);
    expect(new TextDecoder().decode(standIn.attributes[0].value)).toBe(
      'type 4 constant 2 constant 4 size 1 type 3',
    );
  });

  test('is not made for a node that the declaration does not cover', () => {
    expect(standInNode(makeNode('Op', ['a', 'b', 'c'], ['y']), declaration)).toBeNull();
    expect(standInNode(makeNode('Op', ['a', 'b', 'c'], ['y', 'z'], { k: 4 }), declaration)).toBeNull();
  });
});
