import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fixBench } from '../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';
import { packageRoot } from '../../base/paths.ts';
import { makeGraph, makeNode, tensorInfo } from '../../model/onnx/make.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import { makeToolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { withFixAdvice } from './fix-advice.ts';
import { Planner, targetsOf } from './plan-fix.ts';

const { check, newProver } = fixBench();

async function advised(draw) {
  const model = sketch(draw);
  return withFixAdvice(model, await check(model, {}), { toolchain: makeToolchain(null) });
}

test('the advice names the fix, with the consent that it needs, for just the blockers that it mends', async () => {
  const mixed = await advised((s) =>
    ['FastGelu', 'Unheard'].map((op) => s.node(`com.microsoft.${op}`, [s.input([2, 8])])),
  );
  expect(mixed.blockers.map(({ advice }) => advice.split(' Or: ')[0])).toEqual([
    expect.stringMatching(/^Apply the fix "Expand.*" \("trtscope fix"\)\.$/),
    expect.not.stringContaining('fix'),
  ]);
  expect(mixed.causes[0].advice).toMatch(/^For 1 of these 2, apply the fix/);

  const { causes } = await advised((s) => s.node('Identity', [s.input([2], 'int16')]));
  expect(causes[0].advice).toContain('("trtscope fix --allow-interface-change")');
});

test('a fix is offered for the blockers inside an If that it replaces', async () => {
  const model = sketch((s) => {
    const [boxes, scores] = [s.input([1, 9, 4]), s.input([1, 1, 9])];
    const branch = (name, limit) =>
      makeGraph({
        nodes: [makeNode('NonMaxSuppression', [boxes, scores, s.ints(limit), s.constant([0.5])], [name])],
        outputs: [tensorInfo(name, 'int64')],
      });
    const found = s.node('NonZero', [s.node('Greater', [scores, s.constant(0)])]);
    const isFew = s.node('Less', [s.node('Size', [found]), s.constant(9, 'int64')]);
    return s.node('If', [isFew], { then_branch: branch('few', 2), else_branch: branch('many', 5) });
  });
  const planner = new Planner(newProver());
  const index = indexModel(model);
  const refused = index.nodes.filter(({ node }) => node.op.startsWith('Non'));
  const blockers = refused.map(({ id }) => ({
    stage: 'build',
    rule: '',
    message: '',
    node: id,
    relatedNodes: [],
  }));
  const { offers } = await planner.offers(model, targetsOf(index, blockers));
  expect(offers.map(({ id, blockers: mended }) => [id, mended.toSorted()])).toEqual([
    ['pad-outputs', [0, 1, 2]],
  ]);
});

test('no rule promises a fix by itself', () => {
  const rules = join(packageRoot(), 'app/tasks/check/rules');
  const promising = readdirSync(rules).filter((file) =>
    readFileSync(join(rules, file), 'utf8').includes('"trtscope fix"'),
  );
  expect(promising).toEqual([]);
});
