import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { compareTensors } from '../measure/compare-tensors.ts';
import { readInputFile } from './input-files.ts';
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

describe('input files', () => {
  const folder = mkdtempSync(join(tmpdir(), 'trtscope-inputs-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const read = (bytes, name?) => {
    writeFileSync(join(folder, 'input'), bytes);
    return readInputFile(join(folder, 'input'), name);
  };
  const npy = (descr, order, shape, data) => {
    const header = `{'descr': '${descr}', 'fortran_order': ${order}, 'shape': ${shape}, }\n`;
    return Buffer.concat([
      Buffer.from(`\x93NUMPY\x01\x00${String.fromCharCode(header.length)}\x00${header}`, 'latin1'),
      Buffer.from(data),
    ]);
  };

  test('reads .npy and .pb', async () => {
    const array = await read(npy('<i2', 'False', '(2, 1)', [1, 0, 255, 255]), 'x');
    expect([array.name, array.dtype, array.dims, [...readNumbers(array)]]).toEqual([
      'x',
      'int16',
      [2, 1],
      [1, -1],
    ]);
    // dims: 2, data_type: UINT8, name: "n", raw_data: 7, 9
    const proto = await read(Buffer.from([8, 2, 16, 2, 66, 1, 110, 74, 2, 7, 9]));
    expect([proto.name, proto.dtype, [...readNumbers(proto)]]).toEqual(['n', 'uint8', [7, 9]]);
  });

  test.each([
    [npy('<f4', 'False', '(2,)', [0, 0, 0, 0]), 'needs 8 bytes and it holds 4'],
    [npy('|u1', 'True', '(1, 2)', [0, 0]), 'Fortran order'],
    [npy('>i2', 'False', '()', [0, 1]), 'big-endian'],
    [npy('<U3', 'False', '()', []), 'plain numbers'],
    [Buffer.from('1, 2, 3'), 'neither'],
    [Buffer.alloc(0), 'neither'],
  ])('names what is wrong (%#)', async (bytes, cause) => {
    await expect(read(bytes)).rejects.toThrow(cause);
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
