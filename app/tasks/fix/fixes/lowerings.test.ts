import { expect, test } from 'vitest';
import { fixBench, operatorsOf } from '../../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';
import { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { coordinatesOf, sequence } from '../../../model/edit/sizes.ts';
import { makeTensor } from '../../../model/onnx/make.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { madeUpData } from '../../../runtime/data/made-up-data.ts';
import { seededInputs } from '../../../runtime/data/seeded-inputs.ts';

const { expectFixed, newProver, run, runtime } = fixBench();

test('lower-max-roi-pool, with regions that are outside, inverted, tiny and on a half', async () => {
  const model = sketch(
    (s) =>
      s.node('MaxRoiPool', [s.input([2, 3, 'height', 'width']), s.input(['regions', 5])], {
        pooled_shape: [3, 7],
        spatial_scale: 0.5,
      }),
    11,
  );
  const regions = [
    [1, 1, 5, 41, 29],
    [0, -9, -3, 500, 20],
    [1, 30, 30, 10, 10],
    [0, 900, 900, 950, 950],
    [1, 8, 8, 9, 9],
  ];
  const given = [makeTensor('input1', 'float32', [5, 5], regions.flat())];
  const { attempts, model: fixed } = await expectFixed(model, 'lower-max-roi-pool', {
    data: madeUpData(model, { given }),
  });
  expect(attempts[0].step.proof.maxDifference).toBe(0);
  // The next fix is proved on seeded numbers, which are no longer known to be regions.
  const feed = seededInputs(fixed, { shapes: new Map([['input1', [200, 5]]]) });
  expect((await runtime.run(fixed, [feed]))[0]).toHaveProperty('outputs');
});

test('lower-max-roi-pool keeps its bins where dividing by a constant is multiplying by its reciprocal', async () => {
  const model = sketch((s) =>
    s.node('MaxRoiPool', [s.input([1, 2, 64, 64]), s.input([60, 5])], { pooled_shape: [7, 6] }),
  );
  const regions = sequence(60).flatMap((last) => [0, 1, 2, 1 + last, 61 - last]);
  const given = [makeTensor('input1', 'float32', [60, 5], regions)];
  const edit = new GraphEditor(
    (await expectFixed(model, 'lower-max-roi-pool', { data: madeUpData(model, { given }) })).model,
  );
  for (const entry of edit.index.nodes.filter(({ node }) => node.op === 'Div')) {
    const [dividend, divisor] = edit.site(entry).inputs;
    edit.replace(entry, dividend.mul(1 / divisor.numbers('the divisor')[0]));
  }
  expect(edit.changeCount).toBe(2);
  const proof = await newProver({ data: madeUpData(model, { given }) }).prove(model, edit.finish(), 'exact');
  expect(proof).toMatchObject({ outcome: 'proved', maxDifference: 0 });
});

test.each([
  [
    'groups, offset groups, strides, dilations and a mask',
    (s) => {
      const inputs = [
        s.input(['batch', 8, 9, 10]),
        s.weights([6, 4, 3, 2]),
        s.input(['batch', 48, 5, 9]),
        s.weights([6]),
        s.input(['batch', 24, 5, 9]),
      ];
      return s.node('DeformConv', inputs, {
        group: 2,
        offset_group: 4,
        strides: [2, 1],
        dilations: [1, 2],
        pads: [1, 0, 1, 1],
      });
    },
    19,
  ],
  [
    'an image of any size',
    (s) => {
      const image = (channels) => s.input(['batch', channels, 'height', 'width']);
      return s.node('DeformConv', [image(2), s.weights([3, 2, 3, 3]), image(18)], { pads: [1, 1, 1, 1] });
    },
    22,
  ],
])('lower-deform-conv with %s', async (_, draw, opset) => {
  expect(operatorsOf((await expectFixed(sketch(draw, opset), 'lower-deform-conv')).model)).toContain(
    'GridSample',
  );
});

/** One channel of one volume at a point between its elements, with zeros around it. */
function interpolate(elements, dims, point) {
  return sequence(2 ** dims.length).reduce((sum, corner) => {
    const place = point.map((at, axis) => Math.floor(at) + ((corner >> axis) & 1));
    if (place.some((at, axis) => at < 0 || at >= dims[axis])) return sum;
    const weight = place.reduce((product, at, axis) => product * (1 - Math.abs(point[axis] - at)), 1);
    return sum + weight * elements[place.reduce((flat, at, axis) => flat * dims[axis] + at)];
  }, 0);
}

test('lower-deform-conv in three dimensions, which ONNX Runtime lacks, gives the values of its definition', async () => {
  const [volume, kernel, result, strides, pads] = [
    [4, 5, 6],
    [2, 3, 2],
    [3, 3, 6],
    [1, 2, 1],
    [0, 1, 1, 0, 1, 0],
  ];
  const [taps, places] = [12, 54];
  const model = sketch((s) => {
    const perTap = (count) => s.input([1, count * taps, ...result]);
    const inputs = [s.input([1, 1, ...volume]), s.weights([1, 1, ...kernel]), perTap(3), '', perTap(1)];
    return s.node('DeformConv', inputs, { strides, pads });
  }, 22);
  const { attempts, check, model: fixed } = await run(model, { allowUnproved: true });
  expect([attempts[0].step.proof.outcome, check.verdict]).toEqual(['unprovable', 'builds']);

  const feed = seededInputs(model);
  const [x, offsets, mask, weights] = [...feed, ...model.graph.initializers].map((tensor) =>
    readNumbers(tensor),
  );
  const expected = sequence(places).map((place) =>
    sequence(taps).reduce((sum, tap) => {
      const point = coordinatesOf(place, result).map(
        (at, axis) =>
          at * strides[axis] -
          pads[axis] +
          coordinatesOf(tap, kernel)[axis] +
          offsets[(3 * tap + axis) * places + place],
      );
      return sum + weights[tap] * mask[tap * places + place] * interpolate(x, volume, point);
    }, 0),
  );
  const [{ outputs }] = await runtime.run(fixed, [feed]);
  expect([...readNumbers(outputs[0])]).toEqual(expected.map((value) => expect.closeTo(value, 4)));
});

test.each([
  [[10], [3], 4, { strides: [2] }],
  [[8, 9], [2, 3], 21, { strides: [3, 1], dilations: [1, 2], pads: [1, 0, 0, 2] }],
  [[3, 4, 5], [1, 2, 3], 27, {}],
])('lower-col2im to an image of %j', async (image, block, blocks, attributes) => {
  const rows = 2 * block.reduce((a, b) => a * b);
  const model = sketch((s) =>
    s.node('Col2Im', [s.input(['batch', rows, blocks]), s.ints(...image), s.ints(...block)], attributes),
  );
  expect(operatorsOf((await expectFixed(model, 'lower-col2im')).model)).toContain('ConvTranspose');
});

test('drop-added-zeros', async () => {
  const model = sketch((s) => {
    const x = s.node('Conv', [s.input(['batch', 4, 'length']), s.weights([8, 4, 3]), s.weights([8])], {
      pads: [1, 1],
    });
    return s.node('Tanh', [s.node('Add', [x, s.node('ConstantOfShape', [s.node('Shape', [x])])])]);
  });
  expect(operatorsOf((await expectFixed(model, 'drop-added-zeros')).model)).toEqual([
    'Conv',
    'Identity',
    'Tanh',
  ]);
});
