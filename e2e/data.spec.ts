import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeModel, makeNode, tensorInfo } from '../app/model/onnx/make.ts';
import { accessibilityFaults } from './support/accessibility.ts';
import { expect, test } from './support/fixture.ts';
import { npyFile, npzFile, pngFile } from './testing/data-files.ts';

const modelOf = (shape) =>
  makeModel({
    nodes: [makeNode('Relu', ['x'], ['y'])],
    inputs: [tensorInfo('x', 'float32', shape)],
    outputs: [tensorInfo('y', 'float32', shape)],
  });

test('data is checked before it is taken, is remembered, and says when it is gone', async ({ app, page }) => {
  const modelPath = await app.open(modelOf(['batch', 2]));
  const [good, bad] = [join(app.folder, 'good.npz'), join(app.folder, 'bad.npz')];
  writeFileSync(good, npzFile({ x: npyFile([3, 2], [1, 2, 3, 4, 5, -6], '>f8') }, { compressed: true }));
  writeFileSync(bad, npzFile({ x: npyFile([1, 3], [1, 2, 3]) }));
  const dialog = page.getByRole('dialog', { name: 'Data' });
  const use = dialog.getByRole('button', { name: 'Use this data' });

  await page.getByRole('button', { name: 'Made-up inputs' }).click();
  await dialog.getByRole('textbox', { name: 'File or folder' }).fill(bad);
  await expect(dialog).toContainText('its shape is [1, 3], and the model takes [batch, 2]');
  await expect(use).toBeDisabled();
  await dialog.getByRole('button', { name: 'File…' }).click();
  await app.pickFile(good);
  await expect(dialog.getByRole('row', { name: /^x/ })).toContainText('-6 to 5');
  await use.click();
  const chosen = page.getByRole('button', { name: '3 samples from good.npz' });
  await expect(chosen).toBeVisible();
  expect(JSON.parse(readFileSync(join(app.configDir, 'data.json'), 'utf8'))).toEqual({
    schemaVersion: 1,
    models: [{ path: modelPath, data: { path: good } }],
  });

  await app.open(await app.writeModel(modelOf([1, 2]), 'other.onnx'));
  await expect(page.getByRole('button', { name: 'Made-up inputs' })).toBeVisible();
  await app.open(modelPath);
  await expect(chosen).toBeVisible();
  await app.command('Export engine');
  await expect(page.getByRole('dialog').getByRole('group', { name: 'Data' })).toContainText(
    '3 samples from good.npz',
  );

  rmSync(good);
  await page.reload();
  await page.getByRole('button', { name: 'The data cannot be used' }).click();
  await expect(dialog).toContainText('it does not exist');
  await dialog.getByRole('tab', { name: 'A file for each input' }).click();
  writeFileSync(join(app.folder, 'x.bin'), Float32Array.of(1, 2, 3, 4));
  await dialog.getByRole('textbox', { name: 'x', exact: true }).fill(join(app.folder, 'x.bin'));
  await expect(dialog.getByRole('row', { name: /^x/ })).toContainText('[2, 2]');
  await dialog.getByRole('button', { name: 'Use made-up inputs' }).click();
  await expect(page.getByRole('button', { name: 'Made-up inputs', exact: true })).toBeVisible();
});

test('images are shown as the model gets them, and their settings are kept', async ({ app, page }) => {
  await app.open(modelOf(['batch', 3, 'height', 'width']));
  const folder = join(app.folder, 'photos');
  mkdirSync(folder);
  for (const name of ['a.png', 'b.PNG'])
    writeFileSync(
      join(folder, name),
      pngFile(40, 20, (x) => [255, x, 0]),
    );
  writeFileSync(join(folder, 'notes.txt'), '');
  const dialog = page.getByRole('dialog', { name: 'Data' });
  const pictures = dialog.getByRole('list', { name: 'The first images' }).locator('img');

  await app.command('Choose the data');
  await dialog.getByRole('button', { name: 'Folder…' }).click();
  await app.pickFile(folder);
  await expect(pictures).toHaveCount(2);
  await expect(dialog).toContainText('1 other file is not used: notes.txt.');
  await expect(dialog.getByRole('textbox', { name: 'Mean' })).toHaveAttribute(
    'placeholder',
    '0.485, 0.456, 0.406',
  );

  const size = dialog.getByRole('textbox', { name: 'Height x width' });
  await size.fill('big');
  await expect(dialog).toContainText('Write it as 224 or 480x640.');
  await expect(dialog.getByRole('button', { name: 'Use this data' })).toBeDisabled();
  await size.fill('16x32');
  await dialog.getByRole('combobox', { name: 'Normalisation' }).selectOption('0 to 255');
  await expect(dialog.getByRole('row', { name: /^x/ })).toHaveText(/\[1, 3, 16, 32\].*0 to 255/);
  await expect(pictures.first()).toHaveJSProperty('naturalWidth', 32);
  expect(await accessibilityFaults(page)).toEqual([]);
  await dialog.getByRole('button', { name: 'Use this data' }).click();
  await expect(dialog).toBeHidden();

  await page.reload();
  await page.getByRole('button', { name: '2 samples from photos' }).click();
  await expect(size).toHaveValue('16x32');
});
