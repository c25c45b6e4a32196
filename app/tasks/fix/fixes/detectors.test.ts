/** A plain run of both models in ONNX Runtime, on inputs that the proof never saw, is the judge of each rewrite. */
import { describe, expect, test } from 'vitest';
import {
  efficientNmsCase,
  pasteCase,
  roiAlignCase,
  selectionCase,
  STEPS,
  suppressionCase,
} from '../../../../e2e/testing/detector-cases.ts';
import { fixBench } from '../../../../e2e/testing/fix-bench.ts';
import { dice, indicesOf } from '../../../../e2e/testing/fix-cases.ts';
import { makeFunction } from '../../../../e2e/testing/make-function.ts';
import { noise } from '../../../../e2e/testing/quantize-bench.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { lengthNotesOf } from '../../../model/onnx/length-notes.ts';
import { makeNode, makeTensor } from '../../../model/onnx/make.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { mapScopes } from '../../../model/onnx/walk.ts';
import { dataSetOf } from '../../../runtime/data/sample-source.ts';
import { seededInputs } from '../../../runtime/data/seeded-inputs.ts';
import { judge } from '../../../runtime/measure/judge.ts';
import { cutToCounts } from '../proof/padded-results.ts';

const { expectFixed, newProver, planFor, run, runtime } = fixBench();

const CASES = Number(process.env.FIX_CASES ?? 6);
const seeds = Array.from({ length: CASES }, (_, seed) => seed);
const consent = ['changes-interface'];

/** Masks and scores are positive for some rows, none, all, and all with many ties. */
const FEEDS = [(x) => x, (x) => -Math.abs(x), Math.abs, (x) => Math.ceil(Math.abs(2 * x))];

function feedsFor(model) {
  const feed = seededInputs(model, { seed: 777, sizes: { batch: 7, length: 9, side: 9 } });
  const { name, dtype, dims } = feed.at(-1);
  return FEEDS.map((change) =>
    feed.with(-1, makeTensor(name, dtype, dims, readNumbers(feed.at(-1)).map(change))),
  );
}

async function changeOf(id, model) {
  const { change, obstructions } = await planFor(id, model);
  expect(change, obstructions[0]?.reason).not.toBeNull();
  return change;
}

/** Gives the old model's results. */
async function expectSameResults(before, { model, hints }, what = '', feeds = feedsFor(before)) {
  const [expected, actual] = [await runtime.run(before, feeds), await runtime.run(model, feeds)];
  const ran = expected.flatMap(({ outputs }, at) => {
    if (!outputs) return [];
    expect.soft(actual[at].refusal, `${what}, feed ${at}`).toBeUndefined();
    const cut = cutToCounts(actual[at].outputs ?? [], hints.paddedOutputs);
    const differences = outputs.map((output, nth) => judge(output, cut[nth], { rounding: 1e-3 }));
    expect
      .soft(
        differences.filter(({ matches }) => !matches),
        `${what}, feed ${at}`,
      )
      .toEqual([]);
    return [outputs];
  });
  // ONNX Runtime refuses some operators on an empty tensor.
  expect(ran.length, `${what}: ${expected.find(({ refusal }) => refusal)?.refusal}`).toBeGreaterThanOrEqual(
    feeds.length - 1,
  );
  return ran;
}

async function expectProved(model, change, label, what = '') {
  const { outcome, reason } = await newProver().prove(model, change, label);
  expect.soft(outcome, `${what}: ${reason}`).toBe('proved');
}

describe('padding', () => {
  test.each(Object.keys(STEPS))('carries the count through %s', async (step) => {
    for (const seed of seeds.slice(0, CASES / 2)) {
      const model = selectionCase(dice(seed, step), [step], false);
      const { change } = await planFor('pad-selections', model);
      await expectSameResults(model, change ?? (await changeOf('pad-outputs', model)), `seed ${seed}`);
    }
  });

  test.each(seeds)('is right and proved for a chain of steps, seed %i', async (seed) => {
    const d = dice(seed, 'chain');
    const steps = [0, 1, 2].map(() => d.pick(...Object.keys(STEPS)));
    const model = selectionCase(d, steps, seed % 2 === 0);
    const exact = (await planFor('pad-selections', model)).change;
    const change = exact ?? (await changeOf('pad-outputs', model));
    expect(!!exact || seed % 2 === 1).toBe(true);
    await expectSameResults(model, change, steps.join());
    await expectProved(model, change, exact ? 'exact' : 'changes-interface', steps.join());
  });

  test("is proved on two of the user's samples in one batch too, since each row may have its own nodes", async () => {
    const model = sketch((s) => {
      const x = s.node('Reshape', [s.input(['batch', 'boxes']), s.ints(-1)]);
      return s.node('Compress', [x, s.node('Greater', [x, s.constant(0)])]);
    });
    const data = dataSetOf({
      place: 'the test',
      count: 3,
      stacking: { inputs: new Set(['input0']), fixedSize: null },
      async *read(wanted) {
        for (const sample of wanted) yield [noise(sample, [1, 5])];
      },
    });
    const { attempts } = await run(model, { consent, data });
    const { outcome, trials } = attempts[0].step.proof;
    expect(outcome).toBe('proved');
    expect(trials.slice(0, 4).map(({ inputs }) => inputs[0].shape.join('x'))).toEqual([
      '1x5',
      '1x5',
      '1x5',
      '2x5',
    ]);
  });

  test('computes only the kept part of a tensor whose size has no bound', async () => {
    await expectSameResults(pasteCase(), await changeOf('pad-outputs', pasteCase()));
  });

  test('finds the limit in a minimum that is written with Where, and follows rows into a function', async () => {
    const plain = sketch((s) => {
      const x = s.node('Compress', [s.input([30]), s.node('Greater', [s.input([30]), s.constant(0)])]);
      const [count, most] = [s.node('Shape', [x]), s.ints(5)];
      const k = s.node('Where', [s.node('Less', [count, most]), count, most]);
      return s.node('local.Spread', [s.multiple(2, 'TopK', [x, k])[0]]);
    });
    const nodes = [makeNode('Softmax', ['x'], ['y'])];
    const functions = [
      makeFunction({ name: 'Spread', domain: 'local', inputs: ['x'], outputs: ['y'], nodes }),
    ];
    const model = { ...plain, functions };
    const change = await changeOf('pad-outputs', model);
    await expectSameResults(model, change);
    expect(change.model.graph.outputs[0].type.shape).toEqual([5]);
  });

  test('raises an old opset, and leaves alone what lies behind the padding', async () => {
    const model = sketch((s) => {
      const x = s.node('Compress', [s.input([9]), s.node('Greater', [s.input([9]), s.constant(0)])]);
      const first = s.node('Slice', [s.node('Clip', [x], { max: 0.5 })], { starts: [1], ends: [4] });
      return s.node('Squeeze', [s.node('Add', [s.node('ReduceSum', [first]), s.input(['batch'])])]);
    }, 9);
    await expectSameResults(model, await changeOf('pad-selections', model));
  });

  test('needs no consent where the outputs have a fixed size', async () => {
    await expectFixed(selectionCase(dice(1, 'fixed'), ['suppress'], true), 'pad-selections');
  });

  test('pads outputs only with consent, and tells which output counts them', async () => {
    const model = selectionCase(
      dice(0, 'padded'),
      ['sort', 'unlessEmpty', 'scatterElements', 'rowByRow'],
      false,
    );
    expect((await run(model)).remaining.offers.map(({ id }) => id)).toEqual(['pad-outputs']);
    const { model: fixed, attempts } = await expectFixed(model, 'pad-outputs', { consent });
    const [output, count] = fixed.graph.outputs.map(({ name }) => name);
    const notes = [{ output: model.graph.outputs[0].name, axis: 0, count: `${output}_count` }];
    expect([attempts[0].step.paddedOutputs, lengthNotesOf(fixed).paddedOutputs, count]).toEqual([
      notes,
      notes,
      notes[0].count,
    ]);
  });

  test('sorts more rows than one TopK of TensorRT takes', async () => {
    const model = sketch((s) => {
      const x = s.input([4000]);
      const selected = s.node('Compress', [x, s.node('Greater', [x, s.constant(0)])]);
      return s.multiple(2, 'TopK', [selected, s.node('Shape', [selected])]);
    });
    const { model: fixed, attempts } = await expectFixed(model, 'pad-outputs', { consent });
    await expectSameResults(model, { model: fixed, hints: attempts[0].step });
  });

  test.each([
    [
      'LSTM',
      (s, rows) =>
        s.node('LSTM', [s.node('Unsqueeze', [rows, s.ints(1)]), s.weights([1, 8, 4]), s.weights([1, 8, 2])], {
          hidden_size: 2,
          direction: 'reverse',
        }),
    ],
    [
      'nothing in the model limits',
      (s, rows) =>
        s.node('ConstantOfShape', [
          s.node('Cast', [s.node('ReduceSum', [rows, s.ints(0)], { keepdims: 0 })], { to: 7 }),
        ]),
    ],
  ])('declines what it cannot follow: %s', async (reason, step) => {
    const model = sketch((s) =>
      step(s, s.node('GatherND', [s.input([6, 4]), indicesOf(s, s.input([6], 'bool'))])),
    );
    const { change, obstructions } = await planFor('pad-outputs', model);
    expect([change, obstructions[0].reason]).toEqual([null, expect.stringContaining(reason)]);
  });
});

test("the report of a model that stays blocked has the builder's blockers too", async () => {
  const { check } = await run(selectionCase(dice(1, 'report'), ['suppress'], false));
  expect(check.blockers.map(({ stage }) => stage)).toEqual(expect.arrayContaining(['parse', 'build']));
});

describe('suppression', () => {
  // 1100 boxes take three blocks.
  test.each(seeds)('keeps what the greedy algorithm keeps, seed %i', async (seed) => {
    const model = suppressionCase(dice(seed, 'suppression'), [40, 1100, 'boxes'][seed % 3]);
    const change = await changeOf('pad-outputs', model);
    await expectSameResults(model, change);
    if (seed % 3 !== 1) await expectProved(model, change, 'changes-interface');
  });

  test('follows a chain in which each box decides on the next', async () => {
    const model = sketch((s) =>
      s.node('NonMaxSuppression', [
        s.input([1, 600, 4]),
        s.input([1, 1, 600]),
        s.ints(600),
        s.constant([0.4]),
      ]),
    );
    const places = Array.from({ length: 600 }, (_, at) => at);
    const feed = [
      makeTensor(
        'input0',
        'float32',
        [1, 600, 4],
        places.flatMap((at) => [at, 0, at + 3, 1]),
      ),
      makeTensor(
        'input1',
        'float32',
        [1, 1, 600],
        places.map((at) => -at),
      ),
    ];
    const [[kept]] = await expectSameResults(model, await changeOf('pad-outputs', model), '', [feed]);
    expect(kept.dims).toEqual([300, 3]);
  });

  test('is not proved by inputs on which nothing is suppressed', async () => {
    const apart = (s) => s.stored('float32', [1, 2, 4], [0, 0, 1, 1, 5, 5, 6, 6]);
    const model = sketch((s) =>
      s.node('NonMaxSuppression', [apart(s), s.input([1, 1, 2]), s.ints(2), s.constant([0.5])]),
    );
    expect(
      await newProver().prove(model, await changeOf('pad-outputs', model), 'changes-interface'),
    ).toMatchObject({
      outcome: 'unprovable',
      reason: expect.stringContaining('box is suppressed'),
    });
  });
});

describe('the proof catches', () => {
  /** The second selection keeps every row, and the third none, whatever the inputs are. */
  const model = sketch((s) => {
    const select = (x, mask) => s.node('Compress', [x, mask], { axis: 0 });
    const sizes = s.node('Abs', [select(s.input([12]), s.input([12], 'bool'))]);
    const all = select(sizes, s.node('Greater', [sizes, s.constant(-1)]));
    const none = select(all, s.node('Less', [all, s.constant(-1)]));
    return s.node('Concat', [s.node('Exp', [all]), s.node('Sin', [none])], { axis: 0 });
  });
  const output = model.graph.outputs[0].name;
  const plusOne = (node) => [
    { ...node, outputs: ['slip'] },
    makeNode('Constant', [], ['one'], { value: makeTensor('', 'int64', [], 1) }),
    makeNode('Add', ['slip', 'one'], node.outputs),
  ];

  test.each([
    ['no fault where there is none', 'proved', (node) => node],
    [
      'a count that is too large',
      'failed',
      (node) => (node.outputs[0] === `${output}_count` ? plusOne(node) : node),
    ],
    [
      'padding that is not zero',
      'failed',
      (node) => (node.outputs[0] === output ? makeNode('Identity', [node.inputs[1]], [output]) : node),
    ],
    [
      'a fault behind a mask that selects nothing',
      'failed',
      (node) => (node.op === 'Sin' ? { ...node, op: 'Cos' } : node),
    ],
  ])('%s', async (_, outcome, slip) => {
    const change = await changeOf('pad-outputs', model);
    const wrong = mapScopes(change.model, (scope) => ({ ...scope, nodes: scope.nodes.flatMap(slip) }));
    expect((await newProver().prove(model, { ...change, model: wrong }, 'changes-interface')).outcome).toBe(
      outcome,
    );
  });
});

describe('lower-roi-align', () => {
  test.each(seeds)('is right and proved, seed %i', async (seed) => {
    const model = roiAlignCase(dice(seed, 'roi'), [0, 2, 0, 3, 0, 1][seed % 6]);
    const change = await changeOf('lower-roi-align', model);
    await expectSameResults(model, change);
    await expectProved(model, change, 'exact');
  });

  test('is proved on other features where those of the model are all zero', async () => {
    const model = sketch((s) => {
      const features = s.node('Mul', [s.input([1, 2, 6, 6]), s.constant(0)]);
      const images = s.node('Cast', [s.node('Mul', [s.input([5]), s.constant(0)])], { to: 7 });
      return s.node('RoiAlign', [features, s.input([5, 4]), images], { sampling_ratio: 2 });
    });
    expect((await run(model)).attempts.map(({ step }) => step.proof.outcome)).toEqual(['proved']);
  });

  test('builds with adaptive sampling', () =>
    expectFixed(roiAlignCase(dice(0, 'roi'), 0), 'lower-roi-align'));
});

describe('lower-efficient-nms', () => {
  test.each(seeds)(
    "agrees with ONNX's operator, and the proof says what it compared, seed %i",
    async (seed) => {
      const model = efficientNmsCase(dice(seed, 'plugin'), seed ? 30 : 400);
      const change = await changeOf('lower-efficient-nms', model);
      await expectSameResults(change.hints.standIn.make(), change);
      expect(await newProver().prove(model, change, 'exact')).toMatchObject({
        outcome: 'proved',
        reason: expect.stringContaining('stood in'),
      });
    },
  );

  test('suppresses within a class, from an overlap that equals the threshold', async () => {
    const settings = {
      iou_threshold: 0.5,
      score_threshold: 0.25,
      max_output_boxes: 5,
      background_class: [-1],
    };
    const model = sketch((s) =>
      s.multiple(4, 'TRT.EfficientNMS_TRT', [s.input([1, 3, 4]), s.input([1, 3, 2])], settings),
    );
    const untyped = {
      ...model,
      graph: { ...model.graph, outputs: model.graph.outputs.map(({ name }) => ({ name })) },
    };
    const feed = [
      makeTensor('input0', 'float32', [1, 3, 4], [0, 0, 2, 2, 0, 0, 2, 1, 7, 7, 8, 8]),
      makeTensor('input1', 'float32', [1, 3, 2], [1, 0, 0.75, 0.5, 0.25, 0]),
    ];
    const [{ outputs }] = await runtime.run((await changeOf('lower-efficient-nms', untyped)).model, [feed]);
    expect(outputs.map((output) => [...readNumbers(output)])).toEqual([
      [3],
      [0, 0, 2, 2, 0, 0, 2, 1, 7, 7, 8, 8, 0, 0, 0, 0, 0, 0, 0, 0],
      [1, 0.5, 0.25, 0, 0],
      [0, 1, 0, 0, 0],
    ]);
  });

  test('builds', async () => {
    expect((await run(efficientNmsCase(dice(0, 'plugin')))).check.verdict).toBe('builds');
  });
});
