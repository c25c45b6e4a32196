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

const dense = (s, x, inputs, outputs, low = -0.1, high = 0.1) =>
  s.node('MatMul', [x, s.weights([inputs, outputs], 'float32', low, high)]);

/** The samples below, as rows of 256. */
const rowsOf = (s) => s.node('Reshape', [s.input(['batch', 32, 16, 16], 'float32', 'x'), s.ints(0, 32, 256)]);

const feedForward = () =>
  sketch((s) => {
    const hidden = s.node('Add', [dense(s, rowsOf(s), 256, 512), s.weights([512])]);
    const gate = s.node('Add', [
      s.node('Erf', [s.node('Div', [hidden, s.constant(Math.SQRT2)])]),
      s.constant(1),
    ]);
    return dense(s, s.node('Mul', [s.node('Mul', [hidden, gate]), s.constant(0.5)]), 512, 256);
  });

/** Every tensor fits into FP16. But TensorRT adds a Mean's inputs before it divides, and that sum does not fit. */
const loudMean = () =>
  sketch((s) => {
    const loud = dense(s, s.node('Abs', [dense(s, rowsOf(s), 256, 64)]), 64, 64, 60, 70);
    return dense(s, s.node('Mean', Array(40).fill(loud)), 64, 64, 0, 0.001);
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

  for (const precision of ['int8', 'fp8', 'int8-weights', 'int4-weights']) {
    it(`gives the error that the CPU predicts for a feed-forward block in ${precision}`, async (test) => {
      const flags = [...given, `--precision=${precision}`, '--max-error=0.2'];
      const { conversion, engine } = candidateOf(
        await buildAndMatch(`block-${precision}`, feedForward(), flags),
        precision,
      );
      test.diagnostic(`CPU ${conversion.error}, engine ${engine.error}`);
      assert.equal(conversion.nodes.filter((node) => node.precision === precision).length, 2);
      assert.ok(Math.abs(engine.error / conversion.error - 1) < 0.2);
    });
  }

  it('finds the node at which an engine is wrong and the CPU is right, and gives it more bits', async (test) => {
    const report = await buildAndMatch('backed-off', loudMean(), [...given, '--precision=fp16']);
    const { backOffs, conversion } = candidateOf(report, 'fp16');
    test.diagnostic(JSON.stringify(backOffs));
    assert.equal(backOffs.length, 1);
    const precisionsOf = (op) => conversion.nodes.flatMap((node) => (node.op === op ? node.precision : []));
    assert.deepEqual([precisionsOf('Mean'), precisionsOf('MatMul')[0]], [['fp32'], 'fp16']);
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
