import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { npyFile, npzFile } from '../../../e2e/testing/data-files.ts';
import { scratchFile, scratchFolder } from '../../../e2e/testing/scratch.ts';
import { makeModel, makeTensor, tensorInfo } from '../../model/onnx/make.ts';
import { readBigInts, readNumbers } from '../../model/onnx/tensor-data.ts';
import { parseInputFiles } from '../profiles/shape-flags.ts';
import { splitData } from './data-set.ts';
import { encodeNpy } from './npy.ts';
import { openData } from './open-data.ts';

const modelOf = (inputs) =>
  makeModel({
    inputs: Object.entries(inputs).map(([name, [dtype, shape]]) => tensorInfo(name, dtype, shape)),
  });
const floats = (shape) => ['float32', shape];
const counting = (dims) => Array.from({ length: dims.reduce((a, b) => a * b, 1) }, (_, at) => at);
const array = (...dims) => npyFile(dims, counting(dims));
const open = (inputs, bytes, name = 'data.npz') =>
  openData(modelOf(inputs), { path: scratchFile(name, bytes) });

function folderOf(files) {
  const folder = scratchFolder();
  for (const [name, bytes] of Object.entries(files)) scratchFile(name, bytes, folder);
  return folder;
}

async function all(data, options?) {
  const batches = [];
  for await (const { inputs, samples, rows } of (await data).batches(options)) {
    const values = inputs.map((tensor) => [...readNumbers(tensor)]);
    batches.push({ samples, rows, shapes: inputs.map(({ dims }) => dims.join('x')), values, inputs });
  }
  return batches;
}

describe('arrays whose first axis counts the samples', () => {
  test('come in batches of the size that is asked for, again and again', async () => {
    const data = await open({ x: floats(['batch', 2]) }, npzFile({ x: array(5, 2), labels: array(5) }));
    expect(data).toMatchObject({ origin: 'user', count: 5, description: '5 samples from data.npz' });
    expect(data.notes.join()).toContain('not used: labels');
    for (let pass = 0; pass < 2; pass++) {
      expect(await all(data, { batchSize: 3 })).toMatchObject([
        { samples: [0, 1, 2], rows: 3, shapes: ['3x2'], values: [[0, 1, 2, 3, 4, 5]] },
        { samples: [3, 4], rows: 2, shapes: ['2x2'], values: [[6, 7, 8, 9]] },
      ]);
    }
  });

  test('fill the last batch of a fixed size with its last sample', async () => {
    expect(await all(open({ x: floats([3, 1]) }, array(4, 1), 'x.npy'), { batchSize: 8 })).toMatchObject([
      { samples: [0, 1, 2], rows: 3 },
      { samples: [3], rows: 3, values: [[3, 3, 3]] },
    ]);
  });

  test('split into even parts that keep their numbers', async () => {
    const data = await open({ x: floats([null]) }, npzFile({ x: array(10) }, { compressed: true }));
    const [few, others] = splitData(data, 3);
    expect(few.description).toBe('3 of 10 samples from data.npz');
    expect(await all(few, { batchSize: 9 })).toMatchObject([{ samples: [0, 4, 7], values: [[0, 4, 7]] }]);
    expect(await all(splitData(others, 2)[0], { batchSize: 9 })).toMatchObject([{ values: [[1, 6]] }]);
  });

  test.each([
    ['an axis more than the input has', { x: floats([2, 3]) }, { x: array(4, 2, 3) }, 4, ['2x3']],
    ['no batch axis', { x: floats(['n', 2, 3]) }, { x: array(2, 3) }, 1, ['1x2x3']],
    ['time first', { x: floats(['time', 'batch', 2]) }, { x: array(5, 1, 2) }, 1, ['5x1x2']],
    [
      'shared scales',
      { x: floats(['n', 2]), s: floats([3]) },
      { x: array(3, 2), s: array(3) },
      3,
      ['1x2', '3'],
    ],
    [
      'a scalar for each',
      { x: floats(['n', 2]), t: floats([]) },
      { x: array(3, 2), t: array(3) },
      3,
      ['1x2', ''],
    ],
    [
      'one image with boxes',
      { x: floats(['n', 2]), b: floats(['k', 4]) },
      { x: array(1, 2), b: array(5, 4) },
      1,
      ['1x2', '5x4'],
    ],
    [
      'a name without :0',
      { 'a:0': floats(['n']), 'b:0': floats(['n', 2]) },
      { b: array(2, 2), 'a:0': array(2) },
      2,
      ['1', '1x2'],
    ],
    [
      'no names',
      { a: floats(['n']), b: floats(['n', 2]) },
      { arr_0: array(2), arr_1: array(2, 2) },
      2,
      ['1', '1x2'],
    ],
  ])('are understood with %s', async (_, inputs, arrays, count, shapes) => {
    const batches = await all(open(inputs, npzFile(arrays)));
    expect([batches.length, batches[0].shapes]).toEqual([count, shapes]);
  });

  test.each([
    [{ x: array(2, 2) }, /no array for the input y\. It holds x/],
    [{ x: array(2, 2), y: array(3, 2) }, /different numbers of samples: 2 for x, 3 for y/],
    [
      { x: array(2, 2), y: array(2, 5) },
      /"y" in .*data.npz for the input y: its shape is \[2, 5\], and the model takes \[n, 2\]/,
    ],
    [{ x: array(0, 2), y: array(0, 2) }, /holds no samples/],
  ])('are refused where they do not suit the model (%#)', async (arrays, message) => {
    await expect(open({ x: floats(['n', 2]), y: floats(['n', 2]) }, npzFile(arrays))).rejects.toThrow(
      message,
    );
  });

  test('leave an input that a fix has added to be made up', async () => {
    const original = modelOf({ x: floats(['n', 2]) });
    const model = modelOf({ extra: floats(['n', 3]), x: floats(['n', 2]) });
    const data = await openData(model, { path: scratchFile('x.npy', array(2, 2)) }, { original });
    expect(data).toMatchObject({ origin: 'mixed', madeUpInputs: ['extra'] });
    expect((await all(data, { batchSize: 2 })).map(({ shapes, values }) => [shapes, values[1]])).toEqual([
      [
        ['1x3', '1x2'],
        [0, 1],
      ],
      [
        ['1x3', '1x2'],
        [2, 3],
      ],
    ]);
  });
});

describe('files as people save them', () => {
  const input = { 'x:0': floats(['n', 2, 3]) };
  const inFortranOrder = counting([12]).map((at) => (at % 2) * 6 + ((at >> 1) % 2) * 3 + (at >> 2));
  const forms = ['<f4', '>f4', '>f8', '<i4', '>i8'].flatMap((descr) => [
    [descr, false],
    [descr, true],
  ]);

  test.each(forms)('give the same values as %s, in Fortran order: %s', async (descr, fortran) => {
    const npy = npyFile([2, 2, 3], fortran ? inFortranOrder : counting([12]), descr, fortran);
    const packed = [{}, { compressed: true }, { zip64: true }].map((how) => npzFile({ 'x:0': npy }, how));
    for (const bytes of [npy, ...packed])
      expect((await all(open(input, bytes))).flatMap(({ values }) => values[0])).toEqual(counting([12]));
    const files = [{ name: 'x:0', path: scratchFile('x.npy', npy) }];
    expect((await all(openData(modelOf(input), { files })))[0].values).toEqual([counting([12])]);
  });

  test("include NumPy's own compressed, big-endian file in Fortran order", async () => {
    const saved =
      'UEsDBC0AAAAIAAAAIQA8AKlx//////////8HABQAeDowLm5weQEAEACwAAAAAAAAAFYAAAAAAAAAm+wX6hsQychQxlCtnpJanFykbqWgbpdmoa6joJ6WX1RSlJgXn1+UkgoSDykqTQUKF2ckFqQCuRrGOgpGmjoKtQrkAy4GKHCA0QIQ2v4DlM8BpUUgNABQSwECLQMtAAAACAAAACEAPACpcVYAAACwAAAABwAAAAAAAAAAAAAAgAEAAAAAeDowLm5weVBLBQYAAAAAAQABADUAAACPAAAAAAA=';
    const data = open({ 'x:0': ['int64', ['n', 2]] }, Buffer.from(saved, 'base64'));
    expect(await all(data, { batchSize: 3 })).toMatchObject([{ values: [[0, 1, 2, 3, 4, 5]] }]);
  });

  test('keep 64-bit integers exact', async () => {
    const [batch] = await all(open({ x: ['int64', ['n']] }, npyFile([1], [2n ** 62n + 1n], '<u8')));
    expect(readBigInts(batch.inputs[0])).toEqual([2n ** 62n + 1n]);
  });

  test.each([
    ['int64', '<f4', 1.5, 'holds 1.5, which is not a whole number'],
    ['int64', '<f4', NaN, 'holds NaN, which is not a whole number'],
    ['int32', '<i8', 2 ** 31, 'holds 2147483648, which is outside the range of int32'],
    ['int64', '<u8', 2n ** 63n, 'holds 9223372036854775808, which is outside'],
    ['uint8', '<i4', -1, 'holds -1, which is outside the range of uint8'],
    ['bool', '<i4', 2, 'holds 2, which is outside'],
    ['float16', '<f4', 70000, 'holds 70000, which is too large for float16'],
    ['float8e4m3fn', '<f4', 500, 'holds 500, which is too large'],
    ['float32', '<f8', 1e300, 'holds 1e+300, which is too large for float32'],
  ])('are refused where a value does not fit %s (%#)', async (dtype, descr, value, cause) => {
    const data = open({ ids: [dtype, ['n']] }, npzFile({ ids: npyFile([2], [1, value], descr) }));
    await expect(all(data)).rejects.toThrow(/sample 1 of the array "ids" in .*data\.npz for the input ids/);
    await expect(all(data)).rejects.toThrow(cause);
  });

  test('may hold infinities and NaN for a float, and tiny numbers that round to 0', async () => {
    const data = open({ x: ['float16', ['n']] }, npyFile([4], [-Infinity, NaN, 1e-30, 65504], '<f8'));
    expect((await all(data, { batchSize: 4 }))[0].values).toEqual([[-Infinity, NaN, 0, 65504]]);
  });

  const flipped = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 0xff, at, at + 1);
  test.each([
    [array(2, 2).subarray(0, -4), 'needs 16 bytes and it holds 12'],
    [npzFile({ x: array(2, 2) }).subarray(0, -30), 'cut short'],
    [flipped(npzFile({ x: array(2, 2) }), 115), 'checksum is wrong'],
    [flipped(npzFile({ x: array(2, 2) }, { compressed: true }), 36), 'damaged'],
    [npyFile([2], [], '|O'.padEnd(2)), 'Python objects'],
    [npyFile([0], [], '<U3'), 'plain numbers'],
    [Buffer.from('1, 2, 3'), 'not a .npz or .npy file'],
    [Buffer.alloc(0), 'it is empty'],
  ])('are refused when damaged or of another kind (%#)', async (bytes, cause) => {
    await expect(all(open({ x: floats(['n', 2]) }, bytes))).rejects.toThrow(cause);
  });

  test('are refused when they change while in use', async () => {
    const path = scratchFile('x.npy', array(2, 2));
    const data = await openData(modelOf({ x: floats(['n', 2]) }), { path });
    writeFileSync(path, array(3, 2));
    await expect(all(data)).rejects.toThrow('was changed while it was in use');
  });

  test('are closed when a pass is left early or cancelled', async () => {
    const data = await open(
      { x: floats(['n', 2 ** 15]) },
      npzFile({ x: npyFile([8, 2 ** 15], counting([2 ** 18]).map(Math.sin)) }, { compressed: true }),
    );
    const descriptors = () => readdirSync('/dev/fd').length;
    const before = descriptors();
    for (let pass = 0; pass < 10; pass++) for await (const _ of data.batches()) break;
    await expect(all(data, { signal: AbortSignal.abort() })).rejects.toThrow('aborted');
    await expect.poll(descriptors).toBeLessThanOrEqual(before);
  });

  test('include what encodeNpy writes', async () => {
    const bytes = encodeNpy(makeTensor('', 'bfloat16', [2, 1], [1.5, -2]));
    expect(bytes.length).toBe(128 + 8);
    expect((await all(open({ x: floats([2, 1]) }, bytes)))[0].values).toEqual([[1.5, -2]]);
  });
});

describe('folders', () => {
  const model = modelOf({ x: floats(['n', 'length']), y: floats([1]) });
  // dims: 1, data_type: FLOAT, name, raw_data
  const proto = (name, dims, ...values) =>
    Buffer.from([
      ...dims.flatMap((size) => [8, size]),
      16,
      1,
      66,
      name.length,
      ...Buffer.from(name),
      74,
      values.length * 4,
      ...new Uint8Array(Float32Array.from(values).buffer),
    ]);

  test('of .npz files give one set each, of any size and in natural order', async () => {
    const path = folderOf({
      's10.NPZ': npzFile({ x: array(2, 3), y: array(1) }),
      's2.npz': npzFile({ x: array(5), y: array(1) }),
      '._s2.npz': 'macOS',
      'plot.png': 'stray',
    });
    const data = await openData(model, { path });
    expect([data.sampleName(0), data.notes]).toEqual(['s2.npz', ['1 other file is not used: plot.png.']]);
    expect(await all(data, { batchSize: 4 })).toMatchObject([
      { samples: [0], rows: null, shapes: ['1x5', '1'] },
      { samples: [1], rows: null, shapes: ['2x3', '1'] },
    ]);
  });

  test("of ONNX's test sets go by name, or else by number", async () => {
    const path = folderOf({
      'test_data_set_0/input_0.pb': proto('y', [1], 7),
      'test_data_set_0/input_1.pb': proto('x', [1, 2], 1, 2),
      'test_data_set_0/output_0.pb': proto('z', [1], 0),
      'test_data_set_1/input_0.pb': proto('', [1, 1], 3),
      'test_data_set_1/input_1.pb': proto('', [1], 8),
      'model.onnx': '',
    });
    expect((await all(openData(model, { path }))).map(({ values }) => values)).toEqual([
      [[1, 2], [7]],
      [[3], [8]],
    ]);
    expect((await openData(model, { path: join(path, 'test_data_set_1') })).count).toBe(1);
  });

  test('of .npy files hold a file for each input, or a sample in each', async () => {
    expect(
      (await openData(model, { path: folderOf({ 'x.npy': array(4, 2), 'y.npy': array(4) }) })).count,
    ).toBe(4);
    const path = folderOf({ 'a.npy': array(1, 2), 'b.npy': array(1, 3) });
    expect((await openData(modelOf({ x: floats([1, null]) }), { path })).count).toBe(2);
  });

  test('without samples are refused', async () => {
    await expect(openData(model, { path: folderOf({ 'a.txt': '' }) })).rejects.toThrow('holds no samples');
  });
});

describe('a file for each input', () => {
  const model = modelOf({ 'in:0': floats(['n', 2]), mask: ['int64', ['n', 'length']] });
  const raw = Buffer.from(Float32Array.of(1, 2, 3, 4).buffer);
  const load = (name, bytes, file = 'input.bin', options?) =>
    openData(model, { files: parseInputFiles(`${name}:${scratchFile(file, bytes)}`) }, options);

  test('may be raw bytes, and the other inputs are made up to suit it', async () => {
    const data = await load('in:0', raw);
    expect(data.description).toBe('1 sample from input.bin, with made-up values for mask');
    const [{ shapes, values }] = await all(data);
    expect([shapes, values[0]]).toEqual([
      ['2x2', '2x12'],
      [1, 2, 3, 4],
    ]);
    expect((await load('__in:0', raw)).origin).toBe('mixed');
  });

  test('takes the shape of raw bytes from --shapes where the size cannot tell it', async () => {
    await expect(load('mask', raw)).rejects.toThrow('raw bytes do not tell their shape');
    const data = load('mask', raw, 'mask.bin', { shapes: new Map([['mask', [1, 2]]]) });
    expect((await all(data))[0].shapes).toEqual(['1x2', '1x2']);
  });

  test.each([
    [raw.subarray(4), 'x.bin', 'needs a multiple of 8 bytes, not 12'],
    [raw, 'x.npy', 'neither a .npy array nor'],
    [Buffer.from('1.0,2.0\n'), 'x.csv', 'numpy.save'],
    [raw, 'cat.jpg', 'it is an image'],
  ])('is never misread as raw bytes (%#)', async (bytes, file, cause) => {
    await expect(load('in:0', bytes, file)).rejects.toThrow(cause);
  });
});

test('made-up samples differ from each other, and repeat', async () => {
  const data = await openData(modelOf({ x: floats(['n', 2]) }), null, { count: 2 });
  expect(data).toMatchObject({ origin: 'made-up', description: '2 made-up samples' });
  const [first, second] = await all(data);
  expect(first.values).not.toEqual(second.values);
  expect((await all(splitData(data, 1)[1]))[0].values).toEqual(second.values);
});
