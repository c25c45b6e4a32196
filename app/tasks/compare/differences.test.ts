import { expect, test } from 'vitest';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import { installationNamed } from '../../runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { checkModel } from '../check/check-model.ts';
import { findDifferences } from './differences.ts';

/** One node, so that the real verdicts on its variants can stand for those of several releases on one model. */
const variant = (op, size = 2, initializers = []) =>
  makeModel({
    inputs: [tensorInfo('x', 'float32', [size])],
    nodes: [makeNode(op, ['x'], ['y'])],
    outputs: [tensorInfo('y', 'float32')],
    initializers,
  });

const check = (model) =>
  checkModel(model, { modelPath: '/nowhere/model.onnx', toolchain: makeToolchain(installationNamed('1.7')) });

test('tells other outputs, a dissenter in between, and a blocker of no node', async () => {
  const absent = { kind: 'external', folder: '/nowhere', location: 'absent.bin', offset: 0, length: 8 };
  const weightless = variant('Relu', 2, [{ ...makeTensor('w', 'float32', [2]), storage: absent }]);
  const [good, wider, refused, faulty] = await Promise.all(
    [variant('Relu'), variant('Relu', 3), variant('NoSuchOp'), weightless].map(check),
  );
  const compare = (...results) => findDifferences(indexModel(variant('Relu')), results);

  expect(compare(good, good)).toEqual([]);
  expect(compare(good, null, wider)).toMatchObject([
    { node: 0, change: 'tensors', answers: [{ summary: 'float32[2]' }, null, { summary: 'float32[3]' }] },
  ]);
  expect(compare(good, refused, good)).toMatchObject([{ node: 0, change: 'differs' }]);
  expect(compare(faulty, good)).toMatchObject([
    { node: null, change: 'fixed', answers: [{ stage: 'file' }, { rule: null }] },
  ]);
});
