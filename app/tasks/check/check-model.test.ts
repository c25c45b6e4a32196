import fc from 'fast-check';
import { expect, test } from 'vitest';
import { body, checker, f32, model, ones, op, output } from '../../../e2e/testing/check-kit.ts';
import { makeTensor } from '../../model/onnx/make.ts';

const check = checker();
const name = fc.constantFrom('x', 'a', 'b', 'c', 'w', 'half', 'yes');
const operator = fc.constantFrom(
  'Relu',
  'Add',
  'Add',
  'Det',
  'NonZero',
  'Shape',
  'Reshape',
  'my:Thing',
  'local:Block',
);
const plain = fc
  .tuple(fc.constantFrom('a', 'b', 'c', 'd', 'e'), operator, name, name)
  .map(([result, kind, first, second]) =>
    op(result, kind, /Add|Reshape/.test(kind) ? `${first}, ${second}` : first),
  );
const few = (node) => fc.array(node, { minLength: 1, maxLength: 4 });
const choice = fc
  .tuple(name, few(plain), few(plain))
  .map(([condition, then, otherwise]) =>
    op('f', 'If', condition, { then_branch: body(then), else_branch: body(otherwise) }),
  );

test('a graph wired at random gets a verdict that agrees with itself', async () => {
  const initializers = [ones('w', 3), makeTensor('half', 'float16', [], 1), makeTensor('yes', 'bool', [], 1)];
  const property = fc.asyncProperty(few(fc.oneof(plain, plain, choice)), few(plain), async (nodes, inner) => {
    const block = {
      name: 'Block',
      domain: 'local',
      opsets: [],
      inputs: ['x'],
      outputs: [inner[0].outputs[0]],
      attributeNames: [],
      attributeDefaults: [],
      valueInfo: [],
    };
    const functions = [{ ...block, nodes: inner.filter(({ domain }) => domain !== 'local') }];
    const parts = { inputs: [f32('x', 'batch', 4)], initializers, outputs: [output(nodes[0].outputs[0])] };
    const {
      verdict,
      blockers,
      causes,
      counts,
      subgraphs,
      unchecked,
      nodes: listed,
    } = await check(model(nodes, parts, { functions }));
    expect(verdict === 'blocked').toBe(blockers.length > 0);
    expect(causes.flatMap((cause) => cause.blockers)).toEqual(blockers.map((_, at) => at));
    expect(counts.supported + counts.unsupported + counts.unchecked).toBe(listed.length);
    expect(subgraphs.flatMap((region) => region.nodes).sort((a, b) => a - b)).toEqual(
      nodes.map((_, at) => at),
    );
    expect(unchecked.map(({ kind }) => kind)).not.toContain('pending');
    for (const { explanation, advice } of blockers)
      expect(explanation + advice).not.toMatch(/undefined[^:]|NaN|tsnode|""/);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
