import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheDir } from '../app/base/paths.ts';
import { writeModel } from '../app/model/onnx/write-model.ts';
import { expect, test } from './support/fixture.ts';
import { blockedModel, goodModel } from './support/models.ts';
import { linearLayer, slowToBuild } from './testing/build-models.ts';

const button = (page, name) => page.getByRole('button', { name, exact: true });

async function openAnother(app, model, name) {
  const path = await app.writeModel(model, name);
  await app.command('Open a model…');
  await app.pickFile(path);
  await expect(app.page.getByRole('heading', { name, level: 1 })).toBeVisible();
  await app.checked();
  return path;
}

test('a build of the model before is finished, and never shown as that of the open one', async ({
  app,
  page,
}) => {
  await app.open(slowToBuild(400));
  await button(page, 'Export engine').click();
  await button(page, 'Export').click();
  await button(page, 'Continue in the background').click();
  await openAnother(app, linearLayer(), 'second.onnx');
  await expect(page.getByText(/Building model.engine.*no longer open/)).toBeVisible();
  await expect(page.getByText('Exported model.engine.')).toBeVisible({ timeout: 90_000 });
  expect(existsSync(join(app.folder, 'model.engine'))).toBe(true);
  await expect(page.getByText('no longer open')).toHaveCount(0);

  await button(page, 'Export engine').click();
  await expect(page.getByLabel('Save to')).toHaveValue(/second\.engine$/);
});

test('a reload empties the log, and another model starts with no filter', async ({ app, page }) => {
  await app.open(blockedModel());
  await expect(await app.panel('Log')).toContainText('NoSuchOp');
  await app.writeModel(goodModel());
  await app.command('Reload from disk');
  await expect(app.verdict).toContainText('Parses');
  await expect(await app.panel('Log')).not.toContainText('NoSuchOp');

  await (await app.panel('Tensors')).getByLabel('Filter the tensors').fill('conv_out');
  await openAnother(app, linearLayer(), 'second.onnx');
  await app.command('Save the tensors as CSV…');
  await app.pickFile('tensors.csv');
  await expect(page.getByText('Saved tensors.csv.')).toBeVisible();
  expect(readFileSync(join(app.folder, 'tensors.csv'), 'utf8')).toContain('product');
});

test('a dropped file is called a copy, and saving starts in the home folder', async ({ app, page }) => {
  const home = join(app.folder, 'home');
  mkdirSync(home);
  await app.start(undefined, { env: { HOME: home, TRTSCOPE_CACHE_DIR: cacheDir() } });
  await page.getByRole('region', { name: 'Samples' }).waitFor();
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], 'good.onnx'));
      return transfer;
    },
    [...readFileSync(await app.writeModel(goodModel()))],
  );
  await page.dispatchEvent('main', 'drop', { dataTransfer });
  await app.checked();
  await app.command('Reload from disk');
  await expect(page.getByText(/this is a copy of good.onnx.*drop it again/)).toBeVisible();
  await app.command('Save model as…');
  await app.pickFile('saved.onnx');
  await expect(page.getByText(/Saved saved.onnx/)).toBeVisible();
  expect(existsSync(join(home, 'saved.onnx'))).toBe(true);
});

test('a weights file that goes or arrives raises a banner', async ({ app, page }) => {
  const path = join(app.folder, 'model.onnx');
  await writeModel(linearLayer(), path, { externalWeights: true });
  await app.open(path);
  renameSync(`${path}.data`, `${path}.away`);
  await expect(page.getByText('The weights file model.onnx.data was deleted or moved.')).toBeVisible();
  await button(page, 'Reload').click();
  await expect(app.verdict).toContainText('Blocked');
  await expect(page.getByText('was deleted or moved.')).toHaveCount(0);

  renameSync(`${path}.away`, `${path}.data`);
  await expect(page.getByText('The weights file model.onnx.data is there now.')).toBeVisible();
  await button(page, 'Reload').click();
  await expect(app.verdict).toContainText('Parses');
});

test('F5 keeps a failed reload, and a closed model stays closed', async ({ app, page }) => {
  await app.open(goodModel());
  writeFileSync(await openAnother(app, linearLayer(), 'second.onnx'), '');
  await app.command('Reload from disk');
  await expect(page.getByRole('alert')).toContainText('second.onnx could not be opened');
  await page.reload();
  await expect(page.getByRole('alert')).toContainText('second.onnx could not be opened');

  await button(page, 'Back to the start').click();
  await expect(page.getByRole('region', { name: 'Samples' })).toBeVisible();
  await page.reload();
  await expect(page.getByRole('region', { name: 'Samples' })).toBeVisible();
});
