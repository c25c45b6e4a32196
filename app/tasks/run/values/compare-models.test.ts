import { describe, expect, test } from 'vitest';
import { FAULT_KINDS, plantFault } from '../../../../e2e/testing/planted-fault.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { dataTypeCode } from '../../../model/onnx/data-type.ts';
import { float, makeModel, makeNode, makeTensor, tensorInfo } from '../../../model/onnx/make.ts';
import { madeUpData } from '../../../runtime/data/made-up-data.ts';
import { seededRandom } from '../../../runtime/data/seeded-inputs.ts';
import { INFINITE_ERROR } from './contract.ts';
import { compareModels, reproduceCulprit } from './measure-values.ts';

const compare = (reference, other, given = [], options = {}) =>
  compareModels(reference, other, madeUpData(reference, { given }), options);

const named = ({ culprits }) => culprits.map(({ place }) => place.node.name);

const network = () =>
  sketch((s) => {
    let x = s.input([1, 6, 6]);
    for (let block = 0; block < 3; block++) {
      const normal = s.node('LayerNormalization', [x, s.weights([6])], { epsilon: float(1e-5) });
      const scores = s.node('MatMul', [normal, s.node('Transpose', [normal], { perm: [0, 2, 1] })]);
      const mixed = s.node('MatMul', [s.node('Softmax', [scores], { axis: -1 }), s.weights([6, 6])]);
      x = s.node('Add', [x, s.node('Tanh', [mixed])]);
    }
    return x;
  });

/** Nodes as `[op, inputs, attributes]`, each named as its output. With `dtype`, they compute in that type. */
function chain(steps, { dtype = 'float32', weights = {}, inputs = { x: ['float32', [1, 2]] } } = {}) {
  const cast = (from, to, type) => makeNode('Cast', [from], [to], { to: dataTypeCode(type) }, { name: to });
  const nodes = Object.entries(steps).map(([name, [op, reads, attributes]]) =>
    makeNode(op, reads, [name], attributes, { name }),
  );
  return makeModel(
    {
      nodes: [cast('x', 'start', dtype), ...nodes, cast(nodes.at(-1).name, 'y', 'float32')],
      inputs: Object.entries(inputs).map(([name, type]) => tensorInfo(name, ...type)),
      outputs: [tensorInfo('y', 'float32')],
      initializers: Object.entries(weights).map(([name, value]) =>
        typeof value === 'number' ? makeTensor(name, dtype, [], value) : { ...value, name },
      ),
    },
    { opset: 19 },
  );
}

const x = (...values) => [makeTensor('x', 'float32', [1, values.length], values)];

test('a model matches itself, even where it draws random numbers', async () => {
  const model = sketch((s) => s.node('Add', [s.node('RandomNormalLike', [s.input([8])]), s.weights([8])]));
  const found = await compareModels(model, model, madeUpData(model, { count: 2 }));
  expect(found).toMatchObject({ verdict: 'matches', culprits: [], outputs: [{ measured: { error: 0 } }] });
});

test.each([1, 2, 3, 4, 5, 6])(
  'planted fault %d is the only culprit, and its repro shows it',
  async (seed) => {
    const reference = network();
    const kind = FAULT_KINDS[seed % 3];
    const { model, node } = plantFault(reference, kind, seededRandom(seed, 'fault'));
    const data = madeUpData(reference, { count: 2 });
    const found = await compareModels(reference, model, data, { maxError: 1e-7 });
    expect([found.verdict, named(found), found.culprits[0].kind]).toEqual(['mismatch', [node.name], kind]);
    if (seed > 3) return;
    const repro = await reproduceCulprit(reference, model, data, found.culprits[0]);
    expect(repro.other.graph.nodes.map(({ name }) => name)).toEqual([node.name]);
    expect(repro.error).toBeGreaterThanOrEqual(found.culprits[0].addedError);
  },
);

test('ranks by the error that a node adds, however much it inherits', async () => {
  const steps = { a: ['Mul', ['start', 'u']], b: ['Neg', ['a']], c: ['Mul', ['b', 'v']] };
  const found = await compare(
    chain(steps, { weights: { u: 1, v: 1 } }),
    chain(steps, { weights: { u: 1.5, v: 1.25 } }),
    x(1, 2),
  );
  const errorsAt = (name) => found.errors[found.tensors.findIndex((tensor) => tensor.name === name)];
  expect(['a', 'b', 'c'].map(errorsAt)).toMatchObject([
    { error: 0.5, addedError: 0.5 },
    { error: 0.5, addedError: 0 },
    { error: 0.875, addedError: 0.25 },
  ]);
  expect(named(found)).toEqual(['a', 'c']);
  expect(found.culprits[0].explanation).toBe('Its weight "u" is 1.5 here, and 1 in the reference.');
});

test('does not blame a node that turns an inherited error into a NaN', async () => {
  const model = (op) => chain({ size: [op, ['start']], root: ['Sqrt', ['size']] });
  const found = await compare(model('Abs'), model('Neg'), x(1, 2));
  expect([found.outputs[0].measured.error, named(found)]).toEqual([INFINITE_ERROR, ['size']]);
});

describe('in FP16', () => {
  const both = (steps, options, given) =>
    compare(chain(steps, options), chain(steps, { ...options, dtype: 'float16' }), given);

  test('names the node that overflows, and none that only passes the infinity on', async () => {
    const steps = {
      sum: ['Add', ['start', 'start']],
      moved: ['Transpose', ['sum']],
      ratio: ['Div', ['moved', 'moved']],
    };
    const found = await both(steps, {}, x(46_816, 1));
    expect(found).toMatchObject({
      verdict: 'mismatch',
      maxError: 0.01,
      outputs: [{ measured: { error: INFINITE_ERROR } }],
    });
    expect(found.culprits).toMatchObject([
      {
        place: { node: { name: 'sum' } },
        addedError: INFINITE_ERROR,
        explanation: 'This Add reaches 93,632, and FP16 ends at 65,504.',
      },
    ]);
  });

  test('puts the overflow that reaches the output before an earlier one that does not', async () => {
    const steps = {
      early: ['Mul', ['start', 'start']],
      bounded: ['Tanh', ['early']],
      big: ['Mul', ['bounded', 'k']],
      late: ['Add', ['big', 'big']],
    };
    expect(named(await both(steps, { weights: { k: 40_000 } }, x(512, 512)))).toEqual(['late', 'early']);
  });

  test('names a weight that does not fit, and a result that is too small', async () => {
    const scaled = { scaled: ['Mul', ['start', 'k']] };
    expect((await both(scaled, { weights: { k: 1e5 } }, x(0.25, 0.5))).culprits[0].explanation).toBe(
      'Its weight "k" reaches 100,000 in the reference, and FP16 ends at 65,504.',
    );
    expect((await both(scaled, { weights: { k: 2 ** -14 } }, x(2 ** -12, 0))).culprits[0].explanation).toBe(
      'This Mul stays within 1.49e-8 of zero, and FP16 loses digits below 6.1e-5.',
    );
  });

  test("does not blame a mask's fill for becoming infinite", async () => {
    const steps = { masked: ['Where', ['keep', 'start', 'fill']], share: ['Softmax', ['masked']] };
    const weights = { fill: -3e38, keep: makeTensor('', 'bool', [2], [1, 0]) };
    expect(await both(steps, { weights }, x(1, 2))).toMatchObject({ verdict: 'matches', culprits: [] });
  });

  describe('with padding', () => {
    const inputs = { x: ['float32', [1, 'tokens']], attention_mask: ['int64', [1, 'tokens']] };
    const given = [...x(1, 40_000), makeTensor('attention_mask', 'int64', [1, 2], [1, 0])];
    const sum = ['Add', ['start', 'start']];

    test('an overflow that stays in it is no error', async () => {
      expect(await both({ sum }, { inputs }, given)).toMatchObject({ verdict: 'matches', culprits: [] });
    });

    test('an overflow that spreads from it is traced back', async () => {
      const found = await both(
        { sum, share: ['Softmax', ['sum']], next: ['Add', ['share', 'start']] },
        { inputs },
        given,
      );
      expect([found.verdict, named(found)[0], found.culprits[0].kind]).toEqual([
        'mismatch',
        'sum',
        'overflow',
      ]);
    });
  });
});

test('blames the node whose input a Q/DQ pair clips, and says where the scale ends', async () => {
  const weights = { scale: 0.125, zero: makeTensor('', 'int8', [], 0) };
  const pair = {
    q: ['QuantizeLinear', ['start', 'scale', 'zero']],
    dq: ['DequantizeLinear', ['q', 'scale', 'zero']],
  };
  const found = await compare(
    chain({ n: ['Neg', ['start']] }),
    chain({ ...pair, n: ['Neg', ['dq']] }, { weights }),
    x(1, 50),
  );
  expect(found).toMatchObject({ verdict: 'mismatch', maxError: 0.05 });
  expect(found.culprits).toMatchObject([
    {
      place: { node: { name: 'n' } },
      explanation: 'Its input reaches 50, and INT8 at its scale ends at 15.88.',
    },
  ]);
});

test('says that quantised weights are rounded, and does not hold their levels against floats', async () => {
  const at = makeTensor('', 'int64', [1], 0);
  const table = (dtype, values) => makeTensor('', dtype, [1, 2], values);
  const reference = chain(
    { row: ['Gather', ['w', 'at']] },
    { weights: { at, w: table('float32', [0.3, 1]) } },
  );
  const steps = { levels: ['Gather', ['w', 'at']], row: ['DequantizeLinear', ['levels', 'scale']] };
  const other = chain(steps, { weights: { at, w: table('uint8', [2, 8]), scale: 0.125 } });
  expect((await compare(reference, other)).culprits).toMatchObject([
    { explanation: 'Its weights are rounded to UINT8.' },
  ]);
});

test.each([-1e4, -3e38])('a mask of %d that no longer hides the padding is the culprit', async (fill) => {
  const inputs = { x: ['float32', [1, 'tokens']], attention_mask: ['int64', [1, 'tokens']] };
  const steps = (op) => ({
    keep: ['Cast', ['attention_mask'], { to: dataTypeCode('bool') }],
    bias: ['Where', ['keep', 'zero', 'fill']],
    masked: [op, ['start', 'bias']],
    share: ['Softmax', ['masked']],
  });
  const [reference, other] = ['Add', 'Sub'].map((op) =>
    chain(steps(op), { inputs, weights: { zero: 0, fill } }),
  );
  const given = [...x(1, 2), makeTensor('attention_mask', 'int64', [1, 2], [1, 0])];
  expect(named(await compare(reference, other, given))).toEqual(['masked']);
});

test('a wrong shape is a mismatch, and its node the culprit, though the next node cannot run', async () => {
  const turned = (perm) =>
    chain(
      { t: ['Transpose', ['start'], { perm }], m: ['MatMul', ['t', 'w']] },
      { weights: { w: makeTensor('', 'float32', [2, 2], 1) } },
    );
  const found = await compare(turned([0, 1]), turned([1, 0]));
  expect([found.verdict, named(found)]).toEqual(['mismatch', ['t']]);
  expect(found.culprits[0].explanation).toBe(
    'This Transpose gives the shape [2, 1], and the reference has [1, 2]. Its perm is [1, 0] here, and [0, 1] in the reference.',
  );
});

test('finds inputs that changed places', async () => {
  const model = (reads) => chain({ e: ['Exp', ['start']], d: ['Sub', reads] });
  const { culprits } = await compare(model(['start', 'e']), model(['e', 'start']));
  expect(culprits).toMatchObject([{ explanation: 'Its input 0 is "e" here, and "start" in the reference.' }]);
});

test('what a custom operator hides is unchecked, and the nodes after it are still judged', async () => {
  const model = (op, factor) =>
    sketch((s) => s.node('Mul', [s.node(op, [s.input([2])]), s.constant(factor)]));
  const found = await compare(model('Relu', 2), model('acme.Relu', 3), [
    makeTensor('input0', 'float32', [2], 1),
  ]);
  expect(found).toMatchObject({
    verdict: 'unchecked',
    outputs: [{ measured: null }],
    otherStops: [{ place: { id: 0 } }],
  });
  expect(named(found)).toEqual(['mul1']);
});

test('an output that the other model lacks is unchecked, and an input that only it has is refused', async () => {
  const model = (inputs, outputs) =>
    sketch((s) => {
      const [first] = Array.from({ length: inputs }, () => s.input([2]));
      return ['Abs', 'Exp'].slice(0, outputs).map((op) => s.node(op, [first]));
    });
  const { verdict, outputs } = await compare(model(1, 2), model(1, 1));
  expect([verdict, outputs.map(({ note }) => note)]).toEqual([
    'unchecked',
    [null, 'The other model has no such output.'],
  ]);
  await expect(compare(model(1, 1), model(2, 1))).rejects.toThrow('The other model has the input "input1"');
});
