/**
 * Builds engines on a real GPU with `trtscope build`, runs them, and holds them to ONNX Runtime.
 *   npm run test:gpu -- [--tensorrt DIR] [--jobs N] [--keep DIR] [MODEL...]
 */
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { after, describe, it } from 'node:test';
import { parseArgs } from 'node:util';
import { splitCommands } from '../../app/base/shell-words.ts';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../app/model/onnx/make.ts';
import { writeModel } from '../../app/model/onnx/write-model.ts';
import { formatShapeFlags } from '../../app/runtime/profiles/shape-flags.ts';
import { builderFeatures } from '../../app/runtime/tensorrt/engine/builder-features.ts';
import { listGpus, whyNoGpu } from '../../app/runtime/tensorrt/gpus.ts';
import {
  defaultInstallation,
  installationAt,
} from '../../app/runtime/tensorrt/installations/find-installations.ts';
import { listFolder } from '../../app/runtime/tensorrt/installations/inspect-folder.ts';
import { releaseName } from '../../app/runtime/tensorrt/installations/installation.ts';
import { makeToolchain } from '../../app/runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../app/runtime/tensorrt/worker-client.ts';
import { plainHalf } from '../../app/tasks/quantize/half/plain-half.ts';
import { linearLayer, unbuildable, withShapeTensor } from '../testing/build-models.ts';
import { npyFile } from '../testing/data-files.ts';
import { runCli } from '../testing/run-cli.ts';
import { sketch } from '../testing/sketch.ts';
import { addOneCommandTests } from './one-command.ts';
import { suggestedProfiles } from './suggested-profiles.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { tensorrt: { type: 'string' }, jobs: { type: 'string', default: '1' }, keep: { type: 'string' } },
});
const installation = values.tensorrt ? installationAt(values.tensorrt) : defaultInstallation();
const worker = new TensorRTWorker(makeToolchain(installation));
const library = await worker.info();
const list = await listGpus(worker);
if (!list.gpus.length) {
  console.error(`The GPU tests cannot run: ${whyNoGpu(list)}.`);
  process.exit(1);
}
const features = builderFeatures(library);
const folder = values.keep ? resolve(values.keep) : mkdtempSync(join(tmpdir(), 'trtscope-gpu-'));
mkdirSync(folder, { recursive: true });
const onInstallation = `--tensorrt=${installation.folder}`;

/** Takes a path, or a model made here. Those test an option, and need no search for the fastest kernels. */
async function build(name, model, flags) {
  const source =
    typeof model === 'string'
      ? [model]
      : [(await writeModel(model, join(folder, `${name}.onnx`))).path, '--builderOptimizationLevel=0'];
  const engine = `--saveEngine=${join(folder, `${name}.engine`)}`;
  return runCli(['build', ...source, engine, onInstallation, '--json', ...flags]);
}

/** Returns the report of an engine that was built, ran and matched. */
async function buildAndMatch(name, model, flags) {
  const { code, stdout, stderr } = await build(name, model, flags);
  writeFileSync(join(folder, `${name}.json`), stdout);
  assert.equal(code, 0, stderr + stdout);
  const report = JSON.parse(stdout);
  assert.equal(report.run.status, 'ran', report.run.reason);
  assert.equal(report.run.notCompared, null);
  for (const output of report.run.outputs) assert.ok(output.comparison.matches, JSON.stringify(output));
  return report;
}

/** Compares the model NAME.onnx of the folder with an engine. */
async function against(name, engine, ...flags) {
  const args = [
    'run',
    join(folder, `${name}.onnx`),
    `--against=${engine}`,
    onInstallation,
    '--json',
    ...flags,
  ];
  const { code, stdout, stderr } = await runCli(args);
  assert.ok(stdout, stderr);
  return { code, ...JSON.parse(stdout) };
}

/** Runs a line that trtscope printed for its user. Returns how its last command ended. */
async function runPrinted(line, cwd, ...flags) {
  let finished;
  for (const words of splitCommands(line)) finished = await runCli([...words.slice(1), ...flags], { cwd });
  return finished;
}

/** Twelve blocks of four nodes. `change` may put something else in the place of the eighth block's activation. */
function blocks(change = (s, x) => s.node('Tanh', [x])) {
  return sketch((s) => {
    let x = s.input([8, 64]);
    for (let block = 0; block < 12; block++) {
      const wide = s.node('MatMul', [x, s.weights([64, 64], 'float32', -0.1, 0.1)]);
      x = s.node('Add', [x, s.node('Sin', [block === 7 ? change(s, wide) : s.node('Tanh', [wide])])]);
    }
    return x;
  });
}

async function inspect(path, ...flags) {
  const { code, stdout } = await runCli(['inspect', path, onInstallation, '--json', ...flags]);
  return { code, ...JSON.parse(stdout) };
}

/** Each blocker's stage, rule and node. */
async function blockersOf(name, model, ...flags) {
  const { path } = await writeModel(model, join(folder, `${name}.onnx`));
  const { stdout } = await runCli(['check', path, onInstallation, '--json', ...flags]);
  return JSON.parse(stdout).blockers.map(({ stage, rule, node }) => [stage, rule, node?.name]);
}

async function assertNeedsLeave({ path }) {
  const { code, faults } = await inspect(path);
  assert.deepEqual([code, faults.map(({ rule }) => rule)], [3, ['host-code']]);
  assert.equal((await inspect(path, '--allowHostCode')).code, 0);
}

/** Looked for apart from the product's own search: beside the library, and where pip puts it. */
function hasLeanRuntime() {
  return [installation.folder, join(installation.folder, '../tensorrt_lean_libs')]
    .flatMap(listFolder)
    .some((name) => name.includes('nvinfer_lean'));
}

/** The parser makes a plugin of RoiAlign. */
function roiAlign() {
  const attributes = { output_height: 2, output_width: 2, sampling_ratio: 2 };
  return makeModel({
    nodes: [makeNode('RoiAlign', ['x', 'boxes', 'images'], ['y'], attributes)],
    initializers: [
      makeTensor('boxes', 'float32', [1, 4], [1, 1, 6, 5]),
      makeTensor('images', 'int64', [1], 0),
    ],
    inputs: [tensorInfo('x', 'float32', [1, 3, 8, 8])],
    outputs: [tensorInfo('y', 'float32', [1, 3, 2, 2])],
  });
}

describe(`${releaseName(library)} on ${list.gpus[0].name}`, { concurrency: Number(values.jobs) }, () => {
  after(() => {
    worker.dispose();
    if (!values.keep) rmSync(folder, { recursive: true });
  });

  for (const path of positionals) {
    for (const precision of ['FP32', 'FP16']) {
      it(`${basename(path)} in ${precision}`, async (test) => {
        const shapes = formatShapeFlags(await suggestedProfiles(worker, path));
        const flags = [precision === 'FP16' ? '--fp16' : '--noTF32', '--dumpProfile', ...shapes];
        const { engine, run } = await buildAndMatch(`${basename(path, '.onnx')}-${precision}`, path, flags);
        assert.equal(
          run.layers.some((layer) => layer.precision === 'FP16'),
          precision === 'FP16',
        );
        assert.ok(run.layers.some((layer) => layer.nodes.length > 1 && layer.milliseconds > 0));
        const { error, maxDifference, cosine } = run.outputs[0].comparison;
        test.diagnostic(
          JSON.stringify({ bytes: engine.bytes, error, maxDifference, cosine, ...run.latency }),
        );
      });
    }
  }

  it('picks the profile that admits a .npy input, and feeds a shape tensor', async () => {
    writeFileSync(join(folder, 'x.npy'), npyFile([3, 2], [1, -2, 3, -4, 5, -6]));
    const profiles = [
      '--profile=0',
      '--optShapes=x:1x2,size:2x1',
      '--profile=1',
      '--optShapes=x:3x2,size:2x3',
    ];
    const { engine, run } = await buildAndMatch('profiles', withShapeTensor(), [
      ...profiles,
      `--loadInputs=x:${folder}/x.npy`,
    ]);
    assert.deepEqual([run.profile, run.inputs[0].source, run.outputs[0].shape], [1, 'file', [2, 3]]);
    const { builtWith, content } = await inspect(engine.path);
    assert.equal(builtWith.version, library.version);
    assert.deepEqual(
      content.tensors[1].ranges.map(({ opt }) => opt),
      [
        [2, 1],
        [2, 3],
      ],
    );
  });

  it('converts a strongly typed network to FP16', async () => {
    const { run } = await buildAndMatch('converted', linearLayer(), [
      '--fp16',
      '--stronglyTyped',
      '--dumpProfile',
    ]);
    assert.ok(run.layers.some((layer) => layer.precision === 'FP16' && layer.nodes.length > 0));
  });

  it('pools regions of every size alike once trtscope fix has rewritten MaxRoiPool', async () => {
    const regions = Array.from({ length: 60 }, (_, last) => [0, 1, 2, 1 + last, 61 - last]);
    const model = makeModel({
      nodes: [makeNode('MaxRoiPool', ['x', 'regions'], ['y'], { pooled_shape: [7, 6] })],
      inputs: [tensorInfo('x', 'float32', [1, 2, 64, 64]), tensorInfo('regions', 'float32', [60, 5])],
      outputs: [tensorInfo('y', 'float32', [60, 2, 7, 6])],
    });
    const { path } = await writeModel(model, join(folder, 'pool.onnx'));
    const [fixed, file] = [join(folder, 'pooled.onnx'), join(folder, 'regions.npy')];
    const { code, stdout, stderr } = await runCli(['fix', path, `--output=${fixed}`, onInstallation]);
    assert.equal(code, 0, stderr + stdout);
    writeFileSync(file, npyFile([60, 5], regions.flat()));
    const { run } = await buildAndMatch('pooled', fixed, [`--loadInputs=regions:${file}`]);
    assert.equal(run.outputs[0].comparison.maxDifference, 0);
  });

  it('exits 4 on a model that overflows in FP16, and keeps the earlier engine', async () => {
    // Values around 1,000, whose products FP16 cannot hold.
    const model = sketch((s) => {
      const wide = s.node('MatMul', [s.input([8, 64]), s.weights([64, 64], 'float32', -300, 300)]);
      const squares = s.node('MatMul', [wide, s.node('Transpose', [wide])]);
      return s.node('Div', [squares, s.node('ReduceMax', [squares])]);
    });
    const { engine } = await buildAndMatch('overflow', model, ['--noTF32']);
    const earlier = readFileSync(engine.path);
    // The converter would keep these nodes in FP32. ONNX Runtime computes them in FP32 whatever their type.
    const { code, stdout, stderr } = await build('overflow', await plainHalf(model), ['--stronglyTyped']);
    assert.equal(code, 4, stderr + stdout);
    const report = JSON.parse(stdout);
    assert.deepEqual([report.verdict, report.run.outputs[0].comparison.matches], ['wrong', false]);
    assert.match(basename(report.engine.path), /^overflow\.wrong(-\d+)?\.engine$/);
    assert.equal((await inspect(report.engine.path)).code, 0);
    assert.ok(readFileSync(engine.path).equals(earlier));
  });

  it('compares a right engine with its model, and rebuilds nothing', async () => {
    const { engine } = await buildAndMatch('right', blocks(), ['--fp16']);
    const report = await against('right', engine.path);
    assert.deepEqual([report.code, report.computedBy, report.engine.builds], [0, 'engine', 0]);
  });

  it('finds an overflow, and saves a small model that has it', async () => {
    const model = blocks((s, x) => {
      // Large weights would keep the product in FP32, so its input is made large.
      const loud = s.node('Mul', [s.node('Abs', [x]), s.constant(100)]);
      const large = s.node('MatMul', [loud, s.weights([64, 64], 'float32', 200, 400)]);
      return s.node('MatMul', [large, s.weights([64, 64], 'float32', -1e-4, 1e-4)]);
    });
    const { path } = await writeModel(model, join(folder, 'deep.onnx'));
    const built = await build('deep-half', await plainHalf(model), ['--stronglyTyped', '--skipInference']);
    assert.equal(built.code, 0, built.stderr + built.stdout);
    const source = ['--built-from=deep-half.onnx', '--stronglyTyped', '--builderOptimizationLevel=0'];
    const found = await runCli(
      ['run', path, '--against=deep-half.engine', ...source, onInstallation, '--json', '--repro=small'],
      { cwd: folder },
    );
    assert.equal(found.code, 4, found.stderr);
    const { culprits, repro } = JSON.parse(found.stdout);
    assert.deepEqual([culprits[0].node.name, culprits[0].kind], ['matmul31', 'overflow']);
    assert.ok(repro.error > 1);
    const again = await runPrinted(repro.command, repro.folder, onInstallation);
    assert.equal(again.code, 4, again.stderr + again.stdout);
  });

  it('finds a changed node with the source of the engine, and says so when it lacks that', async () => {
    await writeModel(blocks(), join(folder, 'unchanged.onnx'));
    const { engine } = await buildAndMatch(
      'changed',
      blocks((s, x) => s.node('Sigmoid', [x])),
      [],
    );
    const flags = ['--builderOptimizationLevel=0'];
    const blind = await against('unchanged', engine.path, ...flags);
    assert.deepEqual([blind.code, blind.engine.result, blind.culprits], [4, 'not-reproduced', []]);
    const { culprits } = await against(
      'unchanged',
      engine.path,
      `--built-from=${folder}/changed.onnx`,
      ...flags,
    );
    assert.deepEqual([culprits[0].node.name, culprits[0].kind], ['sigmoid29', 'operator']);
  });

  for (const flags of [['--noTF32'], ['--fp16', '--stronglyTyped']]) {
    it(`raises no alarm over tied scores with ${flags[0]}`, async () => {
      const model = sketch((s) => {
        // Half of the rectified scores are exactly 0, and FP16 ties many of the others.
        const scores = s.node('Relu', [s.node('MatMul', [s.input([512, 64]), s.weights([64, 200])])]);
        return [
          s.node('ArgMax', [scores], { axis: 1 }),
          s.node('ArgMin', [scores], { axis: 1 }),
          ...s.multiple(2, 'TopK', [scores, s.ints(150)]),
          s.node('Greater', [scores, s.constant(2)]),
        ];
      });
      await buildAndMatch(`ties${flags[0]}`, model, flags);
    });
  }

  it('raises no alarm over random numbers, and compares what does not follow from them', async () => {
    const model = sketch((s) => {
      const x = s.node('Tanh', [s.input([8, 64])]);
      return [x, s.node('Add', [x, s.node('RandomNormalLike', [x])])];
    });
    const { code, stdout, stderr } = await build('random', model, []);
    assert.equal(code, 0, stderr + stdout);
    const [plain, noisy] = model.graph.outputs.map(({ name }) =>
      JSON.parse(stdout).run.outputs.find((each) => each.name === name),
    );
    assert.deepEqual([plain.comparison.matches, noisy.comparison], [true, null]);
    assert.match(noisy.note, /random/);
  });

  it('blames only the node when it refuses a model of one node', async () => {
    const model = makeModel({
      nodes: [makeNode('Det', ['x'], ['y'], {}, { name: 'det' })],
      inputs: [tensorInfo('x', 'float32', [2, 2])],
      outputs: [tensorInfo('y', 'float32', [])],
    });
    assert.deepEqual(await blockersOf('refused', model), [['parse', 'refused-operator', 'det']]);
  });

  it('leads from a failed build to its node', async () => {
    assert.deepEqual(await blockersOf('failing', unbuildable(), '--build'), [
      ['build', 'topk-limit', 'best'],
    ]);
  });

  // The rest are of what TensorRT-RTX does not have.
  if (!features.options.includes('timingCacheFile')) return;

  addOneCommandTests({ folder, build, buildAndMatch, inspect });

  it('compares every sample of a data set, in batches of a fixed or an open size', async () => {
    const values = Array.from({ length: 19 * 64 }, (_, at) => Math.sin(at));
    writeFileSync(join(folder, 'samples.npy'), npyFile([19, 64], values));
    const open = sketch((s) => s.node('Tanh', [s.input(['batch', 64], 'float32', 'x')]));
    const ranges = ['--minShapes=x:2x64', '--optShapes=x:4x64', '--maxShapes=x:6x64'];
    for (const [model, flags, batch] of [
      [linearLayer(), [], 8],
      [open, ranges, 4],
    ]) {
      const { run } = await buildAndMatch(`data${batch}`, model, [...flags, `--data=${folder}/samples.npy`]);
      assert.deepEqual([run.data.samples, run.inputs[0].shape], [19, [batch, 64]]);
      assert.match(run.outputs[0].worst.name, /^sample 1?\d$/);
    }
  });

  it('reads an output whose size the data decides', async () => {
    const model = makeModel({
      nodes: [makeNode('Greater', ['x', 'zero'], ['mask']), makeNode('NonZero', ['mask'], ['y'])],
      initializers: [makeTensor('zero', 'float32', [], 0)],
      inputs: [tensorInfo('x', 'float32', ['rows', 2])],
      outputs: [tensorInfo('y', 'int64', [2, null])],
    });
    writeFileSync(join(folder, 'signs.npy'), npyFile([3, 2], [1, -2, 3, 4, -5, 6]));
    const flags = ['--shapes=x:3x2', `--loadInputs=x:${folder}/signs.npy`];
    assert.deepEqual((await buildAndMatch('found', model, flags)).run.outputs[0].shape, [2, 4]);
  });

  it('raises no alarm over the order or the ties of NonMaxSuppression', async () => {
    const model = sketch((s) => {
      const scores = s.node('Div', [
        s.node('Floor', [s.weights([1, 3, 60], 'float32', 0, 10)]),
        s.constant(10),
      ]);
      const limits = [s.ints(20), s.constant([0.3]), s.constant([0.25])];
      return s.node('NonMaxSuppression', [s.input([1, 60, 4]), scores, ...limits]);
    });
    await buildAndMatch('suppressed', model, ['--noTF32']);
  });

  it('writes a timing cache, reuses it, and leaves any other file alone', async () => {
    const cache = join(folder, 'timing.cache');
    const flags = [`--timingCacheFile=${cache}`, '--device=0', '--memPoolSize=workspace:1G'];
    await buildAndMatch('cached', linearLayer(), flags);
    assert.ok(existsSync(cache));
    assert.deepEqual((await buildAndMatch('cached', linearLayer(), flags)).engine.warnings, []);
    writeFileSync(cache, 'my notes');
    await assert.rejects(buildAndMatch('cached', linearLayer(), flags), /is not a timing cache/);
    assert.equal(readFileSync(cache, 'utf8'), 'my notes');
  });

  it('builds a refittable, sparse engine for any GPU since Ampere', async () => {
    const flags = ['--refit', '--sparsity=enable', '--hardwareCompatibilityLevel=ampere+'];
    const { content } = await inspect((await buildAndMatch('portable', linearLayer(), flags)).engine.path);
    assert.deepEqual([content.refittable, content.hardwareCompatibility], [true, 'ampere+']);
  });

  if (hasLeanRuntime()) {
    it('builds a version-compatible engine, and loads its runtime only when allowed', async () => {
      await assertNeedsLeave((await buildAndMatch('compatible', linearLayer(), ['--vc'])).engine);
    });
  } else {
    it('names the lean runtime, which is missing: NO ENGINE THAT HOLDS ONE WAS BUILT', async () => {
      const { code, stderr } = await build('compatible', linearLayer(), ['--vc']);
      assert.equal(code, 2);
      assert.match(stderr, /nvinfer_lean.* is neither in .*--excludeLeanRuntime/s);
      assert.ok(!existsSync(join(folder, 'compatible.engine')));
    });
  }

  it('embeds the plugins of a version-compatible engine, and loads them only when allowed', async () => {
    const { engine } = await buildAndMatch('embedded', roiAlign(), ['--vc', '--excludeLeanRuntime']);
    assert.match(engine.embeddedPlugins.join(), /nvinfer_vc_plugin/);
    await assertNeedsLeave(engine);
  });

  if (features.options.includes('bf16')) {
    it('builds with BF16 allowed', () => buildAndMatch('bf16', linearLayer(), ['--bf16']));
  }
});
