/** One node for each operator, mode and coordinate convention that the RoI plugins serve, and its right result. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { packageRoot } from '../../../app/base/paths.ts';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../../app/model/onnx/make.ts';
import { encodeModel } from '../../../app/model/onnx/write-model.ts';

export const MAP = [2, 40, 50, 76];
export const REGIONS = 300;
const scale = 0.25;

/** `reference` is a function of roi-reference.py, or null for ONNX Runtime, which alone has ONNX's max mode. */
function align(family, mode, aligned, size, ratio) {
  const name = `${family}_${mode}_${aligned ? 'aligned' : 'legacy'}`;
  const [output_height, output_width] = size;
  const attributes = { spatial_scale: scale, output_height, output_width, sampling_ratio: ratio, mode };
  const node =
    family === 'onnx'
      ? makeNode('RoiAlign', ['features', 'boxes', 'images'], [name], {
          ...attributes,
          coordinate_transformation_mode: aligned ? 'half_pixel' : 'output_half_pixel',
        })
      : makeNode(
          'MMCVRoiAlign',
          ['features', 'rois'],
          [name],
          { ...attributes, aligned: Number(aligned) },
          { domain: 'mmcv' },
        );
  const reference = mode === 'avg' ? 'align' : { onnx: null, mmcv: 'mmcv_align_max' }[family];
  return { name, node, reference, settings: { size, scale, ratio, aligned } };
}

function pool(name, op, attributes, reference) {
  const node = makeNode(op, ['features', 'rois'], [name], { ...attributes, spatial_scale: scale });
  return { name, node, reference, settings: { size: [7, 6], scale } };
}

export const CASES = [
  align('onnx', 'avg', true, [7, 7], 2),
  align('onnx', 'avg', false, [3, 4], 0),
  align('onnx', 'max', true, [2, 4], 2),
  align('onnx', 'max', false, [4, 3], 0),
  align('mmcv', 'avg', true, [7, 7], 0),
  align('mmcv', 'avg', false, [5, 3], 0),
  align('mmcv', 'max', true, [7, 7], 0),
  align('mmcv', 'max', false, [3, 5], 2),
  pool('onnx_pool', 'MaxRoiPool', { pooled_shape: [7, 6] }, 'pool'),
  pool('mmcv_pool', 'MMCVRoIPool', { pooled_height: 7, pooled_width: 6 }, 'mmcv_pool'),
];

/** The regions are taken apart for ONNX's RoiAlign, as exporters do. */
export function detector(dtype, cases = CASES) {
  return makeModel({
    nodes: [
      makeNode('Gather', ['rois', 'columns'], ['boxes'], { axis: 1 }),
      makeNode('Gather', ['rois', 'zero'], ['image'], { axis: 1 }),
      makeNode('Cast', ['image'], ['images'], { to: 7 }),
      ...cases.map(({ node }) => node),
    ],
    initializers: [makeTensor('columns', 'int64', [4], [1, 2, 3, 4]), makeTensor('zero', 'int64', [], 0)],
    inputs: [
      tensorInfo('features', dtype, ['batch', ...MAP.slice(1)]),
      tensorInfo('rois', dtype, ['count', 5]),
    ],
    outputs: cases.map(({ name, settings }) => tensorInfo(name, dtype, ['count', MAP[1], ...settings.size])),
  });
}

/** The inputs and every case's result, by tensor name. `python` runs a script to its end. */
export async function referenceTensors(python, folder) {
  const inPython = CASES.filter(({ reference }) => reference);
  const described = JSON.stringify(inPython, (key, value) => (key === 'node' ? undefined : value));
  await python(join(packageRoot(), 'e2e/gpu/plugins/roi-reference.py'), folder, described);
  const read = (name) => new Float32Array(new Uint8Array(readFileSync(join(folder, `${name}.raw`))).buffer);
  const rest = detector(
    'float32',
    CASES.filter(({ reference }) => !reference),
  );
  const session = await InferenceSession.create(await encodeModel(rest), { logSeverityLevel: 3 });
  const feeds = { features: new Tensor(read('features'), MAP), rois: new Tensor(read('rois'), [REGIONS, 5]) };
  const results = await session.run(feeds);
  return (name) => results[name]?.data ?? read(name);
}
