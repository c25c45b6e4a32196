import assert from 'node:assert/strict';
import { it } from 'node:test';
import { makeTensor } from '../../../app/model/onnx/make.ts';
import { readNumbers } from '../../../app/model/onnx/tensor-data.ts';
import { EngineRunner } from '../../../app/runtime/tensorrt/engine-runner.ts';
import { CASES, detector, MAP, referenceTensors, REGIONS } from './roi-cases.ts';
import { check, folder, options, program, saved, shared, succeeds, trtscope, workerWith } from './setting.ts';

const roiLibrary = shared(() => succeeds(trtscope('plugin', 'roi')));
const references = shared(() => referenceTensors((...args) => program(options.python, ...args), folder));

/** Each output's largest difference from its reference, for the first `count` regions. */
async function runAndCompare(worker, path, dtype, count) {
  const reference = await references();
  const feed = [
    makeTensor('features', dtype, MAP, reference('features')),
    makeTensor('rois', dtype, [count, 5], reference('rois').subarray(0, count * 5)),
  ];
  using runner = new EngineRunner(worker, { path, device: 0, trusted: false });
  const { outputs, refusal } = await runner.run(feed);
  assert.equal(refusal, undefined);
  const shapes = CASES.map(({ name, settings }) => [name, [count, MAP[1], ...settings.size]]);
  assert.deepEqual(
    outputs.map(({ name, dims }) => [name, dims]),
    shapes,
  );
  return outputs.map((output) => {
    const { name } = output;
    const expected = reference(name);
    const actual = readNumbers(output);
    let worst = 0;
    for (let i = 0; i < actual.length; i++) worst = Math.max(worst, Math.abs(actual[i] - expected[i]));
    return { name, worst };
  });
}

export function roiTests() {
  it('a model with RoI nodes is blocked without the plugins, and parses with them', async () => {
    const model = await saved('detector', detector('float32'));
    const { verdict, blockers } = await check(model);
    assert.deepEqual(
      [verdict, new Set(blockers.map(({ node }) => node.op))],
      ['blocked', new Set(['MMCVRoiAlign', 'MaxRoiPool', 'MMCVRoIPool'])],
    );
    const withPlugins = await check(model, `--dynamicPlugins=${await roiLibrary()}`);
    assert.deepEqual([withPlugins.blockers, withPlugins.verdict], [[], 'parses']);
    assert.deepEqual(
      withPlugins.nodes.slice(3).map(({ op }) => op),
      CASES.map(({ node }) => node.op),
    );
  });

  // In FP16, the tolerance is the rounding of a result between 4 and 8.
  for (const [name, dtype, flag, tolerance] of [
    ['FP32', 'float32', '--noTF32', 1e-4],
    ['FP32 built with --fp16', 'float32', '--fp16', 4e-3],
    ['FP16', 'float16', '--stronglyTyped', 4e-3],
  ]) {
    it(`its engine in ${name} matches the references, for many regions, one and none`, async (test) => {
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
        const differences = await runAndCompare(worker, engine, dtype, count);
        const listed = differences
          .map((output) => `${output.name} ${output.worst.toPrecision(2)}`)
          .join(', ');
        test.diagnostic(`${count} regions, the largest differences: ${listed}`);
        assert.ok(
          differences.every(({ worst }) => worst <= tolerance),
          `${count} regions: ${listed}`,
        );
      }
    });
  }
}
