import { expect, test } from 'vitest';
import { makeFunction } from '../../../e2e/testing/make-function.ts';
import { makeGraph, makeModel, makeNode, makeTensor, tensorInfo } from './make.ts';
import { indexModel, NO_TENSOR } from './model-index.ts';
import { sortNodes } from './node-order.ts';
import { ancestorsOf, extractSubgraph } from './subgraph.ts';

const info = (name) => tensorInfo(name, 'float32', [2]);
const branch = (read) => makeGraph({ nodes: [makeNode('Abs', [read], ['out'])], outputs: [info('out')] });

const model = makeModel(
  {
    inputs: [info('x'), info('w'), tensorInfo('flag', 'bool', [])],
    initializers: [makeTensor('w', 'float32', [2])],
    nodes: [
      makeNode(
        'If',
        ['flag'],
        ['chosen'],
        { then_branch: branch('sum'), else_branch: branch('w') },
        { name: 'if' },
      ),
      makeNode('Constant', [], ['one'], { value: makeTensor('', 'float32', [], 1) }),
      makeNode('Add', ['x', 'one'], ['sum']),
      makeNode('Twice', ['chosen', '', 'one'], ['y'], {}, { domain: 'local' }),
    ],
    outputs: [info('y')],
  },
  {
    functions: [
      makeFunction({
        name: 'Twice',
        domain: 'local',
        inputs: ['a'],
        outputs: ['b'],
        nodes: [makeNode('Add', ['a', 'a'], ['b'])],
      }),
    ],
  },
);
const index = indexModel(model);
const names = (tensors) => tensors.map((id) => (id === NO_TENSOR ? null : index.tensors[id].name));

test('scopes, captures, calls and omitted inputs are resolved', () => {
  expect(index.scopes.map(({ path }) => path)).toEqual([
    [],
    ['Twice'],
    ['if.then_branch'],
    ['if.else_branch'],
  ]);
  expect(names(index.scopes[0].inputs)).toEqual(['x', 'flag']);
  expect(names(index.nodes[0].captures)).toEqual(['sum', 'w']);
  expect(names(index.nodes[3].inputs)).toEqual(['chosen', null, 'one']);
  expect(index.nodes[3].callee).toBe(1);
});

test('a node comes after what its bodies read', () => {
  expect(sortNodes(index, 0)).toEqual({ order: [1, 2, 0, 3], cycles: [] });
});

test('a cycle, a name written twice and a name never written are all described', () => {
  const nodes = [
    makeNode('Add', ['b', 'nowhere'], ['a']),
    makeNode('Abs', ['a'], ['b']),
    makeNode('Abs', ['a'], ['b']),
  ];
  const broken = indexModel(makeModel({ nodes }));
  expect(sortNodes(broken, 0).cycles).toEqual([[0, 1]]);
  expect(broken.tensors.map(({ name, origin, duplicateOf }) => [name, origin, duplicateOf])).toEqual([
    ['a', 'node', null],
    ['b', 'node', null],
    ['b', 'node', 1],
    ['nowhere', 'missing', null],
  ]);
});

test('a reversed chain of 100,000 nodes is sorted', () => {
  const nodes = Array.from({ length: 100_000 }, (_, at) => makeNode('Abs', [`t${at + 1}`], [`t${at}`]));
  expect(sortNodes(indexModel(makeModel({ nodes })), 0).order[0]).toBe(99_999);
});

test('a piece keeps its constants, weights and functions, and its cut edges become inputs', () => {
  const piece = extractSubgraph(index, [0, 3], { typeOf: () => info('').type }).model;
  expect(piece.graph.nodes.map(({ op }) => op)).toEqual(['Constant', 'If', 'Twice']);
  expect(piece.graph.inputs).toEqual([tensorInfo('flag', 'bool', []), info('sum')]);
  expect(piece.graph.outputs).toEqual([info('y')]);
  expect(piece.graph.initializers).toEqual(model.graph.initializers);
  expect(piece.functions).toEqual(model.functions);
  expect(extractSubgraph(index, [2]).model).toMatchObject({
    functions: [],
    graph: { outputs: [{ name: 'sum' }] },
  });
  expect(ancestorsOf(index, index.nodes[0].outputs)).toEqual(new Set([0, 1, 2]));
});
