import { describe, expect, test } from 'vitest';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { compareTensors } from '../measure/compare-tensors.ts';
import { seededInputs } from './seeded-inputs.ts';

describe('seeded inputs', () => {
  const model = makeModel({
    nodes: [makeNode('Cast', ['ids'], ['rows'], { to: 6 }), makeNode('Gather', ['table', 'rows'], ['y'])],
    initializers: [makeTensor('table', 'float32', [3, 2])],
    inputs: [
      tensorInfo('ids', 'int64', ['batch', 'sequence']),
      tensorInfo('attention_mask', 'int64', ['batch', 'sequence']),
      tensorInfo('input_lengths', 'int64', ['batch']),
      tensorInfo('image', 'float32', [null, 3, null, null]),
    ],
  });

  test('suit what reads them, and share named sizes', () => {
    const [ids, mask, lengths, image] = seededInputs(model, { shapes: new Map([['ids', [2, 50]]]) });
    expect(new Set(readNumbers(ids))).toEqual(new Set([0, 1, 2]));
    expect([mask.dims, readNumbers(mask).join('')]).toEqual([[2, 50], '1'.repeat(50 + 38) + '0'.repeat(12)]);
    expect([...readNumbers(lengths)]).toEqual([50, 50]);
    expect(image.dims).toEqual([1, 3, 64, 64]);
  });

  test('hold the special tokens of a vocabulary, and pad a batch of one', () => {
    const graph = { ...model.graph, initializers: [makeTensor('table', 'float32', [30_000, 1])] };
    const [ids, mask] = seededInputs({ ...model, graph }).map((tensor) => [...readNumbers(tensor)]);
    expect(ids.filter((id) => id < 3)).toEqual([0, 1, 2]);
    expect(mask.join('')).toBe('111111111000');
  });

  test('repeat with the seed', () => {
    expect(seededInputs(model, { seed: 2 })).toEqual(seededInputs(model, { seed: 2 }));
    expect(seededInputs(model, { seed: 2 })).not.toEqual(seededInputs(model, { seed: 3 }));
  });
});

describe('comparison', () => {
  const compare = (a, b, dtype = 'float32') =>
    compareTensors(makeTensor('', dtype, [a.length], a), makeTensor('', dtype, [b.length], b));

  test('gives the largest difference and the cosine', () => {
    expect(compare([3, 4], [4, 3])).toMatchObject({ maxDifference: 1, cosine: 24 / 25, equalShare: 0 });
    expect(compare([NaN, -Infinity, 0], [NaN, -Infinity, 0])).toMatchObject({ maxDifference: 0, cosine: 1 });
  });

  test('hides nothing behind a huge element, a NaN, a shape or the width of a double', () => {
    expect(compare([-3e38, 1, 1], [-3e38, 1, 2]).maxRelativeDifference).toBe(0.5);
    expect(compare([1, 2], [1, NaN]).maxDifference).toBe(Infinity);
    expect(compare([1], [1, 1]).sameShape).toBe(false);
    expect(compare([2n ** 60n], [2n ** 60n + 1n], 'int64').maxDifference).toBe(1);
  });
});
