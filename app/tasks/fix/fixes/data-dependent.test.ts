import { describe, expect, test } from 'vitest';
import { fixBench, operatorsOf } from '../../../../e2e/testing/fix-bench.ts';
import { indicesOf } from '../../../../e2e/testing/fix-cases.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';

const { expectFixed, planFor, run } = fixBench();

/** `y[mask] = compute(x[mask])` as PyTorch exports it, with rows of 4. */
const masked = (compute, writtenBy = (_s, mask) => mask) =>
  sketch((s) => {
    const x = s.input(['batch', 'length', 4]);
    const mask = s.node('Greater', [s.input(['batch', 'length']), s.constant(0)]);
    const rows = compute(s, s.node('GatherND', [x, indicesOf(s, mask)]), mask);
    return s.node('ScatterND', [x, indicesOf(s, writtenBy(s, mask)), rows]);
  });

describe('mask-to-where', () => {
  test('computes every row', async () => {
    const { model } = await expectFixed(
      masked((s, rows) => s.node('Softmax', [rows], { axis: -1 })),
      'mask-to-where',
    );
    expect(operatorsOf(model)).toContain('Where');
  });

  test("follows PyTorch's cut of the values to the number of rows", async () => {
    const model = masked((s, rows, mask) => {
      const count = s.node('Gather', [s.node('Shape', [indicesOf(s, mask)]), s.ints(0)]);
      return s.node('Slice', [s.node('Exp', [rows]), s.ints(0), count, s.ints(0)]);
    });
    expect((await expectFixed(model, 'mask-to-where')).attempts[0].step.proof.maxDifference).toBe(0);
  });

  test('keeps rows that were never selected from indexing out of range', async () => {
    const model = masked((s, rows, mask) => {
      const position = s.node('Where', [mask, s.constant(2, 'int64'), s.constant(99, 'int64')]);
      const chosen = s.node('Unsqueeze', [s.node('GatherND', [position, indicesOf(s, mask)]), s.ints(1)]);
      return s.node('Add', [rows, s.node('GatherElements', [rows, chosen], { axis: 1 })]);
    });
    expect((await expectFixed(model, 'mask-to-where')).attempts[0].step.proof.maxDifference).toBe(0);
  });

  const float = (s, x) => s.node('Cast', [x], { to: 1 });
  test.each([
    [
      'Slice that may mix',
      masked((s, rows) => s.node('Add', [rows, s.node('Slice', [rows, s.ints(0), s.ints(1)])])),
    ],
    [
      'MatMul that may mix',
      masked((s, rows) => s.node('MatMul', [s.node('MatMul', [rows, s.node('Transpose', [rows])]), rows])),
    ],
    ['used as a value', masked((s, rows) => s.node('Div', [rows, float(s, s.node('Size', [rows]))]))],
    [
      'ReduceMean that may mix',
      masked((s, rows) => s.node('Sub', [rows, s.node('ReduceMean', [rows, s.ints(0)])])),
    ],
    [
      'reach an output',
      masked(
        (_s, rows) => rows,
        (s, mask) => s.node('Not', [mask]),
      ),
    ],
    [
      'reach an output',
      sketch((s) => s.node('GatherND', [s.input([5]), indicesOf(s, s.input([5], 'bool'))])),
    ],
  ])('declines where the result would change: %s', async (reason, model) => {
    const { change, obstructions } = await planFor('mask-to-where', model);
    expect(change).toBeNull();
    expect(obstructions.map((obstruction) => obstruction.reason).join()).toContain(reason);
  });
});

test('fold-nonzero computes the indices of a constant', async () => {
  const model = sketch((s) => {
    const mask = s.node('Greater', [s.node('Sin', [s.weights([30, 40])]), s.constant(0.5)]);
    return s.node('GatherND', [s.input([30, 40]), indicesOf(s, mask)]);
  });
  expect(operatorsOf((await expectFixed(model, 'fold-nonzero')).model)).toEqual(['Transpose', 'GatherND']);
});

describe('fold-nonzero of a window cut to the length of a signal', () => {
  const windowed = (padding) =>
    sketch((s) => {
      const signal = s.node('Pad', [s.input(['length']), s.ints(0, padding)]);
      const window = s.node('Slice', [s.weights([100]), s.ints(0), s.node('Shape', [signal])]);
      return s.node('GatherND', [signal, indicesOf(s, s.node('Greater', [window, s.constant(0)]))]);
    });

  test('applies where every signal is longer', async () => {
    expect(operatorsOf((await expectFixed(windowed(100), 'fold-nonzero')).model)).not.toContain('NonZero');
  });

  test('does not where one may be shorter', async () => {
    expect((await run(windowed(90))).attempts).toEqual([]);
  });
});

describe('length-to-input', () => {
  const model = sketch((s) => {
    const durations = s.node('Ceil', [s.node('Mul', [s.node('Abs', [s.input([5])]), s.input([1])])]);
    const total = s.node('Cast', [s.node('ReduceSum', [durations], { keepdims: 0 })], { to: 7 });
    const frames = s.node('Range', [s.constant(0, 'int64'), total, s.constant(1, 'int64')]);
    return s.node('Sin', [s.node('Cast', [frames], { to: 1 })]);
  });

  test('is only offered without consent', async () => {
    const { attempts, remaining } = await run(model);
    expect([attempts, remaining.offers.map(({ id }) => id)]).toEqual([[], ['length-to-input']]);
  });

  test('adds an input for the length, and an output that tells it', async () => {
    const { graph } = (await expectFixed(model, 'length-to-input', { consent: ['changes-interface'] })).model;
    expect([graph.inputs.at(-1).name, graph.outputs.at(-1).name]).toEqual([
      'length_slots',
      'computed_length',
    ]);
  });
});

describe('open-batch', () => {
  const flattened = (s, batch) =>
    s.node('Reshape', [s.node('Relu', [s.input(['batch', 2, 3])]), s.ints(batch, 6)]);

  test.each([1, 3])('opens a batch of %i, in later Reshapes and the output too', async (batch) => {
    const model = sketch((s) =>
      s.node('Reshape', [s.node('Neg', [flattened(s, batch)]), s.ints(batch, 3, 2)]),
    );
    expect((await expectFixed(model, 'open-batch')).model.graph.outputs[0].type.shape).toEqual([
      'batch',
      3,
      2,
    ]);
  });

  test('fails its proof where the samples would get mixed', async () => {
    const model = sketch((s) => s.node('Softmax', [flattened(s, 1)], { axis: 0 }));
    const { attempts, model: result } = await run(model);
    expect(attempts.map(({ step }) => [step.id, step.kept, step.proof.outcome])).toEqual([
      ['open-batch', false, 'failed'],
    ]);
    expect(result).toBe(model);
  });
});
