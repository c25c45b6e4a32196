import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { body, f32, loop, model as modelOf, ones, op } from '../../../../e2e/testing/check-kit.ts';
import { makeFunction } from '../../../../e2e/testing/make-function.ts';
import { scratchFile } from '../../../../e2e/testing/scratch.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { dataTypeCode } from '../../../model/onnx/data-type.ts';
import { makeGraph, makeModel, makeNode, makeTensor, tensorInfo } from '../../../model/onnx/make.ts';
import { readModel } from '../../../model/onnx/read-model.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { encodeModel } from '../../../model/onnx/write-model.ts';
import { madeUpData } from '../../../runtime/data/made-up-data.ts';
import { encodeNpy } from '../../../runtime/data/npy.ts';
import { openData } from '../../../runtime/data/open-data.ts';
import { measureValues, readTensor } from './measure-values.ts';

const samples = (model, dims, values) =>
  openData(model, { path: scratchFile('x.npy', encodeNpy(makeTensor('', 'float32', dims, values))) });

async function measured(model, data = madeUpData(model)) {
  const values = await measureValues(model, await data);
  return { ...values, of: Object.fromEntries(values.tensors.map((tensor) => [tensor.name, tensor])) };
}

const range = ({ statistics: { finite } }) => [finite.min, finite.max];

describe('the values of a model', () => {
  test('cover inputs, weights and computed tensors, over all samples', async () => {
    const model = sketch((s) => s.node('Div', [s.constant(6), s.input(['batch', 2])]));
    const { tensors, inputs, computedBy } = await measured(
      model,
      samples(model, [3, 2], [1, 2, 0, 3, -6, 6]),
    );
    expect(tensors.map(({ name, kind, shape }) => [name, kind, shape])).toEqual([
      ['input0', 'input', [1, 2]],
      ['weights0', 'weight', []],
      ['div0_out0', 'computed', [1, 2]],
    ]);
    expect(tensors[2].statistics).toMatchObject({
      count: 6,
      infinities: 1,
      finite: { min: -1, max: 6, mean: expect.closeTo(2.2) },
    });
    expect([inputs.origin, inputs.samples, computedBy]).toEqual(['user', 3, 'cpu']);
  });

  test('leave out the rows that only fill a fixed batch', async () => {
    const model = sketch((s) => s.node('Neg', [s.input([2, 1])]));
    const data = await samples(model, [3, 1], [1, 2, 9]);
    expect((await measured(model, data)).of.neg0_out0.statistics).toMatchObject({
      count: 3,
      finite: { mean: -4 },
    });
    const tensor = await readTensor(model, data, { name: 'neg0_out0', sample: 2 });
    expect([tensor.dims, [...readNumbers(tensor)]]).toEqual([[1, 1], [-9]]);
  });

  test('keep nodes apart that differ only in an attribute, or in which inputs are the same', async () => {
    const model = sketch((s) => {
      const x = s.input([1]);
      const leaky = [0.5, 0.25].map((alpha) => s.node('LeakyRelu', [x], { alpha }));
      return [s.node('Sub', [x, x]), s.node('Sub', leaky)];
    });
    const { of } = await measured(model, samples(model, [1], [-8]));
    expect([range(of.sub2_out0), range(of.sub3_out0)]).toEqual([
      [0, 0],
      [-2, -2],
    ]);
  });

  test.each([
    ['float16', [2048, 1], 2048],
    ['bfloat16', [256, 1], 256],
    ['float16', [60000, 60000], Infinity],
  ])('round each result to %s', async (dtype, [value, step], expected) => {
    const model = sketch((s) => {
      const x = s.node('Cast', [s.input([1])], { to: dataTypeCode(dtype) });
      const once = s.node('Add', [x, s.constant(step, dtype)]);
      return s.node('Add', [once, s.constant(step, dtype)]);
    });
    const tensor = await readTensor(model, await samples(model, [1], [value]), {
      name: 'add2_out0',
      sample: 0,
    });
    expect([tensor.dtype, ...readNumbers(tensor)]).toEqual([dtype, expected]);
  });

  test('pass FP8 between nodes', async () => {
    const model = sketch((s) => {
      const scale = [s.constant(1), s.constant(0, 'float8e4m3fn')];
      return s.node('DequantizeLinear', [s.node('QuantizeLinear', [s.input([1, 2]), ...scale]), ...scale]);
    }, 19);
    const { of } = await measured(model, samples(model, [1, 2], [17.5, 1000]));
    expect(of.quantizelinear0_out0.dtype).toBe('float8e4m3fn');
    expect(range(of.dequantizelinear1_out0)).toEqual([18, 448]);
  });

  test('reach into each call of a function, even one that has the name of an operator', async () => {
    const fn = makeFunction({
      name: 'Neg',
      domain: 'local',
      inputs: ['a', 'unused'],
      outputs: ['c'],
      nodes: [makeNode('Add', ['a', 'a'], ['b']), makeNode('Neg', ['b'], ['c'])],
    });
    const call = (name, from, to) => makeNode('Neg', [from], [to], {}, { name, domain: 'local' });
    const nodes = [call('first', 'x', 'y'), call('second', 'y', 'z'), makeNode('Neg', ['z'], ['out'])];
    const model = makeModel(
      { nodes, inputs: [tensorInfo('x', 'float32', [1])], outputs: [{ name: 'out' }] },
      { functions: [fn] },
    );
    const { tensors } = await measured(model, samples(model, [1], [1]));
    expect(tensors.map((tensor) => [tensor.name, range(tensor)[0]])).toEqual([
      ['x', 1],
      ['first/b', 2],
      ['y', -2],
      ['second/b', -4],
      ['z', 4],
      ['out', -4],
    ]);
    expect(tensors[1].ids).toEqual(tensors[3].ids);
  });

  test('go on beside a custom operator, and say why the rest is missing', async () => {
    const model = sketch((s) => {
      const x = s.node('Relu', [s.input([2])]);
      return [s.node('Neg', [s.node('acme.Warp', [x])]), s.node('Exp', [x])];
    });
    const { of, stops } = await measured(model);
    expect(stops).toMatchObject([
      { place: { node: { name: 'warp1' } }, explanation: 'ONNX Runtime has no operator acme.Warp.' },
    ]);
    expect(of.neg2_out0).toMatchObject({
      statistics: null,
      notComputed: 'It follows Warp "warp1", which ONNX Runtime cannot run.',
    });
    expect(of.exp3_out0).toMatchObject({ statistics: { count: 2 }, notComputed: null });
    await expect(readTensor(model, madeUpData(model), { name: 'neg2_out0', sample: 0 })).rejects.toThrow(
      'It follows Warp',
    );
  });

  test('name the sample on which a node fails, and keep the others', async () => {
    const model = sketch((s) =>
      s.node('Gather', [s.constant([5, 7]), s.node('Cast', [s.input(['n'])], { to: 7 })]),
    );
    const { of, stops } = await measured(model, samples(model, [3], [0, 9, 1]));
    expect(stops[0].explanation).toMatch(/out of data bounds.*This first happened on sample 1\.$/);
    expect(range(of.gather1_out0)).toEqual([5, 7]);
    expect(of.gather1_out0.notComputed).toMatch(/cannot run it on these inputs/);
  });

  test('cover operators that must know the sizes of their inputs', async () => {
    const model = sketch((s) => {
      const table = () => s.weights([9, 4]);
      const ids = s.input([1, 3], 'int32');
      const embedding = [ids, '', table(), table(), '', s.weights([4]), s.weights([4])];
      return [
        s.node('Resize', [s.input([1, 1, 2, 2]), '', '', s.ints(1, 1, 4, 4)]),
        s.multiple(2, 'com.microsoft.EmbedLayerNormalization', embedding)[0],
      ];
    });
    const { tensors, stops } = await measured(model);
    expect(stops).toEqual([]);
    expect(tensors.filter(({ isOutput }) => isOutput).map(({ shape }) => shape)).toEqual([
      [1, 1, 4, 4],
      [1, 3, 4],
    ]);
  });

  test('pass through sequences and branches', async () => {
    const branch = (op, x) =>
      makeGraph({ nodes: [makeNode(op, [x], [op])], outputs: [tensorInfo(op, 'float32')] });
    const model = sketch((s) => {
      const parts = s.node('SplitToSequence', [s.input([1, 2])], { axis: 1 });
      const x = s.node('SequenceAt', [parts, s.constant(1, 'int64')]);
      return s.node('If', [s.constant(1, 'bool')], {
        then_branch: branch('Neg', x),
        else_branch: branch('Abs', x),
      });
    });
    const { of, stops } = await measured(model, samples(model, [1, 2], [3, 4]));
    expect([stops, range(of.if2_out0)]).toEqual([[], [-4, -4]]);
    expect(of.splittosequence0_out0.notComputed).toBe('It is a sequence, not a tensor.');
    expect(range(of['if2.then_branch/Neg'])).toEqual([-4, -4]);
    expect(of['if2.else_branch/Abs'].notComputed).toBe(
      'It is in a part of If "if2" that the run did not reach.',
    );
  });
});

describe('the values inside a body', () => {
  const pair = { inputs: [f32('x', 1, 2)] };
  const named = ({ tensors }, ending) => tensors.find(({ name }) => name.endsWith(`/${ending}`));

  test('cover every round of nested Loops, and the last round can be read', async () => {
    const inner = loop('inner', [op('grown', 'Add', 'held, x')], 'state', 'held');
    const nested = modelOf(loop('outer', inner), pair);
    const data = await samples(nested, [2, 2], [1, 2, 3, 4]);
    const grown = named(await measured(nested, data), 'grown');
    expect([range(grown), grown.statistics.count, grown.notComputed]).toEqual([[2, 40], 2 * 9 * 2, null]);
    expect([...readNumbers(await readTensor(nested, data, { name: grown.name, sample: 1 }))]).toEqual([
      30, 40,
    ]);
  });

  test('follow a Scan backwards along its axis', async () => {
    const steps = body([op('doubled', 'Add', 'state, state'), op('next', 'Add', 'doubled, item')], {
      inputs: [f32('state', 1), f32('item', 1)],
    });
    const attributes = { body: steps, num_scan_inputs: 1, scan_input_axes: [-1], scan_input_directions: [1] };
    const scan = modelOf([op('y', 'Scan', 'start, x', attributes)], {
      ...pair,
      initializers: [ones('start', 1)],
    });
    const values = await measured(scan, samples(scan, [1, 2], [10, 100]));
    expect([range(named(values, 'next')), range(values.of.y)]).toEqual([
      [102, 214],
      [214, 214],
    ]);
  });

  test('are computed up to a custom operator', async () => {
    const custom = modelOf(
      loop('y', [op('before', 'Neg', 'state'), op('after', 'my.ops:Thing', 'before')]),
      pair,
    );
    const values = await measured(custom, samples(custom, [1, 2], [1, 2]));
    expect([range(named(values, 'before')), named(values, 'after').statistics]).toEqual([[-2, -1], null]);
    expect(values.stops.map(({ place }) => place.node.name)).toEqual(['y']);
  });

  test('say so when a Loop has too many rounds to follow', async () => {
    const [, ...rest] = loop(
      'y',
      Array.from({ length: 50 }, (_, at) => op(`n${at}`, 'Neg', at ? `n${at - 1}` : 'state')),
    );
    const long = modelOf(rest, { ...pair, initializers: [makeTensor('y.count', 'int64', [], 2000)] });
    const values = await measured(long);
    expect(values.of.y.notComputed).toBeNull();
    expect(named(values, 'n0').notComputed).toBe(
      'Loop "y" was not followed to its end, so the figures are those of its first rounds.',
    );
  });
});

test('a run reports its progress, and stops when it is cancelled', async () => {
  const model = sketch((s) => s.node('Relu', [s.input([4])]));
  const [controller, seen] = [new AbortController(), []];
  const onProgress = ({ text, fraction }) => {
    seen.push(fraction);
    if (text === 'Running sample 3 of 1000000') controller.abort();
  };
  const run = measureValues(model, madeUpData(model, { count: 1e6 }), {
    onProgress,
    signal: controller.signal,
  });
  await expect(run).rejects.toMatchObject({ name: 'AbortError' });
  expect(seen).toEqual(seen.toSorted((a, b) => a - b));
  expect(seen.at(-1)).toBeGreaterThan(0);
});

describe.each(['Preparing the run', 'Reading the weights'])('an export over the model at "%s"', (phase) => {
  const bytes = (high) =>
    encodeModel(sketch((s) => s.node('Add', [s.input([4096]), s.weights([4096], 'float32', 0, high)])));

  test.each([
    ['has ended', bytes(2)],
    ['has only emptied the file', ''],
  ])('is named as the cause when it %s', async (_, content) => {
    const path = scratchFile('model.onnx', bytes(1));
    const { model } = await readModel(path);
    const onProgress = ({ text }) => text === phase && writeFileSync(path, content);
    await expect(measureValues(model, madeUpData(model), { onProgress })).rejects.toMatchObject({
      code: 'model-changed',
    });
  });
});

test.each([
  [{ name: 'nothing', sample: 0 }, 'The model has no tensor "nothing".'],
  [{ name: 'input0', sample: 1 }, 'There is no sample 1: the data has 1, counted from 0.'],
])('asking for %j is refused', async (chosen, message) => {
  const model = sketch((s) => s.node('Relu', [s.input([4])]));
  await expect(readTensor(model, madeUpData(model), chosen)).rejects.toThrow(message);
});
