import { expect, test } from 'vitest';
import { modelWithCustomOp, ROI_POOL } from '../../../../e2e/testing/custom-op-model.ts';
import { customOutputsOf } from '../../../model/declarations/declared-shapes.ts';
import { makeModel, makeNode, tensorInfo } from '../../../model/onnx/make.ts';
import { seededInputs } from '../../../runtime/data/seeded-inputs.ts';
import { pinShapes } from './pin-shapes.ts';

const modelWith = (open) =>
  makeModel({
    nodes: [makeNode('Relu', ['image'], ['y']), makeNode('Relu', ['other'], ['z'])],
    inputs: [tensorInfo('image', 'float32', [open, 3, open, open]), tensorInfo('other', 'float32', [open])],
    outputs: [tensorInfo('y', 'float32', [open, 3, open, open]), tensorInfo('z', 'float32', [open])],
  });

test.each(['?', '-1', 'None'])(
  'dimensions that are all called %s are pinned and seeded one by one',
  (open) => {
    const { graph } = pinShapes(modelWith(open), [{ name: 'image', dims: [1, 3, 224, 224] }]).model;
    const pinned = [[1, 3, 224, 224], [open]];
    expect([graph.inputs, graph.outputs].map((ends) => ends.map(({ type }) => type.shape))).toEqual([
      pinned,
      pinned,
    ]);
    expect(seededInputs(modelWith(open)).map(({ dims }) => dims)).toEqual([[1, 3, 64, 64], [1]]);
    const shapes = new Map([['image', [2, 3, 8, 8]]]);
    expect(seededInputs(modelWith(open), { shapes })[1].dims).toEqual([1]);
  },
);

test('a size of 0 is refused', () => {
  expect(() => pinShapes(modelWith('?'), [{ name: 'other', dims: [0] }])).toThrow('1 or more');
});

test('the outputs behind a declared operator get their sizes', () => {
  const { graph } = modelWithCustomOp();
  const model = makeModel({ ...graph, outputs: [tensorInfo('scores', 'float32', ['rows', 'classes'])] });
  const shapes = [{ name: 'rois', dims: [3, 5] }];
  const [output] = pinShapes(model, shapes, customOutputsOf([ROI_POOL])).model.graph.outputs;
  expect(output.type.shape).toEqual([3, 560]);
});

test('a real name cannot have two sizes', () => {
  expect(() => pinShapes(modelWith('n'), [{ name: 'image', dims: [1, 3, 224, 224] }])).toThrow(
    'cannot be both 1 and 224',
  );
});
