import { expect, test } from 'vitest';
import { fixBench } from '../../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../../e2e/testing/sketch.ts';

import { quantize } from '../quantize.ts';

const { check, runtime } = fixBench();

/** Converts within the budget and builds. `layers` has each operator with its precision. */
async function converted(before, options = {}) {
  const { model, report } = await quantize(before, { target: 'fp16', ...options }, { runtime, check });
  expect([report.verdict, report.reason, report.tensorrt]).toEqual([
    'holds',
    '',
    { verdict: 'builds', reason: '' },
  ]);
  expect([model.graph.inputs, model.graph.outputs]).toEqual([before.graph.inputs, before.graph.outputs]);
  const layers = report.nodes.flatMap(({ op, precision }) => (precision ? `${op} ${precision}` : []));
  return { model, report, layers };
}

test("halves layers and weights, and leaves Resize's scales and an output that is read again right", async () => {
  const { model, layers } = await converted(
    sketch((s) => {
      const features = s.node('Relu', [
        s.node('Conv', [s.input(['batch', 3, 8, 8]), s.weights([4, 3, 3, 3])]),
      ]);
      return [features, s.node('Resize', [features, '', s.constant([1, 1, 2, 2])])];
    }),
  );
  expect(layers).toEqual(['Conv fp16', 'Relu fp16', 'Resize fp16']);
  expect(model.graph.initializers.map(({ dtype }) => dtype).sort()).toEqual(['float16', 'float32']);
});
