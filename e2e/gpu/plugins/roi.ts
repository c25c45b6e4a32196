import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import { makeModel, makeNode, makeTensor, rawTensor, tensorInfo } from '../../../app/onnx/make.ts';
import { readNumbers, readTensorBytes } from '../../../app/onnx/tensor-data.ts';
import { encodeModel } from '../../../app/onnx/write-model.ts';
import { packageRoot } from '../../../app/paths.ts';
import { check, folder, options, program, saved, shared, succeeds, trtscope, workerWith } from './setting.ts';

const MAP = [2, 40, 50, 76];
const REGIONS = 300;
const OUTPUTS = { aligned: [7, 7], legacy: [5, 3], pooled: [7, 6], largest: [2, 4] };

/** ONNX's two operators as torchvision exports them, and mmcv's own node. */
function detector(dtype) {
  const common = { spatial_scale: 0.25 };
  const list = (name, ...values) => makeTensor(name, 'int64', [values.length], values);
  return makeModel({
    nodes: [
      makeNode('Gather', ['rois', 'columns'], ['boxes'], { axis: 1 }),
      makeNode('Gather', ['rois', 'zero'], ['image'], { axis: 1 }),
      makeNode('Cast', ['image'], ['images'], { to: 7 }),
      makeNode('RoiAlign', ['features', 'boxes', 'images'], ['aligned'], {
        ...common,
        output_height: 7,
        output_width: 7,
        sampling_ratio: 2,
      }),
      makeNode(
        'MMCVRoiAlign',
        ['features', 'rois'],
        ['legacy'],
        { ...common, output_height: 5, output_width: 3, aligned: 0, mode: 'avg' },
        { domain: 'mmcv' },
      ),
      makeNode('MaxRoiPool', ['features', 'rois'], ['pooled'], { ...common, pooled_shape: [7, 6] }),
      makeNode('RoiAlign', ['features', 'boxes', 'images'], ['largest'], {
        ...common,
        output_height: 2,
        output_width: 4,
        sampling_ratio: 2,
        mode: 'max',
      }),
    ],
    initializers: [list('columns', 1, 2, 3, 4), makeTensor('zero', 'int64', [], 0)],
    inputs: [
      tensorInfo('features', dtype, ['batch', ...MAP.slice(1)]),
      tensorInfo('rois', dtype, ['count', 5]),
    ],
    outputs: Object.entries(OUTPUTS).map(([name, size]) =>
      tensorInfo(name, dtype, ['count', MAP[1], ...size]),
    ),
  });
}

const roiLibrary = shared(() => succeeds(trtscope('plugin', 'roi')));

/** By tensor name. The results are torchvision's, but for RoiAlign's max mode, which only ONNX Runtime has. */
const references = shared(async () => {
  await program(options.python, join(packageRoot(), 'e2e/gpu/plugins/roi-reference.py'), folder);
  const read = (name) => new Float32Array(new Uint8Array(readFileSync(join(folder, `${name}.raw`))).buffer);
  const { nodes, outputs, ...rest } = detector('float32').graph;
  const maxOnly = makeModel({
    ...rest,
    nodes: [...nodes.slice(0, 3), nodes.at(-1)],
    outputs: outputs.slice(-1),
  });
  const session = await InferenceSession.create(await encodeModel(maxOnly), { logSeverityLevel: 3 });
  const feeds = { features: new Tensor(read('features'), MAP), rois: new Tensor(read('rois'), [REGIONS, 5]) };
  const { largest } = await session.run(feeds);
  return (name) => (name === 'largest' ? largest.data : read(name));
});

/** The largest difference from the references, for the first `count` regions. */
async function runAndCompare(worker, path, dtype, count) {
  const reference = await references();
  const feed = [
    makeTensor('features', dtype, MAP, reference('features')),
    makeTensor('rois', dtype, [count, 5], reference('rois').subarray(0, count * 5)),
  ];
  const inputs = feed.map(({ name, dims }) => ({ name, dtype, dims }));
  const request = {
    path,
    device: 0,
    trusted: false,
    profile: 0,
    inputs,
    inputBytes: feed.map(readTensorBytes),
  };
  const { value, crash } = await worker.request('runEngine', request);
  assert.equal(crash, null);
  const shapes = Object.entries(OUTPUTS).map(([name, size]) => [name, [count, MAP[1], ...size]]);
  assert.deepEqual(
    value.outputs.map(({ name, dims }) => [name, dims]),
    shapes,
  );
  let worst = 0;
  value.outputs.forEach(({ name, dims, dtype: type }, at) => {
    const expected = reference(name);
    const actual = readNumbers(rawTensor(name, type, dims, value.outputBytes[at]));
    for (let i = 0; i < actual.length; i++) worst = Math.max(worst, Math.abs(actual[i] - expected[i]));
  });
  return worst;
}

export function roiTests() {
  it('a model with RoI nodes is blocked without the plugins, and parses with them', async () => {
    const model = await saved('detector', detector('float32'));
    const { verdict, blockers } = await check(model);
    assert.deepEqual(
      [verdict, blockers.map(({ node }) => node.op).sort()],
      ['blocked', ['MMCVRoiAlign', 'MaxRoiPool']],
    );
    const withPlugins = await check(model, `--dynamicPlugins=${await roiLibrary()}`);
    assert.deepEqual([withPlugins.blockers, withPlugins.verdict], [[], 'parses']);
    assert.deepEqual(
      withPlugins.nodes.slice(3).map(({ op }) => op),
      ['RoiAlign', 'MMCVRoiAlign', 'MaxRoiPool', 'RoiAlign'],
    );
  });

  // In FP16, the tolerance is the rounding of a result between 4 and 8.
  for (const [name, dtype, flag, tolerance] of [
    ['FP32', 'float32', '--noTF32', 1e-4],
    ['FP32 built with --fp16', 'float32', '--fp16', 4e-3],
    ['FP16', 'float16', '--stronglyTyped', 4e-3],
  ]) {
    it(`its engine in ${name} matches torchvision, for many regions, one and none`, async (test) => {
      const [library] = await Promise.all([roiLibrary(), references()]);
      const model = await saved(name, detector(dtype));
      const shapes = (batch, count) => `features:${[batch, ...MAP.slice(1)].join('x')},rois:${count}x5`;
      const profile = [
        `--minShapes=${shapes(1, 0)}`,
        `--optShapes=${shapes(1, 100)}`,
        `--maxShapes=${shapes(2, REGIONS)}`,
      ];
      const engine = `${model}.engine`;
      await succeeds(
        trtscope('build', model, `--dynamicPlugins=${library}`, `--saveEngine=${engine}`, flag, ...profile),
      );
      using worker = workerWith(library);
      for (const count of [REGIONS, 1, 0]) {
        const worst = await runAndCompare(worker, engine, dtype, count);
        test.diagnostic(`${count} regions: the largest difference is ${worst}`);
        assert.ok(worst <= tolerance, `${count} regions differ by ${worst}`);
      }
    });
  }
}
