import { expect, test } from 'vitest';
import { withShapeTensor } from '../../../../e2e/testing/build-models.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { makeModel, makeNode, tensorInfo } from '../../../model/onnx/make.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { parseShapeFlags } from '../../../runtime/profiles/shape-flags.ts';
import { hardInputs } from './hard-inputs.ts';

/** `flags` as on the command line, without their dashes. */
function madeUp(model, flags = '') {
  const { profiles, runShapes } = parseShapeFlags(
    Array.from(flags.matchAll(/(\w+)=(\S+)/g), ([, flag, value]) => ({ flag, value })),
  );
  return hardInputs(model, new Map(runShapes.map(({ name, dims }) => [name, dims])), profiles);
}

async function inputsOf(data) {
  const all = [];
  for await (const { inputs } of data.batches()) all.push(inputs);
  return all;
}

const shapesOf = async (data) =>
  (await inputsOf(data)).map((inputs) => inputs.map(({ dims }) => dims.join('x')).join(' '));

/** In the order of the samples. */
const spread = (opt, short, max) => [opt, short, short, opt, opt, short, max, opt];

const signal = sketch((s) => s.node('Relu', [s.input(['batch', 'length'], 'float32', 'x')]));

test.each([
  ['', spread('1x96', '2x16', '2x16')],
  ['dim=batch=1:3:4 dim=length=8:200:900', spread('3x200', '2x16', '4x900')],
  ['minShapes=x:3x50 optShapes=x:3x200 maxShapes=x:4x900', spread('3x200', '3x50', '4x900')],
  ['dim=length=8:200:900', spread('1x200', '2x16', '1x900')],
  ['optShapes=x:5x7', spread('5x7', '5x7', '5x7')],
  ['dim=batch=1:3:4 dim=length=8:200:900 shapes=x:1x30', spread('1x30', '1x30', '4x900')],
  [
    'dim=batch=1 dim=length=20:30:40,50:60:70',
    ['1x30', '1x20', '1x20', '1x30', '1x60', '1x50', '1x70', '1x60'],
  ],
])('the samples follow "%s"', async (flags, shapes) => {
  expect(await shapesOf(madeUp(signal, flags))).toEqual(shapes);
});

test('the note names the sizes, and there is none where no profile tells anything new', () => {
  expect(madeUp(signal, 'dim=length=8:200:900').notes).toEqual([
    'The made-up samples follow the profile: 4 with length = 200; 3 with length = 16; 1 with length = 900.',
  ]);
  const plain = ['', 'shapes=x:1x30', 'dim=other=5'].map((flags) => madeUp(signal, flags));
  expect(plain.map((data) => [data.notes, data.sampleName(6)])).toEqual(Array(3).fill([[], 'sample 6']));
});

test('sizes that are too large lose their rows first, and the note says what was not reached', async () => {
  const scores = sketch((s) => {
    const x = s.input(['batch', 'length', 4], 'float32', 'x');
    return s.node('MatMul', [x, s.node('Transpose', [x], { perm: [0, 2, 1] })]);
  });
  const data = madeUp(scores, 'dim=batch=1:64:64 dim=length=1:1024:1048576');
  expect(await shapesOf(data)).toEqual(spread('16x1024x4', '2x16x4', '1x8192x4'));
  expect(data.notes[0]).toMatch(
    /Some are smaller than the profile asks.* The error at the max \(batch = 64, length = 1048576\) was not measured\.$/,
  );
});

test('a shape tensor gets the values of the profile', async () => {
  const flags = 'minShapes=x:1x2,size:2x1 optShapes=x:2x2,size:2x2 maxShapes=x:3x2,size:2x3';
  const samples = await inputsOf(madeUp(withShapeTensor(), flags));
  const told = samples.map(([x, size]) => `${x.dims[0]} ${readNumbers(size).join('x')}`);
  expect(told).toEqual(spread('2 2x2', '2 2x2', '3 2x3'));
});

test("a decoder's cache stays empty, and its prompt reaches as far as the cache would", async () => {
  const decoder = makeModel({
    nodes: [
      makeNode('Concat', ['past', 'x'], ['present'], { axis: 0 }),
      makeNode('Mul', ['present', 'mask'], ['y']),
    ],
    inputs: [
      tensorInfo('x', 'float32', ['sequence']),
      tensorInfo('past', 'float32', ['past_length']),
      tensorInfo('mask', 'float32', ['total_sequence']),
    ],
    outputs: [tensorInfo('y', 'float32', ['total_sequence'])],
  });
  const data = madeUp(decoder, 'dim=sequence=1 dim=past_length=1:127:499 dim=total_sequence=2:128:500');
  expect(await shapesOf(data)).toEqual(spread('128 0 128', '16 0 16', '500 0 500'));
  expect(data.notes[0]).toContain('The cache is empty');
});
