import { describe, expect, test } from 'vitest';
import { fixBench } from '../../../../e2e/testing/fix-bench.ts';

import { sketch } from '../../../../e2e/testing/sketch.ts';
import { opsetVersion } from '../../../model/onnx/attributes.ts';
import { makeGraph, makeModel, makeNode, makeTensor, tensorInfo } from '../../../model/onnx/make.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import { dataSetOf } from '../../../runtime/data/sample-source.ts';
import { seededRandom } from '../../../runtime/data/seeded-inputs.ts';
import { quantize } from '../quantize.ts';

const { check, planFor, runtime } = fixBench();

/** `layers` has each operator that computes floats, with its precision. */
async function convert(before, options = {}, context = {}) {
  const { model, report } = await quantize(before, { target: 'fp16', ...options }, { runtime, ...context });
  expect([model.graph.inputs, model.graph.outputs]).toEqual([before.graph.inputs, before.graph.outputs]);
  const layers = report.nodes.flatMap(({ op, precision }) => (precision ? `${op} ${precision}` : []));
  const node = (op) => report.nodes.find((each) => each.op === op);
  return { model, report, layers, node };
}

async function expectBuilt(before, options) {
  const result = await convert(before, options, { check });
  expect(result.report).toMatchObject({ verdict: 'holds', tensorrt: { verdict: 'builds', reason: '' } });
  return result;
}

/** Noise for `input0`, one sample for each of `levels`. */
function noise(dims, levels) {
  return dataSetOf({
    place: 'noise.npy',
    count: levels.length,
    stacking: null,
    async *read(samples) {
      for (const sample of samples) {
        const random = seededRandom(sample, 'noise');
        const values = Array.from(
          { length: dims.reduce((a, b) => a * b) },
          () => levels[sample] * (2 * random() - 1),
        );
        yield [makeTensor('input0', 'float32', dims, values)];
      }
    },
  });
}

const dense = (s, x, size = 1) => s.node('MatMul', [x, s.weights([16, 16], 'float32', -size, size)]);
const twoLayers = () => sketch((s) => dense(s, s.node('Tanh', [dense(s, s.input([4, 16]))])));

describe('ranges', () => {
  test("halves layers and weights, and leaves Resize's scales and an output that is read again right", async () => {
    const { model, report, layers } = await expectBuilt(
      sketch((s) => {
        const features = s.node('Relu', [
          s.node('Conv', [s.input(['batch', 3, 8, 8]), s.weights([4, 3, 3, 3])]),
        ]);
        return [features, s.node('Resize', [features, '', s.constant([1, 1, 2, 2])])];
      }),
    );
    expect(layers).toEqual(['Conv fp16', 'Relu fp16', 'Resize fp16']);
    expect(model.graph.initializers.map(({ dtype }) => dtype).sort()).toEqual(['float16', 'float32']);
    expect(report).toMatchObject({
      casts: 3,
      weightBytes: { before: 448, after: 232 },
      inputs: { origin: 'made-up' },
    });
    // FP16 rounds to one part in 4,000. Zero would mean that the CPU has skipped the rounding.
    expect(report.error).toBeGreaterThan(1e-4);
    expect(report.error).toBeLessThan(1e-3);
  });

  test('keeps a residual stream and its sum of squares in FP32, as T5 needs, and returns to FP16 after them', async () => {
    const { layers } = await expectBuilt(
      sketch((s) => {
        const hidden = dense(s, s.input(['batch', 16]));
        const x = s.node('Add', [hidden, dense(s, hidden, 20000)]);
        const meanSquare = s.node('ReduceMean', [s.node('Pow', [x, s.constant(2)]), s.ints(-1)]);
        const root = s.node('Sqrt', [s.node('Add', [meanSquare, s.constant(1e-6)])]);
        return dense(s, s.node('Mul', [s.node('Div', [x, root]), s.weights([16])]));
      }),
    );
    expect(layers.join()).toBe(
      'MatMul fp16,MatMul fp32,Add fp32,Pow fp32,ReduceMean fp32,Add fp32,Sqrt fp32,Div fp32,Mul fp16,MatMul fp16',
    );
  });

  test('one loud sample counts wherever it lies, and made-up inputs get a wider margin', async () => {
    const model = twoLayers();
    for (const loud of [0, 1]) {
      const { layers, node } = await convert(model, {
        data: noise([4, 16], Array(8).fill(1).with(loud, 50000)),
      });
      expect(layers).toEqual(['MatMul fp32', 'Tanh fp32', 'MatMul fp16']);
      expect(node('MatMul').reason).toMatch(/^Its result reaches \d{3},\d{3}, and FP16 ends at 65,504/);
    }
    const large = sketch((s) => dense(s, s.input([4, 16]), 200));
    expect((await convert(large, { data: noise([4, 16], Array(8).fill(1)) })).layers).toEqual([
      'MatMul fp16',
    ]);
    const { layers, report } = await convert(large);
    expect([layers, report.notes[0]]).toEqual([
      ['MatMul fp32'],
      expect.stringContaining('Others could take it past'),
    ]);
  });

  test('says so when most layers stay in FP32', async () => {
    const model = sketch((s) => dense(s, s.node('Tanh', [dense(s, dense(s, s.input([4, 16]), 1e5))])));
    expect((await convert(model)).report.notes).toEqual([
      'FP16 is used in only 1 of the 3 layers, so expect little gain in speed.',
    ]);
  });

  test('a product over a dynamic axis stays in FP32, unless it is an average', async () => {
    const attention = (weigh) =>
      sketch((s) => {
        const x = dense(s, s.input([1, 'tokens', 16]), 0.1);
        const summed = s.node('MatMul', [weigh(s, s.node('Transpose', [x], { perm: [0, 2, 1] })), x]);
        return s.node('MatMul', [x, summed]);
      });
    const products = async (weigh) =>
      (await convert(attention(weigh))).layers.filter((layer) => layer.startsWith('MatMul'));
    expect(await products((s, x) => s.node('Relu', [x]))).toEqual([
      'MatMul fp16',
      'MatMul fp32',
      'MatMul fp32',
    ]);
    expect(await products((s, x) => s.node('Softmax', [x]))).toEqual(Array(3).fill('MatMul fp16'));
  });

  test.each([
    ['Gemm', (s, x) => s.node('Gemm', [x, x], { transA: 1 })],
    ['Einsum', (s, x) => s.node('Einsum', [x, x], { equation: '...nd,...ne->...de' })],
    ['Einsum', (s, x) => s.node('Einsum', [x, x], { equation: 'n...d, n...e' })],
    ['MatMul', (s, x) => s.node('MatMul', [s.node('Div', [s.node('Transpose', [x]), s.constant(2)]), x])],
    ['MatMul', (s, x) => s.node('MatMul', [x, s.node('ReduceSum', [x, s.ints(0)], { keepdims: 0 })])],
  ])('so does a %s that sums over a dynamic axis', async (op, product) => {
    const { layers } = await convert(sketch((s) => product(s, dense(s, s.input(['tokens', 16]), 0.1))));
    expect([layers[0], layers.at(-1)]).toEqual(['MatMul fp16', `${op} fp32`]);
  });

  test.each([
    ['a table of frequencies', (s, x) => s.node('MatMul', [x, s.weights([1, 8])])],
    [
      'a phase',
      (s, x) => s.node('CumSum', [s.node('Conv', [x, s.weights([8, 8, 1])]), s.constant(2, 'int64')]),
    ],
  ])('%s stays in FP32', async (what, angles) => {
    const shape = what === 'a phase' ? [1, 8, 'frames'] : ['frames', 1];
    const model = sketch((s) => {
      const sines = s.node('Sin', [angles(s, s.input(shape))]);
      return [sines, dense(s, s.input([4, 16]))];
    });
    const { layers } = await convert(model, { target: 'bf16' });
    expect(layers.filter((layer) => layer.endsWith('bf16'))).toEqual(['MatMul bf16']);
  });

  test('so does a layer in a branch that gives the steps of a phase', async () => {
    const branch = (name, node) =>
      makeGraph({ nodes: [node], outputs: [tensorInfo(name, 'float32', [1, 8, 'frames'])] });
    const model = sketch((s) => {
      const x = s.input([1, 8, 'frames']);
      const steps = s.node('If', [s.input([], 'bool')], {
        then_branch: branch('mixed', makeNode('Conv', [x, s.weights([8, 8, 1])], ['mixed'])),
        else_branch: branch('same', makeNode('Identity', [x], ['same'])),
      });
      return [s.node('Sin', [s.node('CumSum', [steps, s.constant(2, 'int64')])]), dense(s, s.input([4, 16]))];
    });
    const { node } = await convert(model, { target: 'bf16' });
    expect([node('Conv'), node('MatMul')]).toMatchObject([
      { precision: 'fp32', reason: expect.stringContaining('phase of a sine') },
      { precision: 'bf16' },
    ]);
  });

  test.each(['as exported', 'written out'])(
    'boxes that are moved apart by class are suppressed in FP32: %s',
    async (form) => {
      const exported = sketch((s) => {
        const head = s.node('Sigmoid', [dense(s, s.input([1, 40, 16]), 0.3)]);
        const columns = (from, to) => s.node('Slice', [head, s.ints(from), s.ints(to), s.ints(2)]);
        const corner = columns(0, 2);
        const far = s.node('Add', [corner, s.node('Mul', [columns(2, 4), s.constant(0.3)])]);
        const boxes = s.node('Concat', [corner, far], { axis: 2 });
        const scores = s.node('Transpose', [columns(4, 5)], { perm: [0, 2, 1] });
        const moved = s.node('Add', [boxes, s.constant(200)]);
        return s.node('NonMaxSuppression', [moved, scores, s.ints(40), s.constant([0.3])]);
      });
      const model = form === 'as exported' ? exported : (await planFor('pad-outputs', exported)).change.model;
      const { layers } = await convert(model);
      const computed = layers.filter((layer) => /^(MatMul|Add|Sub|Min|Max|Div) fp16/.test(layer));
      expect(computed).toEqual(['MatMul fp16']);
    },
  );

  test('a power spectrum stays in FP32 though the data is quiet', async () => {
    const model = sketch((s) => {
      const power = s.node('Pow', [s.input([4, 16]), s.constant(2)]);
      return dense(s, s.node('Log', [s.node('MatMul', [power, s.weights([16, 16], 'float32', 0.1, 1)])]));
    });
    const { layers } = await convert(model, { data: noise([4, 16], Array(8).fill(0.5)) });
    expect(layers).toEqual(['Pow fp32', 'MatMul fp32', 'Log fp32', 'MatMul fp16']);
  });

  test('a mask of -3.4e38 stays in FP32 up to its Softmax though nothing is padded, and the scale from a size does not', async () => {
    const model = sketch((s) => {
      const x = s.input([4, 'width']);
      const open = s.node('Cast', [s.input([1], 'bool', 'padded')], { to: 1 });
      const width = s.node('Cast', [s.node('Shape', [x], { start: 1 })], { to: 1 });
      const scores = s.node('Div', [dense(s, x), s.node('Sqrt', [width])]);
      return dense(
        s,
        s.node('Softmax', [s.node('Add', [scores, s.node('Mul', [open, s.constant(-3.4e38)])])]),
      );
    });
    const data = dataSetOf({
      place: 'one',
      count: 1,
      stacking: null,
      async *read() {
        yield [makeTensor('input0', 'float32', [4, 16], 0.5), makeTensor('padded', 'bool', [1], 0)];
      },
    });
    for (const target of ['fp16', 'bf16']) {
      const { layers, report } = await convert(model, { target, data });
      expect(layers.slice(2).join()).toBe(
        `MatMul ${target},Sqrt fp32,Div ${target},Mul fp32,Add fp32,Softmax fp32,MatMul ${target}`,
      );
      expect(report.inputs.unseen).toBe(false);
    }
  });

  test('the arithmetic before a Floor stays in FP32, though its own error is small', async () => {
    const { layers } = await convert(
      sketch((s) => {
        const cell = s.node('Floor', [
          s.node('Mul', [s.node('Sigmoid', [dense(s, s.input([4, 16]))]), s.constant(200)]),
        ]);
        return dense(s, cell, 0.01);
      }),
    );
    expect(layers.slice(0, 4).join()).toBe('MatMul fp16,Sigmoid fp16,Mul fp32,Floor fp32');
  });

  test('positions times frequencies stay in FP32', async () => {
    const { layers } = await convert(
      sketch((s) => {
        const positions = s.node('Cast', [s.input([4, 1], 'int64', 'position_ids')], { to: 1 });
        const angles = s.node('Mul', [s.node('MatMul', [positions, s.weights([1, 16])]), s.constant(2)]);
        return s.node('Mul', [dense(s, s.input([4, 16])), s.node('Cos', [angles])]);
      }),
    );
    expect(layers.join()).toBe('Cast fp32,MatMul fp32,Mul fp32,MatMul fp16,Cos fp32,Mul fp16');
  });
});

describe('the budget', () => {
  /** One Add lifts the values to where 16 bits have no fraction left, and a Sub brings them back. */
  const cancelling = () =>
    sketch((s) => {
      let x = s.input([4, 16]);
      for (let block = 0; block < 4; block++) {
        x = s.node('Tanh', [dense(s, x, 0.3)]);
        if (block === 2) x = s.node('Sub', [s.node('Add', [x, s.constant(400)]), s.constant(400)]);
      }
      return x;
    });

  test.each(['fp16', 'bf16'])('%s puts back only the nodes that lose the digits', async (target) => {
    const { report, node } = await convert(cancelling(), { target });
    expect(report.verdict).toBe('holds');
    expect(report.nodes.filter(({ precision }) => precision === 'fp32').map(({ op }) => op)).toEqual([
      'Add',
      'Sub',
    ]);
    expect(node('Add').reason).toMatch(/it alone causes an error of [\d.]+%/);
    expect(node('Add').sensitivity).toBeGreaterThan(20 * node('MatMul').sensitivity);
  });

  test('one that no layer holds is a result, with the best error and the worst node', async () => {
    const { report } = await convert(twoLayers(), { maxError: 1e-7 });
    expect(report).toMatchObject({
      verdict: 'exceeds',
      reason: expect.stringMatching(/loses most is "matmul\d"/),
    });
    expect(report.error).toBeGreaterThan(1e-4);
  });

  test('an override wins over the search and over a pattern, and its error is reported', async () => {
    const overrides = [{ node: 'add6', precision: 'fp16' }];
    const { report, node } = await convert(cancelling(), { keepFp32: ['add*', 'Tanh'], overrides });
    expect([report.verdict, node('Add'), node('Tanh')]).toMatchObject([
      'exceeds',
      { precision: 'fp16', overridden: true, reason: 'You chose FP16 for it.' },
      { precision: 'fp32', overridden: true },
    ]);
    await expect(convert(cancelling(), { keepFp32: ['add'] })).rejects.toThrow('matches "add"');
  });

  test('a near tie is no error, and the scores behind a choice are what is measured', async () => {
    const { report } = await convert(
      sketch((s) => {
        const scores = s.node('MatMul', [s.input([64, 16]), s.weights([16, 64])]);
        const twice = s.node('Concat', [scores, s.node('Mul', [scores, s.constant(1.0001)])], { axis: 1 });
        return s.node('ArgMax', [twice], { axis: 1 });
      }),
    );
    expect([report.verdict, report.outputs.map(({ name }) => name)]).toEqual([
      'holds',
      ['concat2_out0', 'concat2_out0 less its mean'],
    ]);
    expect(report.notes).toEqual([expect.stringContaining('near tie in ArgMax')]);
  });

  test('what all scores share hides no error of their ranking', async () => {
    const { report } = await convert(
      sketch((s) => {
        const scores = s.node('MatMul', [s.input([64, 16]), s.weights([16, 64], 'float32', 0.999, 1)]);
        return s.node('ArgMax', [scores], { axis: 1 });
      }),
    );
    expect(report.verdict).toBe('exceeds');
  });

  test('the choice of a code counts by what it does to the output, and the parts of a Concat count alone', async () => {
    const { report } = await convert(
      sketch((s) => {
        const scores = dense(s, s.input([64, 16]));
        const code = s.node('Gather', [
          s.weights([16, 4]),
          s.node('ArgMax', [scores], { axis: 1, keepdims: 0 }),
        ]);
        return s.node('Concat', [code, s.node('Sigmoid', [scores])], { axis: 1 });
      }),
    );
    expect(report.notes).toEqual([]);
    expect(report.outputs.map(({ name }) => name.replace(/\d+_out0/, ''))).toEqual(
      expect.arrayContaining(['concat', 'gather', 'sigmoid']),
    );
  });

  test('results that are never finite check nothing', async () => {
    const never = sketch((s) => s.node('Mul', [dense(s, s.input([4, 16])), s.constant(NaN)]));
    expect((await convert(never)).report).toMatchObject({ verdict: 'unchecked', error: null });
  });
});

describe('other kinds of model', () => {
  test('a branch is measured, one that no sample takes stays in FP32, and both share the weights', async () => {
    const model = (condition) =>
      sketch((s) => {
        const [x, weights] = [s.input([4, 16]), s.weights([16, 16])];
        const branch = (name, op) =>
          makeGraph({
            nodes: [makeNode('MatMul', [x, weights], [`${name}1`]), makeNode(op, [`${name}1`], [name])],
            outputs: [tensorInfo(name, 'float32', [4, 16])],
          });
        return s.node('If', [condition(s)], {
          then_branch: branch('a', 'Tanh'),
          else_branch: branch('b', 'Relu'),
        });
      });
    const both = await expectBuilt(model((s) => s.input([], 'bool')));
    expect(both.layers.join()).toBe('If fp32,MatMul fp16,Tanh fp16,MatMul fp16,Relu fp16');
    expect(both.report.weightBytes.after).toBe(512);
    const one = await convert(model((s) => s.constant(1, 'bool')));
    expect(one.layers.join()).toBe('If fp32,MatMul fp16,Tanh fp16,MatMul fp32,Relu fp32');
  });

  test('the ranges inside a loop are measured over all its turns', async () => {
    const model = (turns) =>
      sketch((s) => {
        const [state, next] = ['state', 'next'].map((name) => tensorInfo(name, 'float32', [4, 16]));
        const body = makeGraph({
          inputs: [tensorInfo('turn', 'int64', []), tensorInfo('go', 'bool', []), state],
          nodes: [
            makeNode('MatMul', ['state', s.weights([16, 16])], ['next']),
            makeNode('Identity', ['go'], ['again']),
          ],
          outputs: [tensorInfo('again', 'bool', []), next],
        });
        return s.node('Loop', [s.constant(turns, 'int64'), s.constant(1, 'bool'), s.input([4, 16])], {
          body,
        });
      });
    expect((await expectBuilt(model(2))).node('MatMul').precision).toBe('fp16');
    expect((await convert(model(16))).node('MatMul').reason).toContain('FP16 ends at 65,504');
  });

  test('each call of a function has precisions of its own, and leads back to the given model', async () => {
    const call = (name, input, weights) =>
      makeNode('Dense', [input, weights], [name], {}, { name, domain: 'local' });
    const parts = {
      nodes: [call('first', 'x', 'small'), call('second', 'first', 'large')],
      inputs: [tensorInfo('x', 'float32', [2, 2])],
      outputs: [tensorInfo('second', 'float32', [2, 2])],
      initializers: [
        makeTensor('small', 'float32', [2, 2], 0.3),
        makeTensor('large', 'float32', [2, 2], 20000.5),
      ],
    };
    const dense = {
      name: 'Dense',
      domain: 'local',
      opsets: [{ domain: '', version: 18 }],
      inputs: ['a', 'b'],
      outputs: ['c'],
      attributeNames: [],
      attributeDefaults: [],
      nodes: [makeNode('MatMul', ['a', 'b'], ['c'])],
      valueInfo: [],
    };
    const { model, report } = await expectBuilt(makeModel(parts, { functions: [dense] }));
    expect(report.nodes).toMatchObject([
      { name: 'first/MatMul#0', precision: 'fp16', original: 2, callers: [0] },
      { name: 'second/MatMul#0', precision: 'fp32', original: 2, callers: [1] },
    ]);
    for (const { name, converted } of report.nodes)
      expect(indexModel(model).nodes[converted].node.name).toBe(name);
  });

  test('what TensorRT refuses in FP16 goes back to FP32', async () => {
    const { layers, node } = await expectBuilt(
      sketch((s) => {
        const weights = [
          s.weights([2, 16, 16], 'float32', -0.3, 0.3),
          s.weights([2, 16, 4], 'float32', -0.3, 0.3),
        ];
        const inputs = [dense(s, s.input([5, 2, 16])), ...weights, '', s.input([2], 'int32', 'lengths')];
        return s.node('LSTM', inputs, { hidden_size: 4, direction: 'bidirectional' });
      }),
    );
    expect([layers, node('LSTM').reason]).toEqual([
      ['MatMul fp16', 'LSTM fp32'],
      expect.stringMatching(/^TensorRT refuses it in FP16: ISelectLayer must have/),
    ]);
  });

  test('Q/DQ pairs take the type of their layer, with no Cast between them', async () => {
    const { model, layers } = await expectBuilt(
      sketch((s) => {
        const [scale, zero] = [s.constant(1 / 32), s.constant(0, 'int8')];
        const levels = s.node('QuantizeLinear', [s.input([1, 16, 2, 2]), scale, zero]);
        const weights = s.node('DequantizeLinear', [
          s.weights([16, 16, 1, 1], 'int8', -127, 128),
          s.constant(0.01),
          zero,
        ]);
        return s.node('Conv', [s.node('DequantizeLinear', [levels, scale, zero]), weights]);
      }, 13),
    );
    expect(layers.join()).toBe('QuantizeLinear fp16,DequantizeLinear fp16,DequantizeLinear fp16,Conv fp16');
    expect([opsetVersion(model), model.graph.nodes.filter(({ op }) => op === 'Cast').length]).toEqual([
      19, 2,
    ]);
  });

  test('a model that is partly FP16 keeps its own return to FP32, and one that is all FP16 is refused', async () => {
    const halfLayer = (s) => s.node('MatMul', [s.input([4, 16], 'float16'), s.weights([16, 16], 'float16')]);
    const partly = sketch((s) => dense(s, s.node('Softmax', [s.node('Cast', [halfLayer(s)], { to: 1 })])));
    expect((await convert(partly)).layers).toEqual([
      'MatMul fp16',
      'Cast fp32',
      'Softmax fp32',
      'MatMul fp16',
    ]);
    await expect(convert(sketch(halfLayer))).rejects.toMatchObject({ code: 'nothing-to-convert' });
  });

  test('BF16 raises an old opset to where Conv takes it', async () => {
    const { model, layers, report } = await expectBuilt(
      sketch((s) => {
        const features = s.node('Conv', [
          s.input([1, 3, 8, 8]),
          s.weights([4, 3, 3, 3], 'float32', -0.2, 0.2),
        ]);
        return s.node('Softmax', [s.node('Squeeze', [features], { axes: [0] })]);
      }, 9),
      { target: 'bf16' },
    );
    expect([layers.join(), opsetVersion(model)]).toEqual(['Conv bf16,Squeeze bf16,Softmax bf16', 22]);
    expect(report.error).toBeGreaterThan(1e-3);
  });

  test('what lies before a custom operator is measured, and the whole is not called checked', async () => {
    const { report, layers } = await convert(
      sketch((s) => s.node('acme.Decode', [dense(s, dense(s, s.input([4, 16])), 5000)])),
      {},
      { check },
    );
    expect(layers).toEqual(['MatMul fp16', 'MatMul fp32', 'Decode fp32']);
    expect(report).toMatchObject({
      verdict: 'unchecked',
      reason: expect.stringContaining('custom operator Decode'),
      error: expect.closeTo(0, 2),
      tensorrt: { verdict: 'blocked', reason: expect.stringContaining('before the conversion too') },
    });
  });
});
