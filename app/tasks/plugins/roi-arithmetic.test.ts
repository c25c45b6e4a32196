import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { packageRoot } from '../../base/paths.ts';
import { floatAttribute, intAttribute } from '../../model/onnx/attributes.ts';
import { float, makeModel, makeNode, tensorInfo } from '../../model/onnx/make.ts';
import { encodeModel } from '../../model/onnx/write-model.ts';
import { ROI_POOL_PLUGIN, roiPluginNode } from '../../runtime/tensorrt/plugins/roi-nodes.ts';

const folder = mkdtempSync(join(tmpdir(), 'trtscope-roi-'));
const program = join(folder, 'on-host');

beforeAll(() => {
  const source = join(packageRoot(), 'native/plugins/test/on-host.cpp');
  execFileSync(process.env.CXX ?? 'c++', ['-std=c++17', '-D_GLIBCXX_ASSERTIONS', source, '-o', program]);
});
afterAll(() => rmSync(folder, { recursive: true }));

/** What the plugin computes for the node, by the kernels' own arithmetic. */
function pluginResult(node, opset, map, regions) {
  const plugin = roiPluginNode(node, opset);
  const field = (name) => intAttribute(plugin, name) ?? 0;
  const method = field('mode') + (plugin.op === ROI_POOL_PLUGIN ? 3 : 0);
  const settings = [field('output_height'), field('output_width'), floatAttribute(plugin, 'spatial_scale')];
  const numbers = [
    method,
    ...settings,
    field('sampling_ratio'),
    field('aligned'),
    ...map.dims,
    regions.length,
  ];
  const input = Float32Array.from([...map.data, ...regions.flat()]);
  return [...new Float32Array(new Uint8Array(execFileSync(program, numbers.map(String), { input })).buffer)];
}

async function runtimeResult(node, opset, map, regions) {
  const count = regions.length;
  const feeds = { map };
  if (node.op === 'RoiAlign') {
    feeds.regions = new Tensor(
      'float32',
      regions.flatMap((row) => row.slice(1)),
      [count, 4],
    );
    feeds.images = new Tensor(
      'int64',
      regions.map((row) => BigInt(row[0])),
      [count],
    );
  } else feeds.regions = new Tensor('float32', regions.flat(), [count, 5]);
  const inputs = Object.entries(feeds).map(([name, { type, dims }]) => tensorInfo(name, type, dims));
  const model = makeModel({ nodes: [node], inputs, outputs: [tensorInfo('y', 'float32')] }, { opset });
  const session = await InferenceSession.create(await encodeModel(model), { logSeverityLevel: 3 });
  return [...(await session.run(feeds)).y.data];
}

const sample = (arbitrary, numRuns) => fc.sample(fc.noBias(arbitrary), { seed: 7, numRuns });
const hundredths = (min, max) => fc.integer({ min: min * 100, max: max * 100 }).map((value) => value / 100);

// 37 channels fill one slab and end inside a pack of the next.
const MAP = new Tensor('float32', sample(hundredths(-4, 4), 2 * 37 * 11 * 14), [2, 37, 11, 14]);
const REGIONS = [
  ...sample(
    fc.tuple(fc.nat(1), hundredths(-8, 28), hundredths(-8, 22), hundredths(0, 25), hundredths(0, 25)),
    30,
  ).map(([image, left, top, width, height]) => [image, left, top, left + width, top + height]),
  [0, 5, 5, 5, 5],
  [1, 100, 100, 120, 120],
  [1, -300, -200, 260, 310],
];

function largestDifference(actual, expected) {
  if (actual.length !== expected.length) return Infinity;
  return actual.reduce((worst, value, at) => Math.max(worst, Math.abs(value - expected[at])), 0);
}

const alignNode = (attributes) =>
  makeNode('RoiAlign', ['map', 'regions', 'images'], ['y'], {
    output_height: 3,
    output_width: 4,
    spatial_scale: 0.5,
    ...attributes,
  });

describe('the same results as ONNX Runtime', () => {
  const variants = ['avg', 'max'].flatMap((mode) =>
    [0, 1, 2].flatMap((sampling_ratio) =>
      ['half_pixel', 'output_half_pixel'].map((coordinate_transformation_mode) => ({
        mode,
        sampling_ratio,
        coordinate_transformation_mode,
      })),
    ),
  );

  test.each(variants)(
    'RoiAlign $mode, ratio $sampling_ratio, $coordinate_transformation_mode',
    async (variant) => {
      const given = [alignNode(variant), 16, MAP, REGIONS];
      expect(largestDifference(pluginResult(...given), await runtimeResult(...given))).toBeLessThan(1e-4);
    },
  );

  test.each([11, 16])("RoiAlign with opset %i's default coordinates", async (opset) => {
    const given = [alignNode({}), opset, MAP, REGIONS];
    expect(largestDifference(pluginResult(...given), await runtimeResult(...given))).toBeLessThan(1e-4);
  });

  test('MaxRoiPool', async () => {
    const node = makeNode('MaxRoiPool', ['map', 'regions'], ['y'], {
      pooled_shape: [3, 4],
      spatial_scale: 0.5,
    });
    const given = [node, 16, MAP, [...REGIONS, [0, 20, 20, 4, 4]]];
    expect(largestDifference(pluginResult(...given), await runtimeResult(...given))).toBeLessThan(1e-4);
  });

  test.each([
    ['MMCVRoiAlign', { output_height: 3, output_width: 4, mode: 'avg' }],
    ['MMCVRoIAlign', { aligned_height: 3, aligned_weight: 4, pool_mode: 'avg' }],
  ])('%s as its equal in ONNX', async (op, attributes) => {
    const node = makeNode(op, ['map', 'regions'], ['y'], { ...attributes, spatial_scale: 0.5, aligned: 1 });
    expect(
      largestDifference(
        pluginResult(node, 11, MAP, REGIONS),
        await runtimeResult(alignNode({}), 16, MAP, REGIONS),
      ),
    ).toBeLessThan(1e-4);
  });
});

describe("where mmcv's conventions differ", () => {
  const ramp = new Tensor('float32', [0, 10, 20, 30, 40, 50], [1, 1, 1, 6]);

  test('its max is that of the interpolated samples', () => {
    const attributes = { output_height: 1, output_width: 1, sampling_ratio: 2, mode: 'max', aligned: 0 };
    // The samples lie at 1.5 and 2.5.
    expect(pluginResult(makeNode('MMCVRoiAlign', [], [], attributes), 11, ramp, [[0, 1, 0, 3, 1]])).toEqual([
      25,
    ]);
  });

  test('its RoIPool does not round the region', () => {
    const node = makeNode('MMCVRoIPool', [], [], {
      pooled_height: 1,
      pooled_width: 2,
      spatial_scale: float(1),
    });
    // The bins are 0.4 to 2.4 and 2.4 to 4.4; rounded, they would end with cells 1 and 3.
    expect(pluginResult(node, 11, ramp, [[0, 0.4, 0, 3.4, 0]])).toEqual([20, 40]);
  });
});

test('regions that are padding or garbage give zeros, and none give nothing', () => {
  const broken = [
    [-1, 0, 0, 9, 9],
    [2, 0, 0, 9, 9],
    [0, NaN, 0, 9, 9],
    [0, 0, 0, Infinity, 9],
    [0, -3e30, -3e30, 3e30, 3e30],
  ];
  for (const node of [alignNode({}), makeNode('MaxRoiPool', [], [], { pooled_shape: [3, 4] })]) {
    expect(pluginResult(node, 16, MAP, broken)).toEqual(Array(5 * 37 * 12).fill(0));
    expect(pluginResult(node, 16, MAP, [])).toEqual([]);
  }
});

test('a node that the plugins cannot reproduce is left alone', () => {
  expect(roiPluginNode(alignNode({ mode: 'median' }), 16)).toBeNull();
  expect(roiPluginNode({ ...alignNode({}), domain: 'vendor' }, 16)).toBeNull();
  expect(roiPluginNode(makeNode('MaxRoiPool', [], []), 16)).toBeNull();
});
