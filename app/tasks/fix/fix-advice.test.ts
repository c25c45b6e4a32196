import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fixBench } from '../../../e2e/testing/fix-bench.ts';
import { sketch } from '../../../e2e/testing/sketch.ts';
import { packageRoot } from '../../base/paths.ts';
import { makeToolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { withFixAdvice } from './fix-advice.ts';

const { check } = fixBench();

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

test('no rule promises a fix by itself', () => {
  const rules = join(packageRoot(), 'app/tasks/check/rules');
  const promising = readdirSync(rules).filter((file) =>
    readFileSync(join(rules, file), 'utf8').includes('"trtscope fix"'),
  );
  expect(promising).toEqual([]);
});
