import { expect, onTestFinished, test } from 'vitest';
import { npyFile } from '../../../e2e/testing/data-files.ts';
import { scratchFile } from '../../../e2e/testing/scratch.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';
import { AppError } from '../../base/errors.ts';
import { makeNode, makeTensor } from '../../model/onnx/make.ts';
import { openData } from '../../runtime/data/open-data.ts';
import { OnnxRuntime } from '../../runtime/onnx-runtime/onnx-runtime.ts';
import { DEFAULT_SETTINGS } from '../../runtime/tensorrt/engine/settings.ts';
import { DEFAULT_BUDGETS } from '../quantize/result/contract.ts';
import { objectionTo } from '../run/run-text.ts';
import { holdContest } from './hold-contest.ts';

const withNodes = (model, change) => ({
  ...model,
  graph: { ...model.graph, nodes: model.graph.nodes.flatMap(change) },
});

/** Three blocks, whose nodes are named as PyTorch names them: `/block.1/Tanh`. */
const network = withNodes(
  sketch((s) => {
    let x = s.input([2, 8], 'float32', 'x');
    for (let block = 0; block < 3; block++)
      x = s.node('Add', [
        x,
        s.node('Tanh', [s.node('MatMul', [x, s.weights([8, 8], 'float32', -0.3, 0.3)])]),
      ]);
    return x;
  }),
  (node, at) => ({ ...node, name: `/block.${Math.floor(at / 3)}/${node.op}` }),
);
const library = { product: 'tensorrt', version: '10.6.0.26' };
const [output] = network.graph.outputs;

/** The model that a faulty engine computes: `factor` times the result of each node that `isFaulty` picks. */
function scaling(model, isFaulty, factor) {
  const scaled = withNodes(model, (node) =>
    isFaulty(node)
      ? [
          { ...node, outputs: [`${node.name}_own`] },
          makeNode('Mul', [`${node.name}_own`, 'factor'], node.outputs),
        ]
      : node,
  );
  const initializers = [...model.graph.initializers, makeTensor('factor', 'float32', [], factor)];
  return { ...scaled, graph: { ...scaled.graph, initializers } };
}
const offBy = (model, error) => scaling(model, ({ outputs }) => outputs[0] === output.name, 1 + error);

/**
 * No engine runs without a GPU, so ONNX Runtime plays each one: `engineOf(model, conversion)` is what it computes,
 * and `times` has its latency, or one for each time that it is timed. An error in that list is thrown, and spoils
 * every engine until the workshop recovers, as a CUDA fault does. The converter changes no number.
 */
async function contestOf({
  times,
  engineOf = (model) => model,
  wish,
  cpuErrors = {},
  hasData = true,
  faults = {},
  capability = 90,
}) {
  const runtime = new OnnxRuntime();
  onTestFinished(() => runtime[Symbol.dispose]());
  const values = Array.from({ length: 4 * 8 }, (_, at) => Math.sin(at));
  const path = scratchFile('samples.npy', npyFile([4, 8], values));
  const data = hasData ? await openData(network, { path }, { onlyGiven: true }) : null;
  const [conversions, log] = [new Map(), []];
  const convert = async ({ target, maxError = DEFAULT_BUDGETS[target], overrides = [] }) => {
    if (faults[target]) throw faults[target];
    const nodes = network.graph.nodes.map(({ name, op }, id) => {
      const usual = op === 'MatMul' || target === 'bf16' ? target : 'fp16';
      const precision = overrides.findLast(({ node }) => node === name)?.precision ?? usual;
      return { name, op, precision, original: id, converted: id, callers: [] };
    });
    const error = cpuErrors[target] ?? 0.95 * maxError;
    const verdict = error <= maxError ? 'holds' : 'exceeds';
    const report = { target, verdict, reason: '', maxError, error, nodes, tensorrt: { verdict: 'parses' } };
    const model = { ...network };
    conversions.set(model, report);
    return { model, report };
  };
  const load = (model, conversion) => runtime.load(engineOf(model, conversion));
  const gpu = { name: 'Test GPU', computeCapability: capability };
  let fault = null;
  const workshop = times && {
    gpu,
    async build(model, precision) {
      log.push(precision);
      const engine = { model, name: precision, bytes: 1, tensorrt: library, settings: DEFAULT_SETTINGS };
      return precision in times ? engine : { refusal: 'No kernel was found.' };
    },
    load({ model, name }) {
      const runner = load(model, conversions.get(model));
      const port = { name: 'x', dtype: 'float32', shape: [2, 8], isInput: true, ranges: [] };
      const next = () => {
        const time = fault ?? (Array.isArray(times[name]) ? times[name].shift() : times[name]);
        if (time instanceof Error) throw (fault = time);
        return time;
      };
      return {
        run: (inputs) => runner.run(inputs),
        describe: async () => ({ tensors: [port], profileCount: 1 }),
        time: async () => ({ milliseconds: [next()], layerTimes: [], layersJson: '{}' }),
        [Symbol.dispose]: () => runner[Symbol.dispose](),
      };
    },
    recover: async () => void (fault = null),
    rebuilder: ({ model }) => ({
      build: async (exposing) => (log.push('rebuild'), load(exposing, conversions.get(model))),
      [Symbol.dispose]() {},
    }),
  };
  const options = DEFAULT_SETTINGS;
  const inputs = { data, shapes: [], seed: 1 };
  const contest = {
    reference: network,
    wish: { target: 'auto', ...wish },
    options,
    inputs,
    workshop,
    convert,
    watcher: () => ({}),
  };
  const targets = { library, options, gpu };
  const { report, entrants } = await holdContest(contest, {
    targets,
    all: false,
    whyUnmeasured: times ? null : 'no NVIDIA GPU was found',
  });
  const of = (wanted) => report.candidates.find(({ precision }) => precision === wanted);
  return { ...report, log, of, runOf: (wanted) => entrants.get(wanted).built.run };
}

const precisionIn = (conversion, name) => conversion?.nodes.find((node) => node.name === name)?.precision;

test('auto picks the fastest engine that holds the budget, and builds nothing that the CPU refused', async () => {
  const found = await contestOf({
    times: { fp32: 2, fp16: 1.2, int8: 0.8, fp8: 0.1 },
    cpuErrors: { fp8: 0.2 },
  });
  expect(found).toMatchObject({ chosen: 'int8', gpu: 'Test GPU', log: ['fp16', 'fp32', 'int8'] });
  expect(found.explanation).toBe(
    'INT8 is the best choice within the budget: it is 1.50 times as fast as FP16.',
  );
  expect(found.leftOut.map(({ precision }) => precision)).toEqual(['bf16', 'int8-weights', 'int4-weights']);
});

test('noise picks no less exact engine, and a slower one that is wrong is not searched', async () => {
  const found = await contestOf({
    times: { fp32: 1.01, fp16: 1, int8: [0.8, 0.8, 1, 0.8], fp8: 1.3 },
    engineOf: (model, conversion) => (conversion?.target === 'fp8' ? offBy(model, NaN) : model),
  });
  expect([found.chosen, found.of('fp8').verdict, found.log.includes('rebuild')]).toEqual([
    'fp16',
    'exceeds',
    false,
  ]);
  expect(found.explanation).toMatch(
    /8 bits do not pay here: INT8 is not clearly faster than FP16; FP8 takes 1.30 times as long as FP16\./,
  );
});

test('FP32 wins when it is no slower, and a precision that the GPU or the data rules out is not tried', async () => {
  const found = await contestOf({ times: { fp32: 1, fp16: 1 }, hasData: false, capability: 86 });
  expect([found.chosen, found.log]).toEqual(['fp32', ['fp16', 'fp32']]);
  expect(found.explanation).toContain('INT8 can only be judged on real inputs');
  expect(found.leftOut.find(({ precision }) => precision === 'fp8').reason).toContain('8.9 or later');
});

test('without a GPU, auto claims no speed', async () => {
  const found = await contestOf({});
  expect(found).toMatchObject({
    chosen: 'fp16',
    gpu: null,
    candidates: [{ engine: null }, { engine: null }],
  });
  expect(found.explanation).toMatch(
    /^Speed was not measured, because no NVIDIA GPU was found\. FP16 was chosen/,
  );
  expect((await contestOf({ cpuErrors: { fp16: 0.5 } })).chosen).toBe('fp32');
});

test('a kernel that gives NaN in every block is found once, and all such nodes go back to FP32', async () => {
  const found = await contestOf({
    times: { fp16: 1 },
    wish: { target: 'fp16' },
    engineOf: (model, conversion) =>
      scaling(model, ({ op, name }) => op === 'Tanh' && precisionIn(conversion, name) === 'fp16', NaN),
  });
  expect(found.of('fp16')).toMatchObject({
    verdict: 'holds',
    error: 0,
    backOffs: [
      {
        nodes: ['/block.0/Tanh', '/block.1/Tanh', '/block.2/Tanh'],
        explanation: expect.stringContaining('NaN'),
      },
    ],
  });
});

test('one INT8 layer that is wrong goes back to FP16, and the result is timed beside FP16', async () => {
  const isFaulty =
    (conversion) =>
    ({ name }) =>
      name === '/block.1/MatMul' && precisionIn(conversion, name) === 'int8';
  const found = await contestOf({
    times: { fp16: 1, int8: 1.2 },
    wish: { target: 'int8' },
    engineOf: (model, conversion) => scaling(model, isFaulty(conversion), -3),
  });
  const { backOffs, conversion } = found.of('int8');
  expect([backOffs[0].nodes, precisionIn(conversion, '/block.1/MatMul')]).toEqual([
    ['/block.1/MatMul'],
    'fp16',
  ]);
  expect(found.explanation).toBe(
    'INT8 holds the budget of 5%, but it does not pay on this GPU: it takes 1.20 times as long as FP16.',
  );
});

test('a near miss is converted again for a smaller budget, without a search', async () => {
  const found = await contestOf({
    times: { fp16: 1, int8: 0.5 },
    wish: { target: 'int8', maxError: 0.04 },
    engineOf: (model, conversion) => offBy(model, 1.2 * conversion.error),
  });
  expect(found.log).toEqual(['int8', 'int8', 'fp16']);
  expect(found.of('int8')).toMatchObject({ verdict: 'holds', maxError: 0.04, backOffs: [{ nodes: [] }] });
  expect(found.of('int8').error).toBeLessThan(0.04);
});

test('an engine that more bits do not mend misses the budget, and one that does not build has failed', async () => {
  const engineOf = (model) => scaling(model, ({ name }) => name === '/block.2/Tanh', -3);
  const wrong = await contestOf({ times: { fp16: 1 }, wish: { target: 'fp16' }, engineOf });
  expect(wrong).toMatchObject({ chosen: 'fp16', candidates: [{ verdict: 'exceeds', backOffs: [{}] }] });
  expect(wrong.explanation).toMatch(/^FP16 misses the budget\. Its engine has an error of/);

  const unbuilt = await contestOf({ times: { fp32: 2 }, hasData: false });
  expect([unbuilt.chosen, unbuilt.of('fp16').verdict, unbuilt.of('bf16').verdict]).toEqual([
    'fp32',
    'failed',
    'failed',
  ]);
});

test.each([
  ['opset-too-old', 'The conversion needs opset 19.'],
  ['cannot-calibrate', 'A tensor holds NaN.'],
])('a precision that fails with %s is left out, and the others go on', async (code, reason) => {
  const faults = { int8: new AppError(code, reason) };
  const found = await contestOf({ times: { fp32: 2, fp16: 1 }, capability: 86, faults });
  expect(found.chosen).toBe('fp16');
  expect(found.leftOut).toContainEqual({ precision: 'int8', reason });
  await expect(contestOf({ wish: { target: 'int8' }, faults })).rejects.toThrow(reason);
});

test('an engine with an output that could not be compared is not said to hold the budget', async () => {
  const engineOf = ({ graph, ...model }) => {
    const nodes = [...graph.nodes, makeNode('Neg', [output.name], ['other'])];
    return { ...model, graph: { ...graph, nodes, outputs: [output, { ...output, name: 'other' }] } };
  };
  const found = await contestOf({ times: { fp16: 1 }, wish: { target: 'fp16' }, engineOf });
  expect(found.of('fp16')).toMatchObject({
    verdict: 'unchecked',
    reason: expect.stringContaining('"other"'),
  });
});

const crash = new AppError('run-failed', 'TensorRT crashed (SIGSEGV) while it ran the engine.');

test.each([crash, new AppError('engine-unloadable', 'The GPU is out of memory.')])(
  'the fastest engine fails in its second turn with $code, and the next one is chosen',
  async (fault) => {
    const found = await contestOf({
      times: { fp32: 2, fp16: [1, 1.1, 1.3, 1.2], int8: [0.2, 0.2, fault], fp8: 0.6 },
    });
    expect([found.chosen, found.explanation]).toEqual([
      'fp8',
      'FP8 is the best choice within the budget: it is 2.00 times as fast as FP16.',
    ]);
    expect(found.candidates.map(({ verdict }) => verdict)).toEqual(['holds', 'holds', 'failed', 'holds']);
    expect(found.of('int8')).toMatchObject({ engine: null, reason: expect.stringContaining(fault.message) });
  },
);

test('an engine that was asked for and crashes in its turn is not passed off as checked', async () => {
  const found = await contestOf({ times: { fp16: 1, int8: [0.5, crash] }, wish: { target: 'int8' } });
  expect([found.chosen, objectionTo(found.runOf('int8')), found.of('fp16').verdict]).toEqual([
    'int8',
    'unchecked',
    'holds',
  ]);
  expect(found.explanation).toMatch(/^INT8 does not build or run\..*SIGSEGV/);
});

test('when every engine crashes in its turn, none counts as checked', async () => {
  const found = await contestOf({ times: { fp32: [2, crash], fp16: [1, crash] }, hasData: false });
  expect([found.chosen, objectionTo(found.runOf('fp32'))]).toEqual(['fp32', 'unchecked']);
});

test('cancelling while the engines are timed ends the contest', async () => {
  const { reason } = AbortSignal.abort();
  await expect(contestOf({ times: { fp32: 2, fp16: [1, reason] }, hasData: false })).rejects.toBe(reason);
});
