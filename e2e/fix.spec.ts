import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readModel } from '../app/model/onnx/read-model.ts';
import { writeModel } from '../app/model/onnx/write-model.ts';
import { accessibilityFaults } from './support/accessibility.ts';
import { expect, test } from './support/fixture.ts';
import { slowToBuild } from './testing/build-models.ts';
import { npyFile } from './testing/data-files.ts';
import { qLinearNetwork } from './testing/quantised-cases.ts';
import { sketch } from './testing/sketch.ts';

const dense = (s) => s.node('MatMul', [s.input(['batch', 64]), s.weights([64, 64])]);
const fused = (s) => s.node('com.microsoft.FastGelu', [dense(s)]);

test('a cause is previewed, fixed, proved, built, saved and undone', async ({ app, page }) => {
  await app.open(sketch(fused));
  await (await app.panel('Problems')).getByRole('button', { name: 'Preview' }).click();
  const fixes = await app.panel('Fixes');
  await expect(fixes).toContainText(/Replaces1\sFastGeluWith6\sMul, 2\sAdd, 1\sTanh/);
  await expect(page.getByText('removed or replaced')).toBeVisible();
  await app.graphNode('FastGelu').click();
  await expect(app.inspector.getByRole('img', { name: 'added' })).toHaveCount(9);
  await fixes.getByRole('button', { name: '10 changes' }).click();
  await expect(fixes.getByRole('option').first()).toContainText('FastGelu');
  expect(await accessibilityFaults(page)).toEqual([]);

  await fixes.getByRole('button', { name: 'Apply and prove' }).click();
  const applied = fixes.getByRole('list', { name: 'Applied fixes' });
  await expect(applied).toContainText('Proved in ONNX Runtime on made-up inputs of two sizes');
  await expect(fixes).toContainText('Nothing to fix: the model builds.');

  await fixes.getByRole('button', { name: 'Save as…' }).click();
  await app.pickFile(join(app.folder, 'fixed.onnx'));
  await expect(fixes).toContainText('Saved as fixed.onnx.');
  const { model } = await readModel(join(app.folder, 'fixed.onnx'));
  expect(model.graph.nodes.map(({ op }) => op)).toContain('Tanh');

  await applied.getByRole('button', { name: 'Undo' }).click();
  await expect(app.verdict).toContainText('Blocked');
  await expect(applied).toBeHidden();
  await (await app.panel('Problems')).getByText('fastgelu1', { exact: true }).click();
  await app.inspector.getByRole('button', { name: 'Fix this node' }).click();
  await expect(applied).toContainText('Proved');
});

test('Fix all leaves a new input to the user, who must consent to it', async ({ app, page }) => {
  await app.open(
    sketch((s) => {
      const total = s.node('ReduceSum', [s.node('Mul', [s.weights([5], 'float32', 1, 3), s.input([1])])], {
        keepdims: 0,
      });
      const frames = s.node('Range', [
        s.constant(0, 'int64'),
        s.node('Cast', [total], { to: 7 }),
        s.constant(1, 'int64'),
      ]);
      return [fused(s), s.node('Cast', [frames], { to: 1 })];
    }),
  );
  await app.command('Fix all…');
  await page.getByRole('dialog').getByRole('button', { name: 'Fix all' }).click();
  const fixes = await app.panel('Fixes');
  await expect(fixes.getByRole('list', { name: 'Applied fixes' }).getByRole('listitem')).toHaveCount(1);

  const offer = fixes.getByRole('list', { name: 'Available fixes' });
  await offer.getByRole('button', { name: 'Review' }).click();
  await expect(offer).toContainText('New input length_slots');
  await expect(offer.getByRole('button', { name: 'Apply and prove' })).toBeDisabled();
  await offer.getByRole('checkbox', { name: 'I accept the new inputs and outputs' }).check();
  await offer.getByRole('button', { name: 'Apply and prove' }).click();
  await expect(fixes).toContainText('Nothing to fix: the model builds.');
});

test('a fix that cannot be proved is applied only with consent', async ({ app, page }) => {
  const mixedTypes = (s) => s.node('Concat', [s.input([2], 'int32'), s.input([2], 'int64')], { axis: 0 });
  await app.open(sketch((s) => [fused(s), mixedTypes(s)]));
  const fixes = await app.panel('Fixes');
  const dialog = page.getByRole('dialog');
  const leftOut = fixes.getByRole('list', { name: 'Fixes not kept' });
  const applied = fixes.getByRole('list', { name: 'Applied fixes' }).getByRole('listitem');
  const consent = async (answer) => {
    await leftOut.getByRole('button', { name: 'Apply without a proof…' }).click();
    await dialog.getByRole('button', { name: answer }).click();
  };

  await app.command('Fix all…');
  await dialog.getByRole('button', { name: 'Fix all' }).click();
  await expect(leftOut).toContainText('Cannot be proved');
  await expect(applied).toHaveText([/Proved in ONNX Runtime/]);
  expect(await accessibilityFaults(page)).toEqual([]);
  await consent('Cancel');
  await expect(applied).toHaveCount(1);
  await consent('Apply without a proof');
  await expect(applied).toHaveText([/Proved in ONNX Runtime/, /Cannot be proved/]);
  await expect(fixes).toContainText('Nothing to fix: the model builds.');
  await expect(leftOut).toBeHidden();

  await applied.last().getByRole('button', { name: 'Undo' }).click();
  await fixes.getByRole('button', { name: 'Apply', exact: true }).click();
  await consent('Apply without a proof');
  await expect(applied).toHaveCount(2);

  await applied.last().getByRole('button', { name: 'Undo' }).click();
  await expect(applied).toHaveCount(1);
  await app.command('Fix all…');
  await dialog.getByRole('checkbox', { name: 'Allow fixes that cannot be proved' }).check();
  await dialog.getByRole('button', { name: 'Fix all' }).click();
  await expect(applied).toHaveCount(2);
});

test('weights are relinked, and shapes are pinned with a proof on the chosen data', async ({ app, page }) => {
  const path = join(app.folder, 'model.onnx');
  await writeModel(sketch(dense), path, { externalWeights: true });
  renameSync(`${path}.data`, join(app.folder, 'renamed.bin'));
  await app.open(path);
  await (await app.panel('Problems')).getByRole('button', { name: 'Relink weights…' }).click();
  await app.pickFile(join(app.folder, 'renamed.bin'));
  const fixes = await app.panel('Fixes');
  await expect(fixes).toContainText('Cannot be proved');
  await expect(fixes).toContainText('the model builds');

  writeFileSync(join(app.folder, 'x.npy'), npyFile([3, 64], Array(3 * 64).fill(0.25)));
  await fixes.getByRole('button', { name: 'Choose real data…' }).click();
  await page.getByRole('textbox', { name: 'File or folder' }).fill(join(app.folder, 'x.npy'));
  await page.getByRole('button', { name: 'Use this data' }).click();
  await expect(fixes.getByRole('group', { name: 'Data' })).toContainText('3 samples from x.npy');

  await fixes.getByRole('button', { name: 'Pin input shapes…' }).click();
  await page.getByRole('textbox', { name: 'batch' }).last().fill('3');
  await page.getByRole('button', { name: 'Pin shapes' }).click();
  await expect(fixes).toContainText('Input input0 becomes');
  await fixes.getByRole('button', { name: 'What was compared' }).click();
  await expect(fixes).toContainText('Your inputs');
});

test('dimensions that are all called ? are pinned one by one', async ({ app, page }) => {
  await app.open(sketch((s) => s.node('Relu', [s.input(['?', '?'])])));
  await app.command('Pin input shapes…');
  await page.getByRole('textbox', { name: 'input0.shape[0]' }).fill('2');
  await page.getByRole('textbox', { name: 'input0.shape[1]' }).fill('5');
  await page.getByRole('button', { name: 'Pin shapes' }).click();
  await expect(await app.panel('Fixes')).toContainText('Input input0 becomes [2, 5].');
});

test('Cancel changes nothing', async ({ app, page }) => {
  await app.openUnbuilt(slowToBuild());
  const fixes = await app.panel('Fixes');
  await app.command('Fix all…');
  await page.getByRole('dialog').getByRole('button', { name: 'Fix all' }).click();
  await fixes.getByRole('button', { name: 'Cancel' }).click();
  await expect(fixes.getByRole('progressbar')).toBeHidden();
  await expect(app.verdict).not.toContainText('Builds');
});

test('a fix that gives up INT8 says so before and after, beside the one that keeps it', async ({ app }) => {
  await app.open(sketch((s) => qLinearNetwork(s, [117, 0, 140]), 13));
  const fixes = await app.panel('Fixes');
  await expect(fixes.getByRole('listitem', { name: 'Move the zero points to 0' })).toContainText(
    'Approximate',
  );
  const offer = fixes.getByRole('listitem', { name: 'Compute the quantised operators in float' });
  await expect(offer).toContainText('no longer compute in INT8');
  await expect(offer).not.toContainText('--allow');
  await offer.getByRole('button', { name: 'Apply' }).click();
  await expect(fixes.getByRole('list', { name: 'Applied fixes' })).toContainText('To get INT8 back');
});
