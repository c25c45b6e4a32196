import { truncateSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import {
  body,
  branch,
  checker,
  f32,
  ints,
  loop,
  model,
  ones,
  op,
  output,
} from '../../../e2e/testing/check-kit.ts';
import { makeFunction } from '../../../e2e/testing/make-function.ts';
import { scratchFolder } from '../../../e2e/testing/scratch.ts';
import { makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { readModel } from '../../model/onnx/read-model.ts';
import { writeModel } from '../../model/onnx/write-model.ts';
import { defaultInstallation } from '../../runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';

const check = checker();
const half = makeTensor('half', 'float16', [], 1);
const block = (nodes, name = 'Block', inputs = ['arg']) =>
  makeFunction({ name, domain: 'local', inputs, outputs: [nodes.at(-1).outputs[0]], nodes });

describe('tensors', () => {
  test('are right for unnamed nodes, repeated names, constants and omitted outputs', async () => {
    const nodes = [
      op('shape', 'Constant', '', { value: ints('', 4, 1, 64) }),
      { ...op('steps', 'Reshape', 'x, shape'), name: 'same' },
      { ...op(', last', 'GRU', 'steps, w, r', { hidden_size: 2 }), name: '' },
      { ...op('whole', 'Cast', 'last', { to: 6 }), name: 'same' },
    ];
    const { nodes: found, verdict } = await check(
      model(nodes, {
        initializers: [ones('w', 1, 6, 64), ones('r', 1, 6, 2)],
        outputs: [output('whole', 'int32')],
      }),
    );
    expect(verdict).toBe('parses');
    expect(found.map(({ outputs }) => outputs.map(({ tensorrt }) => tensorrt))).toEqual([
      [null],
      [{ dtype: 'float32', shape: [4, 1, 64] }],
      [null, { dtype: 'float32', shape: [1, 1, 2] }],
      [{ dtype: 'int32', shape: [1, 1, 2] }],
    ]);
  });

  test('skip an output of a call that stays a weight', async () => {
    const nodes = [op('k', 'Constant', '', { value: ones('', 8) }), op('t', 'Relu', 'arg')];
    const functions = [{ ...block(nodes), outputs: ['k', 't'] }];
    const { node } = await check(
      model([op('a, b', 'local:Block', 'x'), op('y', 'Add', 'a, b')], {}, { functions }),
    );
    expect(node('a').outputs.map(({ tensorrt }) => tensorrt?.shape)).toEqual([undefined, [1, 4, 8, 8]]);
  });

  test('an input that is also an output is renamed, and that is explained', async () => {
    const { renames } = await check(model([op('y', 'Relu', 'x')], { outputs: [output('y'), output('x')] }));
    expect(renames).toMatchObject([{ input: 'x', name: '__x' }]);
  });
});

describe('every blocker is found', () => {
  test('behind import errors, which each stop the parser', async () => {
    const { blamed, counts, subgraphs } = await check(
      model(
        [
          op('mixed', 'Add', 'half, x'),
          op('relu', 'Relu', 'mixed'),
          op('gate', 'Mul', 'relu, seven'),
          op('sum', 'Add', 'gate, x'),
          op('where', 'NonZero', 'sum'),
          op('float', 'Cast', 'where', { to: 1 }),
          op('det', 'Det', 'float'),
        ],
        { initializers: [half, ones('seven', 7, 8)] },
      ),
    );
    expect(blamed).toEqual({
      mixed: 'mixed-types',
      gate: 'shape-mismatch',
      where: 'data-dependent-shape',
      det: 'refused-operator',
    });
    expect(counts).toEqual({ supported: 3, unsupported: 4, unchecked: 0 });
    expect(subgraphs).toHaveLength(7);
  });

  test('forty like nodes take a probe each, and no parse of their own', async () => {
    const nodes = Array.from({ length: 40 }, (_, at) => op(`n${at}`, 'Add', `x, ${at % 2 ? 'half' : 'x'}`));
    const { blockers, parse } = await check(model(nodes, { initializers: [half] }));
    expect(blockers.map(({ node }) => node.index)).toEqual(nodes.flatMap((_, at) => (at % 2 ? at : [])));
    expect(parse.parses).toBeLessThanOrEqual(3);
  });

  test('five thousand of them, in one parse', async () => {
    const nodes = Array.from({ length: 5000 }, (_, at) => op(`t${at}`, 'my:Thing', 'x'));
    expect((await check(model(nodes))).causes).toMatchObject([{ ops: [{ op: 'Thing', count: 5000 }] }]);
  });

  test('in bodies within bodies, several to a body', async () => {
    const inner = branch(
      'pick',
      [op('a', 'Add', 'state, half'), op('b', 'Mul', 'a, seven')],
      [op('c', 'my:Thing', 'state'), op('d', 'Det', 'c')],
    );
    const { blamed, blockers, node } = await check(
      model([...loop('loop', [...inner, op('e', 'Abs', 'state')]), op('after', 'Relu', 'loop')], {
        initializers: [half, ones('seven', 7, 8)],
      }),
    );
    expect(Object.keys(blamed).sort()).toEqual(['a', 'b', 'c', 'd']);
    expect(blockers.find(({ node }) => node.name === 'c')).toMatchObject({
      node: { scope: ['loop.body', 'pick.else_branch'], index: 0 },
      owners: [{ name: 'loop' }, { name: 'pick' }],
    });
    expect(['loop', 'e', 'after'].map((name) => node(name).status)).toEqual([
      'unsupported',
      'supported',
      'supported',
    ]);
  });

  test('in a function that a body calls, through another function, once for all calls', async () => {
    const functions = [
      block([op('t', 'Tanh', 'arg'), op('bad', 'Add', 't, t2')], 'Inner', ['arg', 't2']),
      block([op('call', 'local:Inner', 'arg, other')], 'Outer', ['arg', 'other']),
    ];
    const nodes = [
      op('fine', 'local:Outer', 'x, x'),
      ...loop('loop', [op('first', 'local:Outer', 'state, half')]),
      op('second', 'local:Outer', 'loop, half'),
    ];
    const { blockers, node } = await check(model(nodes, { initializers: [half] }, { functions }));
    expect(blockers).toMatchObject([{ rule: 'mixed-types', node: { name: 'bad', scope: ['Inner'] } }]);
    expect(['fine', 'first', 'second', 't'].map((name) => node(name).status)).toEqual([
      'supported',
      'unsupported',
      'unsupported',
      'supported',
    ]);
  });

  test("with a function's attribute taken from its caller", async () => {
    const pool = op('pool', 'LpPool', 'arg', {
      kernel_shape: [1, 1],
      p: { type: 'reference', value: 'norm', typeCode: 2 },
    });
    const nodes = [
      op('two', 'local:Block', 'x', { norm: 2 }),
      op('three', 'local:Block', 'two', { norm: 3 }),
    ];
    const { explanations, node } = await check(
      model(nodes, {}, { functions: [{ ...block([pool]), attributeNames: ['norm'] }] }),
    );
    expect(explanations).toContain('p = 3');
    expect([node('two').status, node('three').status]).toEqual(['supported', 'unsupported']);
  });

  test('in the body of a Scan that is itself refused', async () => {
    const graph = body([op('inner', 'Add', 'row, half')], { inputs: [f32('row', 4, 8, 8)] });
    const { blamed } = await check(
      model([op('scan', 'Scan', 'x', { body: graph, num_scan_inputs: 1 })], { initializers: [half] }),
    );
    expect(blamed).toEqual({ scan: 'scan-without-state', inner: 'mixed-types' });
  });

  test('behind a node of unknown type, when the operator or an attribute is the fault', async () => {
    const { blamed, node, unchecked } = await check(
      model([
        op('n', 'NonZero', 'x'),
        op('custom', 'my:Thing', 'x'),
        op('relu', 'Relu', 'custom'),
        op('pool', 'MaxPool', 'relu', { kernel_shape: [2, 2], dilations: [2, 2] }),
      ]),
    );
    expect(blamed).toEqual({ n: 'data-dependent-shape', custom: 'unknown-operator', pool: 'pooling-option' });
    expect(node('relu').status).toBe('unchecked');
    expect(unchecked).toMatchObject([{ kind: 'unknown-type', node: { name: 'custom' }, count: 1 }]);
  });

  test('behind a declared operator, which stays unsupported', async () => {
    const declarations = [{ op: 'Thing', outputs: [{ dtype: 'float16', shape: ['in0[1]', '3'] }] }];
    const toolchain = makeToolchain(defaultInstallation(), { customOps: { declarations, libraries: [] } });
    const { blamed, blockers, node } = await check(
      model([op('custom', 'my:Thing', 'x'), op('relu', 'Relu', 'custom'), op('y', 'Add', 'relu, one')], {
        initializers: [ones('one')],
      }),
      { toolchain },
    );
    expect(blamed).toEqual({ custom: 'unknown-operator', y: 'mixed-types' });
    expect(node('relu').outputs[0].tensorrt).toEqual({ dtype: 'float16', shape: [4, 3] });
    expect(blockers.find(({ rule }) => rule === 'unknown-operator').advice).not.toContain('Declare');
  });

  test("with no word of the stubs in the user's log", async () => {
    const lines = [];
    const worker = new TensorRTWorker(makeToolchain(defaultInstallation()), ({ message }) =>
      lines.push(message),
    );
    onTestFinished(() => worker.dispose());
    const nodes = [op('found', 'NonZero', 'ids'), op('y', 'Cast', 'found', { to: 1 })];
    await check(model(nodes, { inputs: [tensorInfo('ids', 'int64', [4])] }), { worker });
    const advised = lines.flatMap((line) => /Make sure input (\w+)/.exec(line)?.[1] ?? []);
    expect(new Set(advised)).toEqual(new Set(['ids']));
  });

  test.each([
    ['weights-missing', (path) => rmSync(path)],
    ['weights-truncated', (path) => truncateSync(path, 20)],
  ])('behind %s', async (rule, damage) => {
    const path = join(scratchFolder(), 'model.onnx');
    const nodes = [op('conv', 'Conv', 'x, w'), op('bad', 'Add', 'conv, half'), op('y', 'Relu', 'bad')];
    const { weightsPath } = await writeModel(
      model(nodes, { initializers: [ones('w', 400, 4, 3, 3), half] }),
      path,
      { externalWeights: true },
    );
    damage(weightsPath);
    const { blamed, node, build } = await check((await readModel(path)).model, {
      modelPath: path,
      build: true,
    });
    expect(blamed).toEqual({ w: rule, bad: 'mixed-types' });
    expect(node('conv').outputs[0].tensorrt.shape).toEqual([1, 400, 6, 6]);
    expect(build.outcome).toBe('not-tried');
  });
});

describe('a stub causes no blocker', () => {
  test('where a refused node computes a constant', async () => {
    const nodes = [
      op('axes', 'BitwiseAnd', 'one, one'),
      op('grown', 'Unsqueeze', 'x, axes'),
      op('y', 'Relu', 'x'),
    ];
    expect((await check(model(nodes, { initializers: [ints('one', 1)] }))).blamed).toEqual({
      axes: 'refused-operator',
    });
  });

  test('where an unknown operator gives axes or scales', async () => {
    const nodes = [
      op('axes, scales', 'my:Thing', 'one'),
      op('sum', 'ReduceSum', 'x, axes'),
      op('y', 'Resize', 'x, , scales'),
    ];
    const valueInfo = [tensorInfo('axes', 'int64', [1]), f32('scales', 4)];
    const { blamed, node } = await check(model(nodes, { initializers: [ints('one', 1)], valueInfo }), {
      build: true,
    });
    expect(blamed).toEqual({ axes: 'unknown-operator' });
    expect([node('sum').status, node('y').status]).toEqual(['unchecked', 'unchecked']);
  });

  test('where the type that a mixed node meant cannot be told', async () => {
    const nodes = [
      op('h', 'Cast', 'x', { to: 10 }),
      op('mixed', 'Add', 'x, h'),
      op('y', 'Mul', 'mixed, half'),
    ];
    expect(
      (await check(model(nodes, { initializers: [half], outputs: [output('y', 'float16')] }))).blamed,
    ).toEqual({ mixed: 'mixed-types' });
  });

  test('where the size of a stub in a body is a guess', async () => {
    const nodes = [
      ...loop('loop', [op('custom', 'my:Thing', 'state'), op('abs', 'Abs', 'custom')]),
      op('y', 'Reshape', 'loop, flat'),
    ];
    const graph = nodes[2].attributes[0].value;
    const typed = { ...graph, valueInfo: [f32('custom', 1, 4, 'h', 'w')] };
    nodes[2] = op('loop', 'Loop', nodes[2].inputs.join(), { body: typed });
    const parts = { inputs: [f32('x', 1, 4, 5, 5)], initializers: [ints('flat', 100)] };
    expect((await check(model(nodes, parts), { build: true })).blamed).toEqual({
      custom: 'unknown-operator',
    });
  });

  test('where missing weights hold a shape', async () => {
    const storage = {
      kind: 'external',
      folder: scratchFolder(),
      location: 'gone.bin',
      offset: 0,
      length: 16,
    };
    const nodes = [op('flat', 'Reshape', 'x, shape'), op('y', 'MatMul', 'flat, w')];
    const { blamed, counts } = await check(
      model(nodes, { initializers: [{ ...ints('shape', 4, 64), storage }, ones('w', 64, 2)] }),
    );
    expect(blamed).toEqual({ shape: 'weights-missing' });
    expect(counts.supported).toBe(2);
  });

  test('in a branch that is never taken, or a function that is never called', async () => {
    const choose = op('y', 'If', 'yes', {
      then_branch: body([op('live', 'Relu', 'x')]),
      else_branch: body([op('dead', 'Det', 'x')]),
    });
    const parts = { initializers: [makeTensor('yes', 'bool', [], 1), half] };
    const fields = { functions: [block([op('idle', 'Det', 'arg')])] };
    const clean = await check(model([choose], parts, fields));
    expect(clean.verdict).toBe('parses');
    expect(clean.unchecked.map(({ kind }) => kind).sort()).toEqual(['dead-branch', 'unused-function']);
    expect((await check(model([op('bad', 'Add', 'x, half'), choose], parts, fields))).blamed).toEqual({
      bad: 'mixed-types',
    });
  });
});

describe('an error that names no node is traced', () => {
  test('to each cycle, in bodies too', async () => {
    const ring = (name, from) => [
      op(`${name}1`, 'Add', `${from}, ${name}2`),
      op(`${name}2`, 'Tanh', `${name}1`),
    ];
    const { blockers } = await check(model([...ring('a', 'x'), ...loop('loop', ring('b', 'state'))]));
    expect(blockers).toMatchObject([
      { rule: 'cycle', node: { name: 'a1' }, relatedNodes: [{ name: 'a2' }], modelIsWrong: true },
      { rule: 'cycle', node: { name: 'b1' } },
    ]);
  });

  test.each([
    ['two nodes', [op('t', 'Relu', 'x'), { ...op('t', 'Abs', 'x'), name: 'second' }]],
    ['a node and an input', [op('t', 'Relu', 'x'), { ...op('x', 'Abs', 'w'), name: 'second' }]],
    ['a node and an initializer', [op('t', 'Relu', 'x'), { ...op('w', 'Abs', 'x'), name: 'second' }]],
    [
      'two nodes of a body',
      loop('t', [op('u', 'Relu', 'state'), { ...op('u', 'Abs', 'state'), name: 'second' }]),
    ],
  ])('to a tensor written by %s', async (_, nodes) => {
    const { blamed, explanations } = await check(
      model([...nodes, op('y', 'Det', 't')], { initializers: [ones('w', 8)] }),
    );
    expect(blamed).toEqual({ second: 'duplicate-tensor', y: 'refused-operator' });
    expect(explanations).toContain('written twice');
  });

  test('to an undefined input, and an undefined output', async () => {
    const { blamed } = await check(
      model([op('a', 'Add', 'x, ghost'), op('y', 'Relu', 'x')], {
        outputs: [output('y'), output('phantom')],
      }),
    );
    expect(blamed).toEqual({ a: 'undefined-tensor', phantom: 'undefined-tensor' });
  });

  test('to inputs and initializers of types that TensorRT lacks', async () => {
    const nodes = [
      op('wide', 'Cast', 'short', { to: 1 }),
      op('pick', 'Gather', 'labels, one'),
      op('y', 'Add', 'wide, half'),
    ];
    const initializers = [
      makeTensor('labels', 'string', [2], ['a', 'b']),
      makeTensor('more', 'string', [1], ['c']),
      ints('one', 1),
      half,
    ];
    const { blamed, node } = await check(
      model(nodes, { inputs: [tensorInfo('short', 'int16', [2])], initializers }),
    );
    expect(blamed).toEqual({
      short: 'input-type',
      labels: 'initializer-type',
      more: 'initializer-type',
      y: 'mixed-types',
    });
    expect(node('wide').reason).toContain('the input "short"');
  });

  test('to an initializer of a narrow type, and to the others of that type', async () => {
    const initializers = [makeTensor('p', 'uint4', [2]), makeTensor('q', 'uint4', [2]), ones('scale')];
    const nodes = [op('a', 'DequantizeLinear', 'p, scale'), op('b', 'DequantizeLinear', 'q, scale')];
    const { blamed } = await check(model(nodes, { initializers }, { opset: 21 }));
    expect(blamed).toEqual({ p: 'initializer-type', q: 'initializer-type' });
  });

  test('to an input whose name is too long', async () => {
    const name = 'n'.repeat(5000);
    const { explanations } = await check(model([op('y', 'Relu', name)], { inputs: [f32(name, 2)] }));
    expect(explanations).toContain('a name of 5000 bytes');
  });

  test('to an output with no type', async () => {
    expect((await check(model([op('y', 'Relu', 'x')], { outputs: [{ name: 'y' }] }))).blamed).toEqual({
      y: 'output-type',
    });
  });

  test('to a scatter with a reduction, and a node without its attribute', async () => {
    const nodes = [
      op('r', 'Relu', 'x'),
      op('scatter', 'ScatterElements', 'r, at, r', { reduction: 'add' }),
      op('cat', 'Concat', 'x, x'),
      op('cast', 'Cast', 'x'),
      op('y', 'Relu', 'scatter'),
    ];
    const { blamed } = await check(model(nodes, { initializers: [makeTensor('at', 'int64', [1, 4, 8, 8])] }));
    expect(blamed).toEqual({
      scatter: 'scatter-option',
      cat: 'missing-attribute',
      cast: 'missing-attribute',
    });
  });

  test('to a node with no outputs, on which the parser crashes', async () => {
    const { blockers, counts } = await check(
      model([op('a', 'Relu', 'x'), op('', 'Relu', 'a'), op('y', 'Det', 'a')]),
    );
    expect(blockers.map(({ rule, node }) => [rule, node.index]).sort()).toEqual([
      ['no-outputs', 1],
      ['refused-operator', 2],
    ]);
    expect(counts.supported).toBe(1);
  });

  test('to a function that calls itself, and a call with too few inputs', async () => {
    const functions = [
      block([op('again', 'local:Block', 'arg')]),
      block([op('sum', 'Add', 'a, b')], 'Pair', ['a', 'b']),
    ];
    const { blamed } = await check(
      model([op('start', 'local:Block', 'x'), op('short', 'local:Pair', 'x')], {}, { functions }),
    );
    expect(blamed).toEqual({ again: 'function-call', short: 'function-call' });
  });
});

describe('no verdict is guessed', () => {
  test.each([
    ['weights-wrong-size', ones('w').storage],
    ['weights-missing', { kind: 'external', folder: '/nowhere', location: 'w.bin', offset: 0, length: null }],
  ])('behind %s of terabytes', async (rule, storage) => {
    const initializers = [{ name: 'w', dtype: 'float32', dims: [1e6, 1e6], storage }];
    const { blamed, unchecked } = await check(model([op('y', 'Relu', 'w')], { initializers }));
    expect(blamed).toEqual({ w: rule });
    expect(unchecked).toMatchObject([
      { kind: 'not-reached', text: expect.stringContaining('too large'), count: 1 },
    ]);
  });

  test('with no TensorRT', async () => {
    const { verdict, tensorrt, unchecked } = await check(model([op('y', 'Det', 'x')]), {
      toolchain: makeToolchain(null),
      worker: undefined,
    });
    expect([verdict, tensorrt]).toEqual(['unchecked', null]);
    expect(unchecked).toMatchObject([
      { kind: 'no-tensorrt', count: 1, text: expect.stringContaining('trtscope install') },
    ]);
  });

  test('RoiAlign is never a blocker on TensorRT-RTX, with a GPU or without', async () => {
    const inputs = [f32('x', 1, 4, 8, 8), f32('rois', 2, 4), tensorInfo('batch', 'int64', [2])];
    const { blockers, node, unchecked } = await check(
      model([op('roi', 'RoiAlign', 'x, rois, batch'), op('y', 'Relu', 'roi')], { inputs }),
    );
    expect(blockers).toEqual([]);
    expect(node('y').status).toBe('supported');
    expect(unchecked.map(({ kind }) => kind)).toEqual(
      node('roi').status === 'unchecked' ? ['needs-gpu'] : [],
    );
  });

  test.each([
    ['SIGKILL', 'unchecked'],
    ['SIGSEGV', 'parses'],
  ])('a worker that dies once of %s leaves the model %s', async (signal, expected) => {
    const worker = new TensorRTWorker(makeToolchain(defaultInstallation()));
    onTestFinished(() => worker.dispose());
    const parse = worker.parse.bind(worker);
    // Stopped once it is idle, so that the signal arrives while the request is open.
    vi.spyOn(worker, 'parse').mockImplementationOnce(async (...request) => {
      await worker.info();
      const { pid } = worker;
      process.kill(pid, 'SIGSTOP');
      const answer = parse(...request);
      await setImmediate();
      process.kill(pid, signal);
      process.kill(pid, 'SIGCONT');
      return answer;
    });
    const {
      verdict,
      blockers,
      parse: { reason },
    } = await check(model([op('a', 'Relu', 'x'), op('y', 'Abs', 'a')]), { worker });
    expect([verdict, blockers]).toEqual([expected, []]);
    expect(reason.includes(signal)).toBe(expected === 'unchecked');
  });

  test('a graph that stubs leave empty is kept from supportsModel, which crashes on it in TensorRT 10', async () => {
    const worker = new TensorRTWorker(makeToolchain(defaultInstallation()));
    onTestFinished(() => worker.dispose());
    const parse = vi.spyOn(worker, 'parse');
    const { blamed } = await check(model([op('y', 'Det', 'x')]), { worker });
    expect(blamed).toEqual({ y: 'refused-operator' });
    const methods = parse.mock.calls.map(([{ method }]) => method);
    expect([methods[0], methods.at(-1)]).toEqual([undefined, 'parse']);
  });

  test('findings stream, and a cancel keeps them', async () => {
    const cancel = new AbortController();
    const updates = [];
    const onUpdate = (result) => updates.push(result) && result.blockers.length && cancel.abort();
    const nodes = [op('bad', 'Add', 'x, half'), op('y', 'Relu', 'bad')];
    await expect(
      check(model(nodes, { initializers: [half] }), { signal: cancel.signal, onUpdate }),
    ).rejects.toThrow('aborted');
    expect(updates[0]).toMatchObject({ verdict: 'unchecked', uncheckedReasons: [{ kind: 'pending' }] });
    expect(updates.at(-1)).toMatchObject({
      verdict: 'blocked',
      progress: null,
      uncheckedReasons: [{ kind: 'cancelled' }],
    });
  });
});
