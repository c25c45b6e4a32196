import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { slowToBuild, withShapeTensor } from '../../../e2e/testing/build-models.ts';
import { mixedInstallation } from '../../../e2e/testing/installations.ts';
import { scratchFile } from '../../../e2e/testing/scratch.ts';
import { distPath, packageRoot } from '../../base/paths.ts';
import { encodeMessage, REPLY_FD, REQUEST_FD } from '../../base/process/messages.ts';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { encodeModel } from '../../model/onnx/write-model.ts';
import { DEFAULT_SETTINGS } from './engine/settings.ts';
import { installationNamed } from './installations/find-installations.ts';
import { makeToolchain } from './library/toolchain.ts';
import { TensorRTWorker } from './worker-client.ts';

const node = (name, op, inputs, outputs, attributes = {}) =>
  makeNode(op, inputs, outputs, attributes, { name });
const x = tensorInfo('x', 'float32', ['batch', 4]);
const y = tensorInfo('y', 'float32');
const request = (model, rest = {}) => ({
  model: encodeModel(model),
  modelPath: '/nowhere/model.onnx',
  ...rest,
});

const good = makeModel({
  inputs: [x],
  outputs: [y],
  nodes: [
    node('relu', 'Relu', ['x'], ['a']),
    node('', 'Split', ['a'], ['y', 'b'], { axis: 1, num_outputs: 2 }),
  ],
});

/** The parser reads the first output of a node that has no name. */
const crashing = makeModel({ ...good.graph, nodes: [...good.graph.nodes, node('', 'Relu', ['y'], [])] });

function startWorker(version, rest = {}) {
  const worker = new TensorRTWorker(makeToolchain(installationNamed(version), rest));
  onTestFinished(() => worker.dispose());
  return worker;
}

/** In a container nothing may reap an orphan, which then stays listed as a zombie. */
function hasEnded(pid) {
  try {
    return /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return true;
  }
}

describe.each([
  ['1.4', 'rtx-1.3'],
  ['1.7', 'rtx-1.5'],
])('TensorRT-RTX %s', (version, family) => {
  const worker = new TensorRTWorker(makeToolchain(installationNamed(version)));
  afterAll(() => worker.dispose());
  const parse = async (...args) => (await worker.parse(request(...args))).value;

  test('is driven by the addon of its family', async () => {
    const library = await worker.ready();
    expect(library).toMatchObject({
      product: 'tensorrt-rtx',
      family,
      version: worker.toolchain.installation.version,
    });
    expect(library.capabilities.parseWithWeightDescriptors).toBe(family === 'rtx-1.3');
  });

  test("gives every layer's outputs, and the network's ends", async () => {
    expect(await parse(good, { layerKeys: ['relu', 'node_of_y', 'nobody'] })).toMatchObject({
      parsed: true,
      errors: [],
      subgraphs: [{ nodes: [0, 1], supported: true }],
      layerOutputs: [
        [{ dtype: 'float32', shape: [-1, 4] }],
        [{ shape: [-1, 2] }, { name: 'b', shape: [-1, 2] }],
        [],
      ],
      inputs: [{ name: 'x', shape: [-1, 4], dimensionNames: ['batch', null], isShapeTensor: false }],
      outputs: [{ name: 'y' }],
      vcPluginLibraries: [],
      lastNode: { name: 'node_of_y', op: 'Split', pass: 'import', count: 2 },
    });
    const { inputs } = await parse(withShapeTensor());
    expect(inputs.map(({ isShapeTensor }) => isShapeTensor)).toEqual([false, true]);
  });

  test("gives a layer's output whatever its name holds, a scalar too", async () => {
    const name = 'a "b"\\\n\x01 模型';
    const nodes = [
      node('sum', 'ReduceSum', ['x'], [name], { keepdims: 0 }),
      node('abs', 'Abs', [name], ['y']),
    ];
    const { layerOutputs } = await parse(makeModel({ ...good.graph, nodes }), { layerKeys: ['sum'] });
    expect(layerOutputs).toEqual([[{ name, dtype: 'float32', shape: [] }]]);
  });

  test('gives every field of an error, whatever a name holds', async () => {
    const name = 'a "b"\\\n\x01 模型 [x]';
    const { parsed, errors, lastNode } = await parse(
      makeModel({
        inputs: [x],
        outputs: [y],
        nodes: [node('relu', 'Relu', ['x'], ['a']), node(name, 'NoSuchOp', ['a'], ['y'])],
      }),
    );
    expect(parsed).toBe(false);
    expect(errors).toEqual([
      {
        code: version === '1.7' ? 6 : 1,
        codeName: version === '1.7' ? 'INVALID_NODE' : 'INTERNAL_ERROR',
        desc: expect.stringMatching(/Plugin not found|not supported/),
        file: expect.stringMatching(/\.cpp$/),
        line: expect.any(Number),
        func: expect.stringMatching(/\w/),
        node: 1,
        nodeName: name,
        nodeOperator: 'NoSuchOp',
        localFunctionStack: [],
      },
    ]);
    expect(lastNode).toMatchObject({ name, op: 'NoSuchOp', pass: 'check' });
  });

  test('parses by every entry point that it has', async () => {
    const modelPath = scratchFile('模型.onnx', encodeModel(good));
    const layerCount = (await parse(good)).layerCount;
    expect(layerCount).toBeGreaterThan(1);
    expect(await parse(good, { method: 'parse' })).toMatchObject({ parsed: true, layerCount });
    expect((await worker.parse({ modelPath })).value).toMatchObject({ parsed: true, layerCount });
    const removed = (method) => parse(good, { method }).catch(({ code }) => ({ code }));
    const answer = (own) =>
      version === '1.4' ? { parsed: true, layerCount, ...own } : { code: 'not-in-this-tensorrt' };
    expect(await removed('parseWithWeightDescriptors')).toMatchObject(answer({}));
    expect(await removed('supportsModel')).toMatchObject(
      answer({ subgraphs: [{ nodes: [0, 1], supported: true }] }),
    );
  });

  test('takes weights from the caller', async () => {
    const shape = BigInt64Array.of(-1n, 2n);
    const path = scratchFile('weights.bin', Buffer.concat([Buffer.from('abc'), Buffer.from(shape.buffer)]));
    const absent = { kind: 'external', folder: '/nowhere', location: 'absent.bin', offset: 0, length: 16 };
    const model = makeModel({
      inputs: [tensorInfo('x', 'float32', [3, 4])],
      outputs: [y],
      initializers: [makeTensor('bias', 'float32', [4]), makeTensor('shape', 'int64', [2])].map((tensor) => ({
        ...tensor,
        storage: absent,
      })),
      nodes: [node('add', 'Add', ['x', 'bias'], ['a']), node('reshape', 'Reshape', ['a', 'shape'], ['y'])],
    });
    const weights = (length) => [
      { name: 'bias', zeros: 16 },
      { name: 'shape', path, offset: 3, length },
    ];
    expect((await parse(model)).parsed).toBe(false);
    expect(await parse(model, { weights: weights(16) })).toMatchObject({
      parsed: true,
      outputs: [{ shape: [6, 2] }],
    });
    await expect(parse(model, { weights: weights(17) })).rejects.toThrow('weights.bin has become shorter');
  });

  test('obeys parser flags', async () => {
    expect((await parse(good)).parserFlags).toEqual(['nativeInstanceNorm']);
    const parserFlags = { nativeInstanceNorm: false, pluginOverride: true };
    expect((await parse(good, { parserFlags })).parserFlags).toEqual(['pluginOverride']);
    const { errors } = await parse(good, { parserFlags: { reportCapabilityDla: true } });
    expect(errors[0].desc).toContain('DLA');
  });

  test('looks operators up', async () => {
    const { value } = await worker.request('supportsOperators', { ops: ['Relu', 'NoSuchOp', 'Swish'] });
    expect(value).toEqual([true, false, version === '1.7']);
  });

  test('reports a crash with the node that it had reached, and goes on in a new process', async () => {
    await worker.ready();
    const { pid } = worker;
    const [crashed, next] = await Promise.all([worker.parse(request(crashing)), worker.parse(request(good))]);
    expect(crashed).toMatchObject({
      value: null,
      crash: { kind: 'crash', cause: 'SIGSEGV', stage: 'parse' },
    });
    expect(crashed.crash.node).toMatchObject({ name: '', op: 'Relu', count: 3 });
    expect(next.value.parsed).toBe(true);
    expect(worker.pid).not.toBe(pid);
  });
});

test('one process serves many requests, and logs at the chosen verbosity', async () => {
  const [quiet, verbose] = [startWorker('1.7'), startWorker('1.7', { verbosity: 'verbose' })];
  await verbose.ready();
  const { pid } = verbose;
  const streamed = [];
  const { log } = await verbose.parse(request(good), { onLog: (line) => streamed.push(line) });
  expect(log).toContainEqual({ severity: 'verbose', message: 'Parsing node: relu [Relu]', source: 'logger' });
  expect(streamed).toEqual(log);
  expect(verbose.pid).toBe(pid);
  await quiet.ready();
  expect((await quiet.parse(request(good))).log).toEqual([]);
});

test('a restart ends the process, and the next request gets a new one', async () => {
  const worker = startWorker('1.7');
  await worker.ready();
  const { pid } = worker;
  await worker.restart();
  expect((await worker.parse(request(good))).value.parsed).toBe(true);
  expect(worker.pid).not.toBe(pid);
  await expect.poll(() => hasEnded(pid)).toBe(true);
});

test('what TensorRT prints past its logger is captured too', async () => {
  const cycle = makeModel({
    inputs: [x],
    outputs: [y],
    nodes: [node('a', 'Add', ['x', 'y'], ['z']), node('b', 'Relu', ['z'], ['y'])],
  });
  const { log } = await startWorker('1.7').parse(request(cycle));
  expect(log).toContainEqual(
    expect.objectContaining({
      source: expect.stringMatching(/^std/),
      message: expect.stringMatching(/cycle/i),
    }),
  );
});

test('a worker that stops answering is a hang', async () => {
  const worker = startWorker('1.7');
  await worker.ready();
  await worker.info();
  process.kill(worker.pid, 'SIGSTOP');
  const { crash } = await worker.parse(request(good), { hangMs: 200 });
  expect(crash).toMatchObject({ kind: 'hang', cause: 'no progress for 0.2 s' });
  expect((await worker.parse(request(good))).value.parsed).toBe(true);
});

test('a cancel kills a build, and spares the requests behind it', async () => {
  const worker = startWorker('1.7');
  await worker.ready();
  const { pid } = worker;
  const [building, waiting] = [new AbortController(), new AbortController()];
  const options = { signal: building.signal, onEvent: () => building.abort() };
  const outcomes = Promise.allSettled([
    worker.request('build', request(slowToBuild(), { settings: DEFAULT_SETTINGS }), options),
    worker.parse(request(good), { signal: waiting.signal }),
    worker.parse(request(good)),
  ]);
  waiting.abort();
  const cancelled = { reason: { name: 'AbortError' } };
  expect(await outcomes).toMatchObject([cancelled, cancelled, { value: { value: { parsed: true } } }]);
  await expect.poll(() => hasEnded(pid)).toBe(true);
});

test('a worker in mid-build does not outlive a parent that is killed outright', async () => {
  const imported = (path) => JSON.stringify(pathToFileURL(join(packageRoot(), 'app', path)));
  const script = `
    import { readFileSync } from 'node:fs';
    import { DEFAULT_SETTINGS as settings } from ${imported('runtime/tensorrt/engine/settings.ts')};
    import { installationNamed } from ${imported('runtime/tensorrt/installations/find-installations.ts')};
    import { makeToolchain } from ${imported('runtime/tensorrt/library/toolchain.ts')};
    import { TensorRTWorker } from ${imported('runtime/tensorrt/worker-client.ts')};
    const worker = new TensorRTWorker(makeToolchain(installationNamed('1.7')));
    const modelPath = process.argv[1];
    await worker.request('build', { model: readFileSync(modelPath), modelPath, settings }, { onEvent: () => console.log(worker.pid) });`;
  const path = scratchFile('slow.onnx', encodeModel(slowToBuild()));
  const parent = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script, path], {
    cwd: packageRoot(),
  });
  const [pid] = await once(createInterface(parent.stdout), 'line');
  expect(hasEnded(pid)).toBe(false);
  parent.kill('SIGKILL');
  await expect.poll(() => hasEnded(pid)).toBe(true);
});

test('a worker that is blocked, and writes nothing, still ends when its parent lets go of it', async () => {
  const worker = spawn(process.execPath, [distPath('tensorrt.worker.js')], { stdio: Array(5).fill('pipe') });
  onTestFinished(() => void worker.kill('SIGKILL'));
  const toolchain = makeToolchain(installationNamed('1.7'));
  worker.stdio[REQUEST_FD].write(Buffer.concat(encodeMessage({ name: 'open', body: toolchain })));
  await once(worker.stdio[REPLY_FD], 'data');
  worker.stdin.end();
  expect(await once(worker, 'exit')).toEqual([1, null]);
});

describe('no verdict comes from', () => {
  const failure = (installation) => {
    const worker = new TensorRTWorker(makeToolchain(installation));
    onTestFinished(() => worker.dispose());
    return worker.parse(request(good)).catch(({ code, message }) => `${code}: ${message}`);
  };

  test('no installation', async () => {
    expect(await failure(null)).toMatch(/^no-tensorrt: No TensorRT was found.*trtscope install/);
  });

  test('a parser of another release', async () => {
    expect(await failure(mixedInstallation('1.7', '1.4'))).toMatch(
      /^no-tensorrt: .*parser is probably from another release/,
    );
  });

  test('a damaged library', async () => {
    const installation = installationNamed('1.7');
    const libraries = { ...installation.libraries, parser: scratchFile('parser.so', 'text') };
    expect(await failure({ ...installation, libraries })).toMatch(
      /^no-tensorrt: .*cannot be loaded: .*parser\.so/,
    );
  });
});

test("the library's own version chooses the addon, whatever its files suggested", async () => {
  const worker = new TensorRTWorker(
    makeToolchain({ ...installationNamed('1.4'), version: '1', family: 'rtx-1.5' }),
  );
  onTestFinished(() => worker.dispose());
  expect(await worker.ready()).toMatchObject({
    family: 'rtx-1.3',
    version: expect.stringMatching(/^1\.4\./),
  });
  expect((await worker.parse(request(good))).value.parsed).toBe(true);
});
