import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeModel } from '../../../app/model/onnx/write-model.ts';
import { growingWithLength } from '../../../e2e/testing/build-models.ts';
import { runCli } from '../../../e2e/testing/run-cli.ts';
import { scratchFolder } from '../../../e2e/testing/scratch.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';

const RANGE = '--dim=length=1:32:100000';

async function folderWith(model) {
  const cwd = scratchFolder();
  await writeModel(model, join(cwd, 'model.onnx'));
  const run = async (line) => {
    const { stdout } = await runCli([...line.split(' '), '--json'], {
      cwd,
      env: { CUDA_VISIBLE_DEVICES: '' },
    });
    return JSON.parse(stdout);
  };
  return { run, quantize: (flags = '') => run(`quantize model.onnx --to=fp16 -o half.onnx ${flags}`.trim()) };
}

const layersOf = ({ nodes }) => nodes.flatMap(({ op, precision }) => (op === 'MatMul' ? precision : []));

test('quantize keeps in FP32 what overflows only at the largest size of the profile', async () => {
  const { quantize } = await folderWith(growingWithLength());
  expect(layersOf(await quantize())).toEqual(['fp16', 'fp16']);
  const report = await quantize(RANGE);
  expect([report.verdict, layersOf(report)]).toEqual(['holds', ['fp16', 'fp32']]);
  expect(report.notes).toEqual([expect.stringContaining('1 with length = 100000.')]);
});

test('so do fix --fp16 and build --precision', async () => {
  const { run } = await folderWith(growingWithLength());
  const { fixes } = await run(`fix model.onnx --fp16 -o half.onnx ${RANGE}`);
  expect(fixes[0].proof.reason).toContain('1 with length = 100000.');
  const { precision } = await run(`build model.onnx --precision=fp16 --saveEngine=out.engine ${RANGE}`);
  expect(layersOf(precision.candidates[0].conversion)).toEqual(['fp16', 'fp32']);
});

test('a size at which the model does not run is not passed off as measured', async () => {
  // Shape inference cannot see that the index follows from the length.
  const lookUp = sketch((s) => {
    const x = s.input(['length', 4], 'float32', 'x');
    const count = s.node('ReduceSum', [s.node('Cast', [s.node('Equal', [x, x])], { to: 7 })], {
      keepdims: 0,
    });
    return [s.node('MatMul', [x, s.weights([4, 4])]), s.node('Gather', [s.weights([1000]), count])];
  }, 18);
  const { notes } = await (await folderWith(lookUp)).quantize('--dim=length=1:32:400');
  expect(notes.at(-1)).toBe(
    'The model does not run on sample 6 (length = 400), so the error there was not measured.',
  );
});
