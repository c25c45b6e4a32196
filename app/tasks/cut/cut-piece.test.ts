import { expect, it } from 'vitest';
import { fixBench } from '../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';
import { makeGraph, makeModel, makeNode as node, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { seededInputs } from '../../runtime/data/seeded-inputs.ts';
import { classifier } from '../../session/samples/models.ts';
import { cutPiece } from './cut-piece.ts';
import { outlineOf } from './outline.ts';

const { check, runtime } = fixBench();

function cutter(model) {
  const index = indexModel(model);
  const source = { index, shapes: inferShapes(index), check: null };
  const ids = (names) => names.map((name) => index.tensors.find((tensor) => tensor.name === name).id);
  return {
    index,
    nodes: (...nodes) => cutPiece(source, { kind: 'nodes', nodes }),
    between: (from, to) => cutPiece(source, { kind: 'between', from: ids(from), to: ids(to) }),
  };
}

const ports = (list) => list.map(({ name, type }) => `${name} ${type}`);
const x = tensorInfo('x', 'float32', ['batch', 'seq', 8]);

it('gives two halves that compute what the whole does', async () => {
  const whole = classifier();
  const middle = whole.graph.nodes.find(({ op }) => op === 'MaxPool').outputs[0];
  const front = cutter(whole).between([], [middle]).model;
  const back = cutter(whole).between([middle], []).model;
  expect(outlineOf(back).inputs).toEqual([
    { name: middle, type: 'float32[batch, 16, ceil(height/4), ceil(width/4)]' },
  ]);
  expect(front.graph.nodes.length + back.graph.nodes.length).toBe(whole.graph.nodes.length);

  const run = async (model, feed) => (await runtime.run(model, [feed]))[0].outputs;
  const feed = seededInputs(whole);
  const [joined] = await run(back, await run(front, feed));
  expect(readNumbers(joined)).toEqual(readNumbers((await run(whole, feed))[0]));
});

it('brings along the weights and the shape arithmetic that a selection needs', () => {
  const { nodes } = cutter(
    makeModel({
      inputs: [x],
      initializers: [makeTensor('w', 'float32', [8, 8]), makeTensor('heads', 'int64', [2], [2, 4])],
      nodes: [
        node('Relu', ['x'], ['hidden']),
        node('Identity', ['w'], ['shared']),
        node('Shape', ['hidden'], ['lead'], { end: 2 }),
        node('Concat', ['lead', 'heads'], ['target'], { axis: 0 }),
        node('MatMul', ['hidden', 'shared'], ['product']),
        node('Reshape', ['product', 'target'], ['y']),
      ],
    }),
  );
  const { inputs, outputs } = outlineOf(nodes(4, 5).model);
  expect(ports(inputs)).toEqual(['hidden float32[batch, seq, 8]']);
  expect(ports(outputs)).toEqual(['y float32[batch, seq, 2, 4]']);
});

it('keeps a computed constant constant', () => {
  const { nodes } = cutter(
    makeModel({
      inputs: [x, tensorInfo('like', 'float32', [4, 2])],
      nodes: [node('Shape', ['like'], ['target']), node('Reshape', ['x', 'target'], ['y'])],
    }),
  );
  const { graph } = nodes(1).model;
  expect(graph.inputs.map(({ name }) => name)).toEqual(['x']);
  expect([...readNumbers(graph.initializers[0])]).toEqual([4, 2]);
});

it('takes the whole If for a node in a branch, with what the branch reads', () => {
  const branch = (op, name) => makeGraph({ nodes: [node(op, ['hidden'], [name])], outputs: [{ name }] });
  const { nodes, index } = cutter(
    makeModel({
      inputs: [x, tensorInfo('c', 'bool', [])],
      nodes: [
        node('Relu', ['x'], ['hidden']),
        node('If', ['c'], ['y'], { then_branch: branch('Neg', 'a'), else_branch: branch('Abs', 'b') }),
      ],
    }),
  );
  const { model } = nodes(index.nodes.find((entry) => entry.node.op === 'Neg').id);
  expect(model.graph.nodes.map(({ op }) => op)).toEqual(['If']);
  expect(ports(outlineOf(model).inputs)).toEqual(['c bool[]', 'hidden float32[batch, seq, 8]']);
});

it('gives a piece that builds when it ends behind a table of UINT8', async () => {
  const table = (s) =>
    s.node('Transpose', [s.node('Gather', [s.weights([9, 4], 'uint8', 0, 256), s.input([3], 'int64')])]);
  const whole = sketch((s) =>
    s.node('DequantizeLinear', [table(s), s.constant(0.1), s.constant(7, 'uint8')]),
  );
  const { model } = cutter(whole).nodes(0, 1);
  expect(ports(outlineOf(model).outputs)).toEqual(['transpose1_out0 uint8[4, 3]']);
  expect((await check(model)).verdict).toBe('builds');
  const run = async (piece) => readNumbers((await runtime.run(piece, [seededInputs(whole)]))[0].outputs[0]);
  expect(await run(model)).toEqual(await run(sketch(table)));
});

it('says so when it has to guess a type', () => {
  const { model, warnings } = cutter(
    makeModel({ inputs: [x], nodes: [node('Mystery', ['x'], ['y'])] }),
  ).nodes(0);
  expect(ports(outlineOf(model).outputs)).toEqual(['y float32[?, ?, ?]']);
  expect(warnings).toEqual([expect.stringMatching(/"y" is not known.*a guess/)]);
});

it.each([
  [[], ['x'], /"x" is an input or a weight/],
  [['c'], ['a'], /"c" does not lead to the end/],
  [['a'], ['y'], /"a" comes from a node whose other outputs are needed/],
  [['c'], [], /"c" does not lead to the end/],
])('refuses a cut from %j to %j', (from, to, message) => {
  const { between } = cutter(
    makeModel({
      inputs: [x],
      nodes: [
        node('Split', ['x'], ['a', 'b'], { axis: 2, num_outputs: 2 }),
        node('Add', ['a', 'b'], ['y']),
        node('Neg', ['x'], ['c']),
      ],
      outputs: [{ name: 'y' }],
    }),
  );
  expect(() => between(from, to)).toThrow(message);
});
