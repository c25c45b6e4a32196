import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatDeclarations } from '../app/model/declarations/declarations-file.ts';
import { detector } from '../app/session/samples/models.ts';
import { accessibilityFaults } from './support/accessibility.ts';
import { expect, test } from './support/fixture.ts';
import { modelWithCustomOp, ROI_POOL } from './testing/custom-op-model.ts';

test("a declared operator's shapes reach the nodes after it", async ({ app, page }) => {
  const path = await app.open(modelWithCustomOp());
  await app.inspector.getByRole('button', { name: 'Declare outputs' }).click();
  const form = app.inspector.getByRole('form', { name: 'Declaration' });
  const shape = form.getByLabel('Shape');
  const declare = form.getByRole('button', { name: 'Declare' });
  await expect(shape).toBeFocused();

  await shape.fill('in1[0], in0[1] / 2');
  await expect(form.locator('mark')).toHaveText('/');
  await expect(form).toContainText('floor_div(a, b) or ceil_div(a, b)');
  await expect(declare).toBeDisabled();
  expect(await accessibilityFaults(page)).toEqual([]);
  await shape.fill('in1[0], in0[9]');
  await expect(form).toContainText('There is no in0[9]: that input has 4 axes.');
  await expect(declare).toBeDisabled();

  await shape.fill('in1[0], in0[1]');
  await app.graphNode('Softmax').click();
  await expect(app.inspector).not.toContainText('560');
  await app.graphNode('RoIPool').click();
  await expect(shape).toHaveValue('in1[0], in0[1]');
  await shape.press('End');
  await form.getByRole('button', { name: 'Insert attr.pooled_h' }).click();
  await form.getByRole('button', { name: 'Insert attr.pooled_w' }).click();
  await expect(form).toContainText('float32[count, 16, 7, 5]');
  await shape.press('Enter');
  await expect(app.inspector.getByRole('list', { name: 'Declared outputs' })).toContainText('attr.pooled_w]');
  await app.checked();
  await expect(app.inspector.getByText('Unsupported', { exact: true })).toBeVisible();

  for (const reopened of [false, true]) {
    if (reopened) await app.open(path);
    await app.graphNode('Softmax').click();
    await expect(app.inspector.getByText('Parses', { exact: true })).toBeVisible();
    await expect(app.inspector).toContainText('[count, 560]');
    await expect(app.verdict).toContainText('Blocked');
  }

  await app.graphNode('RoIPool').click();
  await app.inspector.getByRole('button', { name: 'Generate a plugin…' }).click();
  await app.pickFile(app.folder);
  await expect(page.getByText('Its kernel goes in kernel.cu')).toBeVisible();
  expect(readFileSync(join(app.folder, 'roipool_plugin/operator.h'), 'utf8')).toContain('float mScale');

  await app.inspector.getByRole('button', { name: 'Remove the declaration' }).click();
  await app.graphNode('Softmax').click();
  await expect(app.inspector).not.toContainText('560');
});

test('imports and saves declarations, and says what TensorRT-RTX cannot do', async ({ app, page }) => {
  const [given, saved] = ['given.json', 'saved.json'].map((name) => join(app.folder, name));
  await app.open(detector());
  await app.command('Operator declarations');
  const dialog = page.getByRole('dialog', { name: 'Operator declarations' });
  const importFile = async (text) => {
    writeFileSync(given, text);
    await dialog.getByRole('button', { name: 'Import…' }).click();
    await app.pickFile(given);
  };
  await importFile(formatDeclarations([ROI_POOL]).replace('in0[1]', 'in0[1'));
  await expect(dialog.getByRole('alert')).toContainText('ops[0].outputs[0].shape[1]: At character 6');
  expect(existsSync(join(app.configDir, 'operators.json'))).toBe(false);
  await importFile(formatDeclarations([ROI_POOL]));
  await expect(dialog.getByRole('list', { name: 'Your declarations' })).toContainText('RoIPool');
  expect(await accessibilityFaults(page)).toEqual([]);
  await dialog.getByRole('button', { name: 'Save to a file…' }).click();
  await app.pickFile(saved);
  await expect(page.getByText('Saved saved.json')).toBeVisible();
  expect(JSON.parse(readFileSync(saved, 'utf8'))).toEqual({ schemaVersion: 1, ops: [ROI_POOL] });
  await dialog.getByRole('button', { name: 'Done' }).click();

  await app.command('Plugin libraries');
  const libraries = page.getByRole('dialog', { name: 'Plugin libraries' });
  await expect(libraries).toContainText(/TensorRT-RTX [\d.]+ takes no plugins/);
  await expect(libraries.getByRole('button', { name: 'Load a library…' })).toBeDisabled();
});

test('with no TensorRT, a shipped declaration still gives shapes, and no product is blamed', async ({
  app,
  page,
}) => {
  const empty = app.folder;
  const env = { TRTSCOPE_CACHE_DIR: empty, HOME: empty, PATH: empty, VIRTUAL_ENV: '', LD_LIBRARY_PATH: '' };
  await app.open(detector(), { env });
  await page.keyboard.press('ControlOrMeta+f');
  await page.keyboard.type('MaxRoiPool');
  await page.getByRole('listbox', { name: 'Matches' }).getByRole('option').first().click();
  await expect(app.inspector.getByRole('list', { name: 'Declared outputs' })).toContainText('float32[');
  await expect(app.inspector.getByText('Plugins need TensorRT 10 or 11.')).toBeVisible();
});
