/** What every command owes to the user's files and to its own output. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, renameSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../app/model/onnx/make.ts';
import { readModel } from '../../app/model/onnx/read-model.ts';
import { readNumbers } from '../../app/model/onnx/tensor-data.ts';
import { encodeModel, writeModel } from '../../app/model/onnx/write-model.ts';
import { linearLayer } from '../../e2e/testing/build-models.ts';
import { npyFile } from '../../e2e/testing/data-files.ts';
import { CLI, runCli, runToEnd } from '../../e2e/testing/run-cli.ts';
import { scratchFile, scratchFolder } from '../../e2e/testing/scratch.ts';

async function folderWith(model = linearLayer(), options?) {
  const cwd = scratchFolder();
  await writeModel(model, join(cwd, 'model.onnx'), options);
  return {
    cwd,
    run: (line) => runCli(line.split(' '), { cwd }),
    shell: (line) =>
      runToEnd('sh', ['-c', `trtscope() { "${process.execPath}" "${CLI}" "$@"; }; ${line}`], { cwd }),
    read: (name) => readFileSync(join(cwd, name), 'latin1'),
  };
}

test.each(['fix model.onnx --output newdir/', 'build model.onnx --saveEngine=newdir/'])(
  'a folder is never saved as a file: %s',
  async (line) => {
    const { cwd, run } = await folderWith();
    expect(await run(line)).toMatchObject({ code: 2, stderr: expect.stringContaining('names a folder') });
    expect(readdirSync(cwd)).toEqual(['model.onnx']);
  },
);

test.each([
  ['fix model.onnx --ops ops.json --output ops.json', 'ops.json'],
  ['fix model.onnx --loadInputs=x:x.npy --output link', 'x.npy'],
  ['check model.onnx --ops ops.json --markdown ./ops.json', 'ops.json'],
  ['build model.onnx --loadInputs=x:x.npy --saveEngine=x.npy', 'x.npy'],
  ['build model.onnx --ops ops.json --saveEngine=out --timingCacheFile=ops.json', 'ops.json'],
  ['run model.onnx --data . --tensor y --output x.npy', 'x.npy'],
  ['cut model.onnx --to y --staticPlugins plugin.so --output plugin.so', 'plugin.so'],
])('an output never replaces an input: %s', async (line, input) => {
  const { cwd, run, read } = await folderWith();
  scratchFile('ops.json', '{ "schemaVersion": 1, "ops": [] }', cwd);
  scratchFile('plugin.so', 'a library', cwd);
  symlinkSync(scratchFile('x.npy', npyFile([8, 64], Array(512).fill(1)), cwd), join(cwd, 'link'));
  const before = read(input);
  expect(await run(line)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is an input of this command'),
  });
  expect(read(input)).toBe(before);
});

test('a command replaces its earlier output, and not the weights of one that was renamed', async () => {
  const { cwd, run } = await folderWith(linearLayer(), { externalWeights: true });
  const cut = () => run('cut model.onnx --to y --output out.onnx');
  expect([(await cut()).code, (await cut()).code]).toEqual([0, 0]);
  renameSync(join(cwd, 'out.onnx'), join(cwd, 'good.onnx'));
  expect(await cut()).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/replace out.onnx.data.*Choose another/),
  });
});

test('fix saves the weights that it proved, when their file is replaced on the way', async () => {
  const withWeights = (value) =>
    makeModel({
      nodes: [
        makeNode('MatMul', ['x', 'w'], ['t']),
        makeNode('FastGelu', ['t'], ['y'], {}, { domain: 'com.microsoft' }),
      ],
      initializers: [makeTensor('w', 'float32', [64, 64], value)],
      inputs: [tensorInfo('x', 'float32', [1, 64])],
      outputs: [tensorInfo('y', 'float32', [1, 64])],
    });
  const { cwd } = await folderWith(withWeights(0.25), { externalWeights: true });
  const other = await writeModel(withWeights(0.5), join(cwd, 'other.onnx'), { externalWeights: true });
  const child = spawn(process.execPath, [CLI, 'fix', 'model.onnx', '--output=out.onnx', '--verbose'], {
    cwd,
  });
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  // TensorRT names the weights while it parses, so they have been opened by then.
  await expect.poll(() => log, { interval: 5 }).toContain('Importing initializer');
  renameSync(other.weightsPath, join(cwd, 'model.onnx.data'));
  const [code] = await once(child, 'close');
  const saved = await readModel(join(cwd, 'out.onnx')).catch(() => null);
  const weights = saved?.model.graph.initializers.find(({ name }) => name === 'w');
  expect([
    [0, 0.25],
    [2, undefined],
  ]).toContainEqual([code, weights && readNumbers(weights)[0]]);
});

test.each([
  'trtscope check model.onnx --markdown /dev/stdout >> ci.log',
  'trtscope check model.onnx --markdown ci.log >> ci.log',
  'trtscope check model.onnx --markdown /dev/stderr 2>> ci.log',
  'trtscope check model.onnx --markdown /dev/fd/3 3>> ci.log',
  'trtscope check model.onnx --markdown /dev/stdout | cat >> ci.log',
])('a report is added to a stream: %s', async (line) => {
  const { shell, read } = await folderWith();
  expect((await shell(`echo before > ci.log; ${line}`)).code).toBe(0);
  expect(read('ci.log')).toMatch(/^before\n.*^#+ /ms);
});

test('a model does not replace the log that the output is redirected to', async () => {
  const { shell, read } = await folderWith();
  const { code } = await shell(
    'echo before > ci.log; trtscope cut model.onnx --to y --output /dev/stdout >> ci.log',
  );
  expect([code, read('ci.log')]).toEqual([2, 'before\n']);
});

test.each([
  ['trtscope check model.onnx --json > /dev/full', 'the disk is full'],
  ['trtscope doctor --log model.onnx --json > /dev/full', 'the disk is full'],
  [
    'ulimit -f 1; trtscope plugin declarations > cut-off.json',
    'the file would be larger than the system allows',
  ],
])('a result that cannot be written is one line and code 2: %s', async (line, cause) => {
  const { shell } = await folderWith();
  expect(await shell(line)).toMatchObject({
    code: 2,
    stderr: `error: Cannot write the standard output: ${cause}.\n`,
  });
});

test.each([[['SIGHUP']], [['SIGINT', 'SIGHUP']]])('%j leaves no half-written file', async (signals) => {
  const cwd = scratchFolder();
  // A sparse file takes no room, and still takes seconds to copy.
  const length = 2 ** 32;
  truncateSync(scratchFile('weights', '', cwd), length);
  const storage = { kind: 'external', folder: cwd, location: 'weights', offset: 0, length };
  const model = makeModel({
    nodes: [makeNode('Identity', ['w'], ['y'])],
    initializers: [{ name: 'w', dtype: 'float32', dims: [length / 4], storage }],
    outputs: [tensorInfo('y', 'float32', [length / 4])],
  });
  scratchFile('model.onnx', encodeModel(model), cwd);
  const child = spawn(process.execPath, [CLI, 'cut', 'model.onnx', '--to=y', '--output=out.onnx'], { cwd });
  await expect.poll(() => readdirSync(cwd).join(), { interval: 5 }).toMatch(/data\.\w+\.part/);
  for (const signal of signals) child.kill(signal);
  expect(await once(child, 'exit')).toEqual([130, null]);
  expect(readdirSync(cwd)).toEqual(['model.onnx', 'weights']);
});

test.each([
  'check model.onnx --nodes --verbose',
  'cut model.onnx --node * --output out.onnx',
  'cut model.onnx --to FORGED --output out.onnx',
  'cut model.onnx --repro --output out.onnx --verbose',
  'fix model.onnx --output out.onnx',
  'build model.onnx --saveEngine=out',
  'run model.onnx',
])('a line break in a name starts no line of its own: %s', async (line) => {
  const [x, t, y, first, second, size] = [...'xtyabn'].map((name) => `${name}\nFORGED\rFORGED\u2028FORGED`);
  const { run } = await folderWith(
    makeModel({
      nodes: [
        makeNode('Relu', [x], [t], {}, { name: first }),
        makeNode('NonZero', [t], [y], {}, { name: second }),
      ],
      inputs: [tensorInfo(x, 'float32', [size, 4])],
      outputs: [tensorInfo(y, 'int64', [2, null])],
    }),
  );
  const { stdout, stderr } = await run(line);
  expect(stdout + stderr).toContain('\\nFORGED');
  expect(stdout + stderr).not.toMatch(/^\s*FORGED/m);
});
