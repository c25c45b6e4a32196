import { describe, expect, test } from 'vitest';
import { fixBench, operatorsOf } from '../../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { dataTypeCode } from '../../../model/onnx/data-type.ts';

const { expectFixed, planFor, run, newProver } = fixBench();

const cast = (s, x, dtype) => s.node('Cast', [x], { to: dataTypeCode(dtype) });
const bytes = (s, shape = ['batch', 2, 4, 4]) => s.input(shape, 'uint8');

describe('widen-integers', () => {
  test.each([
    [
      'UINT8 between two Casts',
      (s) => {
        const pixels = cast(
          s,
          s.node('Mul', [s.node('Sigmoid', [s.input([2, 9])]), s.constant(255)]),
          'uint8',
        );
        return cast(s, s.node('Transpose', [pixels]), 'float32');
      },
    ],
    [
      'arithmetic that wraps around',
      (s) => s.node('Mul', [s.node('Sub', [bytes(s), bytes(s)]), s.constant(7, 'uint8')]),
    ],
    [
      'a pool and a comparison',
      (s) =>
        s.node('Greater', [
          s.node('MaxPool', [bytes(s)], { kernel_shape: [2, 2] }),
          s.constant(200, 'uint8'),
        ]),
    ],
    ['a Resize to the nearest pixel', (s) => s.node('Resize', [bytes(s), '', s.constant([1, 1, 2, 2])])],
    [
      'a table of INT16',
      (s) =>
        cast(s, s.node('Gather', [s.weights([9, 4], 'int16', -999, 999), s.input([3], 'int64')]), 'float32'),
    ],
    [
      'an INT8 Clip',
      (s) => s.node('Clip', [s.input([9], 'int8'), s.constant(-5, 'int8'), s.input([], 'int8')]),
    ],
    ...['int16', 'uint16', 'uint32'].map((dtype) => [
      `a stretch of ${dtype}`,
      (s) => {
        const x = cast(s, s.node('Mul', [s.input([9], 'int64'), s.constant(-12345, 'int64')]), dtype);
        return cast(s, s.node('Add', [x, x]), 'int64');
      },
    ]),
  ])('%s', async (_, draw) => {
    expect((await expectFixed(sketch(draw), 'widen-integers')).attempts[0].step.proof.maxDifference).toBe(0);
  });
});

test('widen-interface passes UINT16 as a wider type, with consent', async () => {
  const model = sketch((s) => s.node('Sub', [s.input([9], 'uint16'), s.input([9], 'uint16')]));
  expect((await run(model)).model).toBe(model);
  const { graph } = (
    await expectFixed(model, ['widen-interface', 'widen-integers'], { consent: ['changes-interface'] })
  ).model;
  expect([...graph.inputs, ...graph.outputs].map(({ type }) => type.dtype)).toEqual([
    'int64',
    'int64',
    'int64',
  ]);
});

test('match-types makes an invalid model give what it was meant to', async () => {
  const model = (dtype) =>
    sketch((s) =>
      cast(s, s.node('Add', [cast(s, s.input([9]), 'float16'), s.constant(0.5, dtype)]), 'float32'),
    );
  const { attempts, check, model: fixed } = await run(model('float32'), { allowUnproved: true });
  expect([attempts[0].step.id, attempts[0].step.proof.outcome, check.verdict]).toEqual([
    'match-types',
    'unprovable',
    'builds',
  ]);
  const proof = await newProver().prove(model('float16'), { model: fixed, hints: {} }, 'exact');
  expect(proof.outcome).toBe('proved');
});

test('match-types joins INT32 and INT64', async () => {
  const { attempts, check } = await run(
    sketch((s) => s.node('Concat', [s.input([2], 'int32'), s.input([2], 'int64')], { axis: 0 })),
    { allowUnproved: true },
  );
  expect([attempts.map(({ step }) => step.id), check.verdict]).toEqual([['match-types'], 'builds']);
});

test('drop-unused-outputs', async () => {
  const model = sketch((s) => {
    const [pooled] = s.multiple(2, 'MaxPool', [s.input([1, 2, 4, 4])], { kernel_shape: [2, 2] });
    return s.multiple(3, 'LayerNormalization', [pooled, s.weights([3])])[0];
  });
  const { graph } = (await expectFixed(model, 'drop-unused-outputs')).model;
  expect(graph.nodes.map(({ name, outputs }) => [name, outputs.length])).toEqual([
    ['maxpool0', 1],
    ['layernormalization1', 1],
  ]);
});

test('drop-unused-outputs leaves a BatchNormalization whose outputs put it in training mode', async () => {
  const model = sketch((s) => {
    const parameters = [0, 1, 2, 3].map(() => s.weights([2], 'float32', 0.5, 1));
    return s.multiple(5, 'BatchNormalization', [s.input([2, 2, 4]), ...parameters])[0];
  }, 11);
  const { change, obstructions } = await planFor('drop-unused-outputs', model);
  expect([change, obstructions[0].reason]).toEqual([null, expect.stringContaining('training')]);
});

test('sequences-to-tensors', async () => {
  const model = sketch((s) => {
    const position = (at) => s.constant(at, 'int64');
    const rows = s.node('SplitToSequence', [s.input(['batch', 3, 4])], { axis: 1, keepdims: 0 });
    const changed = s.node('SequenceErase', [
      s.node('SequenceInsert', [rows, s.input(['batch', 4]), position(1)]),
      position(-2),
    ]);
    const uneven = s.node('SplitToSequence', [s.input([7]), s.ints(2, 5)]);
    const pairs = s.node('SplitToSequence', [s.input([7]), position(2)]);
    const last = (items) => s.node('SequenceAt', [items, position(-1)]);
    return [
      s.node('ConcatFromSequence', [changed], { axis: -1, new_axis: 1 }),
      last(uneven),
      last(pairs),
      s.node('SequenceLength', [changed]),
    ];
  });
  expect(operatorsOf((await expectFixed(model, 'sequences-to-tensors')).model).join()).not.toContain(
    'Sequence',
  );
});

test('fold-constants stores axes that come from a rank', async () => {
  const model = sketch((s) => {
    const x = s.input(['batch', 3, 4]);
    const rank = s.node('Size', [s.node('Shape', [x])]);
    const axes = s.node('Range', [s.constant(1, 'int64'), rank, s.constant(1, 'int64')]);
    return s.node('ReduceMean', [x, axes]);
  });
  expect(operatorsOf((await expectFixed(model, 'fold-constants')).model)).toEqual(['ReduceMean']);
});
