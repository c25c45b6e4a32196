import { makeModel, makeNode, tensorInfo } from '../../app/model/onnx/make.ts';

/** Nothing says what RoIPool gives out, so the two nodes after it cannot be checked until it is declared. */
export function modelWithCustomOp() {
  return makeModel({
    nodes: [
      makeNode(
        'RoIPool',
        ['features', 'rois'],
        ['pooled'],
        { pooled_h: 7, pooled_w: 5, scale: 0.25 },
        { name: 'pool', domain: 'acme' },
      ),
      makeNode('Flatten', ['pooled'], ['flat'], {}, { name: 'flatten' }),
      makeNode('Softmax', ['flat'], ['scores'], {}, { name: 'softmax' }),
    ],
    inputs: [
      tensorInfo('features', 'float32', [1, 16, 'height', 'width']),
      tensorInfo('rois', 'float32', ['count', 5]),
    ],
    outputs: [tensorInfo('scores', 'float32')],
  });
}

export const ROI_POOL = {
  op: 'RoIPool',
  outputs: [{ dtype: 'float32', shape: ['in1[0]', 'in0[1]', 'attr.pooled_h', 'attr.pooled_w'] }],
} as const;
