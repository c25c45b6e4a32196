/** The nodes that the shipped RoI plugins serve, and what each becomes. The fields are in native/plugins/roi-fields.h. */
import {
  floatAttribute,
  intAttribute,
  intsAttribute,
  isStandardDomain,
  stringAttribute,
} from '../../../model/onnx/attributes.ts';
import { float, makeNode } from '../../../model/onnx/make.ts';
import type { Node } from '../../../model/onnx/model.ts';

const ROI_ALIGN_PLUGIN = 'TrtscopeRoiAlign';
export const ROI_POOL_PLUGIN = 'TrtscopeRoiPool';

const ALIGN_MODES = { average: 0, onnxMax: 1, mmcvMax: 2 };
const POOL_MODES = { onnx: 0, mmcv: 1 };

/** The opset that gave RoiAlign its `coordinate_transformation_mode`, and made `half_pixel` the default. */
const HALF_PIXEL_OPSET = 16;

type Fields = Record<string, number | undefined>;

/**
 * The plugin's node in place of `node`, or null when they do not serve it. It takes another operator name because
 * the parser asks a plugin only about names that it has no importer for, even when that importer only refuses.
 */
export function roiPluginNode(node: Node, opset: number): Node | null {
  if (node.attributes.some(({ type }) => type === 'reference')) return null;
  const served = serve(node, opset);
  if (!served || Object.values(served.fields).includes(undefined)) return null;
  const fields = { ...served.fields, spatial_scale: float(floatAttribute(node, 'spatial_scale') ?? 1) };
  return { ...node, op: served.plugin, domain: '', attributes: makeNode('', [], [], fields).attributes };
}

function serve(node: Node, opset: number): { plugin: string; fields: Fields } | null {
  const firstInt = (...names: string[]) =>
    names.map((name) => intAttribute(node, name)).find((value) => value !== undefined);
  const choice = (text: string, options: Record<string, number>) =>
    new Map(Object.entries(options)).get(text);
  const sampling_ratio = firstInt('sampling_ratio') ?? 0;
  if (node.op === 'RoiAlign' && isStandardDomain(node.domain)) {
    const usual = opset >= HALF_PIXEL_OPSET ? 'half_pixel' : 'output_half_pixel';
    const coordinates = stringAttribute(node, 'coordinate_transformation_mode') ?? usual;
    const fields = {
      output_height: firstInt('output_height') ?? 1,
      output_width: firstInt('output_width') ?? 1,
      mode: choice(stringAttribute(node, 'mode') ?? 'avg', {
        avg: ALIGN_MODES.average,
        max: ALIGN_MODES.onnxMax,
      }),
      sampling_ratio,
      aligned: choice(coordinates, { half_pixel: 1, output_half_pixel: 0 }),
    };
    return { plugin: ROI_ALIGN_PLUGIN, fields };
  }
  if (node.op === 'MaxRoiPool' && isStandardDomain(node.domain)) {
    const [output_height, output_width] = intsAttribute(node, 'pooled_shape') ?? [];
    return { plugin: ROI_POOL_PLUGIN, fields: { output_height, output_width, mode: POOL_MODES.onnx } };
  }
  // The later spellings of each name are those of mmcv before 1.2.6, "aligned_weight" included.
  if (node.op === 'MMCVRoiAlign' || node.op === 'MMCVRoIAlign') {
    const mode = stringAttribute(node, 'mode') ?? stringAttribute(node, 'pool_mode') ?? 'avg';
    const fields = {
      output_height: firstInt('output_height', 'aligned_height'),
      output_width: firstInt('output_width', 'aligned_width', 'aligned_weight'),
      mode: choice(mode, { avg: ALIGN_MODES.average, max: ALIGN_MODES.mmcvMax }),
      sampling_ratio,
      aligned: firstInt('aligned') ?? 1,
    };
    return { plugin: ROI_ALIGN_PLUGIN, fields };
  }
  if (node.op === 'MMCVRoIPool') {
    const fields = {
      output_height: firstInt('pooled_height'),
      output_width: firstInt('pooled_width'),
      mode: POOL_MODES.mmcv,
    };
    return { plugin: ROI_POOL_PLUGIN, fields };
  }
  return null;
}
