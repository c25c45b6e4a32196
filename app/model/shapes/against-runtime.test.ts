/** Random operators on an input of open size: what is inferred once must hold at every size that ONNX Runtime runs. */
import fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { OnnxRuntime } from '../../runtime/onnx-runtime/onnx-runtime.ts';
import { makeModel, makeNode, makeTensor, tensorInfo } from '../onnx/make.ts';
import { indexModel, MAIN_SCOPE } from '../onnx/model-index.ts';
import { evaluate } from './expr/evaluate.ts';
import { inferShapes } from './infer.ts';
import { formatType } from './types/inferred-type.ts';

const runtime = new OnnxRuntime();
afterAll(() => runtime[Symbol.dispose]());

const between = (min, max) => fc.integer({ min, max });
const ints = (...values) => makeTensor('', 'int64', [values.length], values);
const window = fc.record({
  kernel: between(1, 4),
  stride: between(1, 3),
  dilation: between(1, 2),
  before: fc.nat(3),
  after: fc.nat(3),
});
const windowAttributes = ({ kernel, stride, dilation, before, after }) => ({
  kernel_shape: [kernel],
  strides: [stride],
  dilations: [dilation],
  pads: [before % kernel, after % kernel],
});
const weights = ({ kernel }) => makeTensor('', 'float32', [1, 1, kernel]);

/** The operator, its constant inputs and its attributes. */
const step = fc.oneof(
  fc
    .tuple(
      between(-9, 9),
      fc.oneof(between(-9, 30), fc.constant(-(2 ** 62))),
      fc.constantFrom(1, 1, 2, 3, -1, -2),
    )
    .map(([start, end, by]) => ['Slice', [ints(start), ints(end), ints(2), ints(by)]]),
  fc
    .tuple(between(0, 5), between(1, 3))
    .map(([start, by]) => ['Slice', [ints(start), ints(2n ** 63n - 1n), ints(-1), ints(by)]]),
  fc
    .tuple(window, fc.boolean())
    .map(([shape, ceil_mode]) => ['MaxPool', [], { ...windowAttributes(shape), ceil_mode }]),
  window.map((shape) => ['Conv', [weights(shape)], windowAttributes(shape)]),
  window.map((shape) => ['Conv', [weights(shape)], { strides: [shape.stride], auto_pad: 'SAME_UPPER' }]),
  window.map((shape) => ['ConvTranspose', [weights(shape)], windowAttributes(shape)]),
  fc
    .constantFrom(0.5, 0.6, 0.7, 1 / 3, 1.5, 2)
    .map((scale) => ['Resize', [null, makeTensor('', 'float32', [3], [1, 1, scale])]]),
  fc.tuple(fc.nat(3), fc.nat(3)).map(([before, after]) => ['Pad', [ints(0, 0, before, 0, 0, after)]]),
  between(1, 3).map((times) => ['Tile', [ints(1, 1, times)]]),
);

function chainOf(steps) {
  const initializers = [];
  const nodes = steps.map(([op, constants, attributes], at) => {
    const names = constants.map((tensor) =>
      tensor ? `c${initializers.push({ ...tensor, name: `c${initializers.length + 1}` })}` : '',
    );
    return makeNode(op, [`t${at}`, ...names], [`t${at + 1}`], attributes);
  });
  const outputs = nodes.map((node) => ({ name: node.outputs[0] }));
  return makeModel(
    { inputs: [tensorInfo('t0', 'float32', [1, 1, 'length'])], initializers, nodes, outputs },
    { opset: 19 },
  );
}

it('agrees with ONNX Runtime on chains of slices, windows and scales', async () => {
  const LENGTHS = [9, 10, 23, 64, 101];
  const feeds = LENGTHS.map((length) => [makeTensor('t0', 'float32', [1, 1, length])]);
  const chains = fc.sample(fc.array(step, { minLength: 1, maxLength: 4 }), {
    seed: 2,
    numRuns: Number(process.env.PROPERTY_RUNS ?? 150),
  });
  let compared = 0;
  for (const steps of chains) {
    const model = chainOf(steps);
    const index = indexModel(model);
    const { types } = inferShapes(index);
    for (const [run, { outputs = [] }] of (await runtime.run(model, feeds)).entries()) {
      let previous = LENGTHS[run];
      for (const [at, { dims }] of outputs.entries()) {
        // Runtimes differ on a window that is wider than its input.
        if (previous < 7 && steps[at][0] !== 'Slice') break;
        const type = types[index.scopes[MAIN_SCOPE].outputs[at]];
        const inferred = evaluate(type.shape[2], new Map([['length', LENGTHS[run]]]));
        if (inferred === null) break;
        expect(
          inferred,
          `${formatType(type)} at ${LENGTHS[run]}, after ${steps.slice(0, at + 1).map(([op]) => op)}`,
        ).toBe(dims[2]);
        previous = dims[2];
        compared++;
      }
    }
  }
  expect(compared).toBeGreaterThan(chains.length * 5);
});
