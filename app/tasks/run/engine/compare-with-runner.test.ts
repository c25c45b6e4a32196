import { expect, test } from 'vitest';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { makeNode, makeTensor } from '../../../model/onnx/make.ts';
import { madeUpData } from '../../../runtime/data/made-up-data.ts';
import { OnnxRuntime } from '../../../runtime/onnx-runtime/onnx-runtime.ts';
import { withOutputs } from '../../../runtime/runner/runner.ts';
import { INFINITE_ERROR } from '../values/contract.ts';
import { reproduceCulprit } from '../values/measure-values.ts';
import { compareWithRunner } from './compare-with-runner.ts';

/** 60 residual blocks of 5 nodes. Block N has matmul(5N), tanh(5N+1), mul(5N+2), sin(5N+3) and add(5N+4). */
const network = sketch((s) => {
  let x = s.input([2, 8]);
  for (let block = 0; block < 60; block++) {
    const hidden = s.node('Tanh', [s.node('MatMul', [x, s.weights([8, 8], 'float32', -0.1, 0.1)])]);
    x = s.node('Add', [x, s.node('Sin', [s.node('Mul', [hidden, s.constant(0.5)])])]);
  }
  return x;
});

const withNodes = (model, change) => ({
  ...model,
  graph: { ...model.graph, nodes: model.graph.nodes.flatMap(change) },
});
const returns = (model, name) => model.graph.outputs.some((output) => output.name === name);

/** Builders with a fault. Each takes a model to the one that its engine really computes. */
const swapping = (name, op) => (model) =>
  withNodes(model, (node) => (node.name === name ? { ...node, op } : node));
const unlessExposed = (tensor, fault) => (model) => (returns(model, tensor) ? model : fault(model));
const roundingToFp16 = (name) => (model) =>
  withNodes(model, (node) =>
    node.name === name
      ? [
          { ...node, outputs: ['exact'] },
          makeNode('Cast', ['exact'], ['half'], { to: 10 }),
          makeNode('Cast', ['half'], ['wide'], { to: 1 }),
          // Or ONNX Runtime would drop the two Casts.
          makeNode('Max', ['wide', 'wide'], node.outputs),
        ]
      : node,
  );

async function search(
  reference,
  builder,
  { rebuilder = builder, built = reference, data, unfused, ...options } = {},
) {
  using runtime = new OnnxRuntime();
  using runner = runtime.load(builder(built));
  const rebuilt = [];
  const rebuild = async (model, _, watched = []) => {
    rebuilt.push(model.graph.outputs.length - built.graph.outputs.length);
    const engine = rebuilder(model);
    return engine
      ? runtime.load(
          withOutputs(
            engine,
            watched.filter((name) => unfused.test(name)),
          ),
        )
      : { stage: 'load', refusal: 'No kernel was found.' };
  };
  const subject = { runner, built, rebuild, showsUnfused: !!unfused, settings: { fp16: true }, budget: 0.01 };
  const found = await compareWithRunner(reference, subject, data ?? madeUpData(reference), options);
  return { ...found, rebuilt, names: found.culprits.map(({ place }) => place.node.name) };
}

test('a right engine matches, and is not rebuilt', async () => {
  const found = await search(network, (model) => model);
  expect(found).toMatchObject({ verdict: 'matches', computedBy: 'engine', culprits: [], rebuilt: [] });
  expect(found.tensors.every(({ statistics }) => statistics)).toBe(true);
});

test.each(['tanh1', 'sin148', 'tanh296'])(
  'a wrong kernel at %s is found in three builds or fewer',
  async (name) => {
    const fractions = [];
    const found = await search(network, swapping(name, 'Exp'), {
      onProgress: ({ fraction }) => fractions.push(fraction),
    });
    expect(found).toMatchObject({ verdict: 'mismatch', names: [name], search: { result: 'node' } });
    expect(found.rebuilt.length).toBeLessThanOrEqual(3);
    expect(Math.max(...found.rebuilt)).toBeLessThanOrEqual(40);
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
    const { addedError } = found.errors[found.tensors.findIndex((tensor) => tensor.name === `${name}_out0`)];
    expect(addedError).toBe(found.culprits[0].addedError);
  },
);

test.each(['tanh151', 'add14'])('a fault that exposing %s cures is laid to its fusion', async (name) => {
  const reader = name === 'add14' ? swapping('tanh16', 'Exp') : swapping('sin153', 'Exp');
  const found = await search(network, unlessExposed(`${name}_out0`, reader));
  expect(found).toMatchObject({
    names: [name],
    search: { result: 'fusion' },
    culprits: [{ kind: 'fusion' }],
  });
  const [culprit] = found.culprits;
  expect(culprit.explanation).toContain(`It goes away when "${name}_out0" is an output`);
  expect(culprit.inside.length).toBeLessThan(12);
  const { other } = await reproduceCulprit(network, network, madeUpData(network), culprit);
  expect(other.graph.nodes.flatMap(({ outputs }) => outputs)).toEqual(culprit.inside);
});

test('unfused debug tensors give the ends of a fusion, and tensors under other names do no harm', async () => {
  // Every block is one layer. Exposing anything within three blocks of the wrong one's middle cures it, but not its ends.
  const inner = network.graph.nodes.slice(135, 170).filter(({ op }) => op !== 'Add');
  const builder = (model) =>
    inner.some(({ outputs }) => returns(model, outputs[0]) || returns(model, 'add139_out0'))
      ? model
      : swapping('sin153', 'Exp')(model);
  const watching = await search(network, builder, { unfused: /^add/ });
  expect(watching.search.result).toBe('fusion');
  expect(watching.culprits[0].inside).toEqual(
    network.graph.nodes.slice(150, 155).map(({ outputs }) => outputs[0]),
  );
  const [blind, renamed] = [
    await search(network, builder),
    await search(network, builder, { unfused: /^__myln/ }),
  ];
  expect(blind.culprits[0].inside).not.toEqual(watching.culprits[0].inside);
  expect(renamed.culprits).toEqual(blind.culprits);
});

test("a cured fault is not mistaken for the next block's", async () => {
  const first = unlessExposed('tanh101_out0', swapping('sin103', 'Log'));
  const found = await search(network, (model) => first(swapping('sin203', 'Log')(model)));
  expect(found).toMatchObject({ names: ['tanh101'], search: { result: 'fusion' } });
});

test('an overflow is named with its value, on the one sample that has it', async () => {
  const model = sketch((s) => {
    const x = s.node('Abs', [s.input([1, 2])]);
    const square = s.node('Mul', [x, x]);
    return s.node('Sqrt', [s.node('Div', [square, s.node('ReduceMax', [square])])]);
  });
  const batch = (sample) => {
    const inputs = [makeTensor('input0', 'float32', [1, 2], [sample === 2 ? 300 : 3, 1])];
    return { inputs, samples: [sample], rows: 1 };
  };
  const data = {
    ...madeUpData(model, { count: 4 }),
    async *batches() {
      yield* [0, 1, 2, 3].map(batch);
    },
  };
  const found = await search(model, roundingToFp16('mul1'), { data });
  expect(found.outputs[0].measured).toEqual({
    error: INFINITE_ERROR,
    worst: { sample: 2, error: INFINITE_ERROR },
  });
  expect(found.culprits).toMatchObject([
    { kind: 'overflow', sample: 2, explanation: 'This Mul reaches 90,000, and FP16 ends at 65,504.' },
  ]);
});

test("a fault of the engine's source is explained as on the CPU", async () => {
  const built = swapping('sin53', 'Cos')(network);
  const found = await search(network, (model) => model, { built });
  expect(found.culprits).toMatchObject([{ kind: 'operator', place: { node: { name: 'sin53' } } }]);
});

test('a rebuild that is right names no culprit, and says so', async () => {
  const found = await search(network, swapping('sin53', 'Cos'), { rebuilder: (model) => model });
  expect(found).toMatchObject({ verdict: 'mismatch', culprits: [], rebuilt: [16, 0] });
  expect(found.search.result).toBe('not-reproduced');
  expect(found.search.explanation).toMatch(/^A rebuild of the engine does not have this fault/);
});

test('a rebuild that fails keeps the verdict, and gives the reason', async () => {
  const found = await search(network, swapping('sin53', 'Cos'), { rebuilder: () => null });
  expect(found).toMatchObject({ verdict: 'mismatch', culprits: [], search: { result: 'not-rebuilt' } });
  expect(found.search.explanation).toContain('No kernel was found.');
});

test('a tensor that cannot be built as an output leaves a stretch', async () => {
  const builder = swapping('sin53', 'Cos');
  const rebuilder = (model) => (returns(model, 'mul52_out0') ? null : builder(model));
  const found = await search(network, builder, { rebuilder });
  expect(found).toMatchObject({ names: ['sin53'], search: { result: 'stretch' } });
  expect(found.culprits[0].inside).toEqual(['mul52_out0', 'sin53_out0']);
});

test('an output that the engine lacks is unchecked', async () => {
  const model = sketch((s) => [s.node('Relu', [s.input([4])]), s.node('Neg', ['input0'])]);
  const found = await search(model, ({ graph }) => ({
    ...model,
    graph: { ...graph, outputs: [graph.outputs[0]] },
  }));
  expect(found).toMatchObject({ verdict: 'unchecked', outputs: [{ note: null }, { measured: null }] });
});

test('a cancel during a rebuild ends the search', async () => {
  const controller = new AbortController();
  const onProgress = ({ text }) => text.startsWith('Rebuilding') && controller.abort();
  const searching = search(network, swapping('sin53', 'Cos'), { signal: controller.signal, onProgress });
  await expect(searching).rejects.toMatchObject({ name: 'AbortError' });
});
