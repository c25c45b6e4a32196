import { expect, test } from 'vitest';
import { fixBench } from '../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';
import { makeGraph, makeNode, tensorInfo } from '../../model/onnx/make.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { tryFp16 } from '../fix/tools/to-fp16.ts';

const { check, newProver } = fixBench();

/** Converts, proves and builds. Returns each operator with the type that it computes in. */
async function converted(before) {
  const { step, model } = await tryFp16(newProver(), before);
  expect([step.proof.outcome, step.proof.reason, (await check(model)).verdict]).toEqual([
    'proved',
    '',
    'builds',
  ]);
  expect(step.proof.cosine).toBeGreaterThan(0.9999);
  expect([model.graph.inputs, model.graph.outputs]).toEqual([before.graph.inputs, before.graph.outputs]);
  const index = indexModel(model);
  const { types } = inferShapes(index);
  const layers = index.nodes.filter(({ node }) => node.op !== 'Cast');
  return { model, layers: layers.map(({ node, outputs }) => `${node.op} ${types[outputs[0]].dtype}`) };
}

test("halves layers and weights, and leaves Resize's scales and an output that is read again right", async () => {
  const { model, layers } = await converted(
    sketch((s) => {
      const features = s.node('Relu', [
        s.node('Conv', [s.input(['batch', 3, 8, 8]), s.weights([4, 3, 3, 3])]),
      ]);
      return [features, s.node('Resize', [features, '', s.constant([1, 1, 2, 2])])];
    }),
  );
  expect(layers).toEqual(['Conv float16', 'Relu float16', 'Resize float16']);
  expect(model.graph.initializers.map(({ dtype }) => dtype).sort()).toEqual(['float16', 'float32']);
});

test('keeps a sum of squares that would overflow in FP32, and returns to FP16 after it', async () => {
  const { layers } = await converted(
    sketch((s) => {
      const x = s.node('MatMul', [s.input(['batch', 8]), s.weights([8, 8], 'float32', -400, 400)]);
      const meanSquare = s.node('ReduceMean', [s.node('Pow', [x, s.constant(2)]), s.ints(-1)]);
      const root = s.node('Sqrt', [s.node('Add', [meanSquare, s.constant(1e-3)])]);
      return s.node('Mul', [s.node('Div', [x, root]), s.weights([8])]);
    }),
  );
  expect(layers).toEqual([
    'MatMul float16',
    'Pow float32',
    'ReduceMean float32',
    'Add float32',
    'Sqrt float32',
    'Div float32',
    'Mul float16',
  ]);
});

test('keeps a mask of -3e38 in FP32 up to its Softmax', async () => {
  const { layers } = await converted(
    sketch((s) => {
      const scores = s.node('MatMul', [s.input([4, 8]), s.weights([8, 8])]);
      const masked = s.node('Where', [s.input([4, 8], 'bool'), scores, s.constant(-3e38)]);
      return s.node('MatMul', [s.node('Softmax', [masked]), s.weights([8, 2])]);
    }),
  );
  expect(layers).toEqual(['MatMul float16', 'Where float32', 'Softmax float32', 'MatMul float16']);
});

test('leaves quantised layers alone, whether as Q/DQ or as levels', async () => {
  const { layers } = await converted(
    sketch((s) => {
      const dequantised = s.node('DequantizeLinear', [
        s.weights([8, 8], 'int8', -128, 128),
        s.constant(0.01),
        s.constant(0, 'int8'),
      ]);
      const levels = s.node('Reshape', [s.node('MatMul', [s.input([4, 8]), dequantised]), s.ints(32, 1)]);
      return s.node('MatMul', [levels, s.stored('float32', [1, 3], [100, -127, 5])]);
    }),
  );
  expect(layers).toEqual(['DequantizeLinear float32', 'MatMul float32', 'Reshape float16', 'MatMul float32']);
});

test('converts inside branches, whose results stay FP32', async () => {
  const { layers } = await converted(
    sketch((s) => {
      const hidden = s.node('MatMul', [s.input([2, 4]), s.weights([4, 4])]);
      const branch = (op) =>
        makeGraph({ nodes: [makeNode(op, [hidden], [op])], outputs: [tensorInfo(op, 'float32', [2, 4])] });
      return s.node('If', [s.input([], 'bool')], {
        then_branch: branch('Tanh'),
        else_branch: branch('Softplus'),
      });
    }),
  );
  expect(layers).toEqual(['MatMul float16', 'If float32', 'Tanh float16', 'Softplus float32']);
});

test('a conversion that overflows fails its proof', async () => {
  const model = sketch((s) =>
    s.node('MatMul', [s.input([4, 64]), s.weights([64, 4], 'float32', -60000, 60000)]),
  );
  expect((await tryFp16(newProver(), model)).step).toMatchObject({
    kept: false,
    proof: { outcome: 'failed' },
  });
});
