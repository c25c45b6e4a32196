import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installationNamed } from '../app/runtime/tensorrt/installations/find-installations.ts';
import { accessibilityFaults } from './support/accessibility.ts';
import { expect, test } from './support/fixture.ts';
import { goodModel } from './support/models.ts';
import { changedByUpgrade } from './testing/changed-by-upgrade.ts';

const picker = (page) => page.getByRole('banner').getByRole('button', { name: /^(No )?TensorRT/ });

test('another installation gives another verdict, and a comparison shows why', async ({ app, page }) => {
  await app.open(changedByUpgrade(), { args: ['--tensorrt', '1.7'] });
  await app.graphNode('Swish').click();
  await expect(app.inspector.getByText('Parses', { exact: true })).toBeVisible();
  await picker(page).click();
  await page.getByRole('menuitemradio', { name: /RTX 1\.4.*fetched/ }).click();
  await expect(app.inspector.getByText('Unsupported', { exact: true })).toBeVisible();

  const panel = await app.panel('Compare');
  await panel.getByRole('button', { name: 'Compare', exact: true }).click();
  await expect(panel.getByRole('status')).toContainText('fixes 1 and breaks 1 node');
  const differences = panel.getByRole('listbox').getByRole('option');
  await expect(differences).toHaveText([/nonzero.*Broken/, /swish.*Fixed/, /det.*Refused by all/]);
  await expect(page.getByText('Fixed (1)'), "the graph's legend").toBeVisible();
  await differences.first().click();
  await expect(app.inspector).toContainText(/By installation.*RTX 1\.4.*Supported.*RTX 1\.7.*Unsupported/);
  expect(await accessibilityFaults(page)).toEqual([]);
});

test('a parser flag changes the verdict, and the log shows nodes by their own names', async ({
  app,
  page,
}) => {
  await app.open(goodModel(), { args: ['--tensorrt', '1.7'] });
  await app.command('Parser flags and log…');
  const dialog = page.getByRole('dialog', { name: 'Parser flags and log' });
  await expect(dialog.getByRole('switch', { name: 'Strongly typed network', checked: true })).toBeDisabled();
  await dialog.getByRole('switch', { name: 'Report DLA capability' }).check();
  await expect(page.getByText('1 flag')).toBeVisible();
  await expect(page.locator('[aria-label=Verdict]')).toContainText('Blocked');
  await dialog.getByRole('button', { name: 'Restore defaults' }).click();
  await dialog.getByLabel('Log', { exact: true }).selectOption('verbose');
  await dialog.getByRole('button', { name: 'Done' }).click();
  await expect(app.verdict).toContainText('Parses');
  const log = await app.panel('Log');
  // The trial build's lines follow the parser's, and would push them out of view.
  await page.getByLabel('Filter the log').fill('Registering layer');
  await expect(log).toContainText(/Registering layer.*conv/);
  await expect(log).not.toContainText('tsnode');
});

test('with no TensorRT the app is a viewer, until a folder is chosen', async ({ app, page }) => {
  const empty = join(app.folder, 'empty');
  mkdirSync(empty);
  const env = { TRTSCOPE_CACHE_DIR: empty, HOME: empty, PATH: empty, VIRTUAL_ENV: '', LD_LIBRARY_PATH: '' };
  await app.open(goodModel(), { env });
  await expect(picker(page)).toHaveText('No TensorRT');
  await expect(app.graphNode('Relu')).toBeVisible();

  await page.getByRole('button', { name: 'Install TensorRT-RTX…' }).click();
  const dialog = page.getByRole('dialog', { name: 'Install TensorRT-RTX' });
  await expect(dialog).toContainText("NVIDIA's licence applies");
  await dialog.getByRole('button', { name: 'Install' }).click();
  await expect(dialog.getByRole('alert')).toContainText('pip, which is missing');
  await dialog.getByRole('button', { name: 'Cancel' }).click();

  await page.getByRole('button', { name: 'Choose a folder…' }).click();
  await app.pickFile(installationNamed('1.7').folder);
  await expect(app.verdict).toContainText('Parses');
  await expect(page.getByText('No TensorRT was found')).toHaveCount(0);
});

test('the doctor examines the machine, and explains a pasted log or a file', async ({ app, page }) => {
  await app.start();
  await expect(picker(page)).toBeVisible();
  await app.command('Doctor…');
  const dialog = page.getByRole('dialog', { name: 'Doctor' });
  await expect(dialog.getByRole('region', { name: /RTX 1\.4/ }).first()).toContainText(/Works.*CUDA 13/);

  await dialog.getByRole('tab', { name: 'Explain a log' }).click();
  const findings = dialog.getByRole('status', { name: 'Findings' });
  await dialog.getByRole('textbox').fill('make: *** [all] Error 2');
  await expect(findings).toContainText('Nothing in this log is recognised');
  await dialog
    .getByRole('textbox')
    .fill('<b>k.cu</b>(4): error: identifier "__ceilf" is undefined in device code');
  await expect(findings).toContainText(/<b>k\.cu<\/b>.*ceilf\(x\)/);
  expect(await accessibilityFaults(page)).toEqual([]);

  const path = join(app.folder, 'build.log');
  writeFileSync(
    path,
    Buffer.from("\ufeffnvcc fatal   : Unsupported gpu architecture 'compute_35'\r\n", 'utf16le'),
  );
  await dialog.getByRole('button', { name: 'Open a log file…' }).click();
  await app.pickFile(path);
  await expect(findings).toContainText('dropped in CUDA 12.0');
});
