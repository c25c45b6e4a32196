/** The part of the GPU tests in which engines choose the precision. */
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';
import { npyFile } from '../testing/data-files.ts';
import { sketch } from '../testing/sketch.ts';

/** Two convolutions around an operator that TensorRT lacks. */
const blocked = (reach) =>
  sketch((s) => {
    const conv = (x) =>
      s.node('Conv', [x, s.weights([32, 32, 3, 3], 'float32', -reach, reach)], { pads: [1, 1, 1, 1] });
    const first = s.node('Relu', [conv(s.input(['batch', 32, 16, 16], 'float32', 'x'))]);
    return s.node('com.microsoft.FastGelu', [conv(first)]);
  });

export function addOneCommandTests({ folder, build, buildAndMatch, inspect }) {
  const samples = join(folder, 'images.npy');
  writeFileSync(
    samples,
    npyFile(
      [16, 32, 16, 16],
      Array.from({ length: 16 * 32 * 16 * 16 }, (_, at) => Math.sin(at * at)),
    ),
  );
  const given = ['--fix', '--dim=batch=1:4:8', `--data=${samples}`];
  const candidateOf = ({ precision }, wanted) =>
    precision.candidates.find((each) => each.precision === wanted);

  it('fixes a model, picks its fastest precision, records that, and repeats it on new weights', async (test) => {
    const report = await buildAndMatch('auto', blocked(0.1), [...given, '--precision=auto']);
    const [chosen, fp16] = [report.precision.chosen, 'fp16'].map((each) => candidateOf(report, each));
    test.diagnostic(report.precision.explanation);
    assert.ok(chosen.engine.medianMilliseconds <= fp16.engine.medianMilliseconds);
    assert.ok(chosen.error > 0 && chosen.error <= chosen.maxError);
    assert.ok(candidateOf(report, 'int8').engine.error > fp16.engine.error);

    const { code, record } = await inspect(report.engine.path);
    assert.deepEqual(
      [code, record.run.agreement, record.run.medianMilliseconds, record.fixes.length],
      [0, 'matches', chosen.engine.medianMilliseconds, 1],
    );
    assert.ok(!readFileSync(report.record, 'utf8').includes(folder));

    const again = await buildAndMatch('repeated', blocked(0.2), [`--recipe=${report.record}`]);
    assert.deepEqual(
      [again.run.data.samples, again.engine.settings.profiles],
      [16, report.engine.settings.profiles],
    );
  });

  it('times INT8 beside FP16, and links the Q node at its input to the convolution', async () => {
    const report = await buildAndMatch('int8', blocked(0.1), [...given, '--precision=int8']);
    assert.ok(report.run.layers.some((layer) => layer.precision === 'INT8'));
    assert.ok(candidateOf(report, 'fp16').engine.medianMilliseconds > 0);
    const { overheads } = candidateOf(report, 'int8').engine;
    assert.ok(
      overheads.some(({ nodes }) => nodes.some(({ original }) => original === 0)),
      JSON.stringify(report.run.layers),
    );
  });

  it('exits 4 when the engine misses a budget that the CPU holds', async () => {
    // The CPU finds no error in FP32, and a GPU's kernels round differently.
    const { code, stdout, stderr } = await build('strict', blocked(0.1), [
      ...given,
      '--precision=fp32',
      '--max-error=1e-10',
    ]);
    assert.equal(code, 4, stderr + stdout);
    const { engine, record } = JSON.parse(stdout);
    assert.equal(JSON.parse(readFileSync(record, 'utf8')).run.agreement, 'wrong');
    assert.deepEqual([existsSync(engine.path), existsSync(join(folder, 'strict.engine'))], [true, false]);
  });
}
