import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { readModel } from '../app/model/onnx/read-model.ts';
import { detector } from '../app/session/samples/models.ts';
import { accessibilityFaults } from './support/accessibility.ts';
import { expect, test } from './support/fixture.ts';
import { sketch } from './testing/sketch.ts';

const opsIn = async (path) => (await readModel(path)).model.graph.nodes.map(({ op }) => op);

test('what is supported is saved as a model that parses', async ({ app, page }) => {
  const original = await app.open(detector());
  await app.command('Cut out what is supported…');
  const dialog = page.getByRole('dialog', { name: 'What is supported' });
  await expect(dialog).toContainText('float32 [1, 32, 32, 32]');
  expect(await accessibilityFaults(page)).toEqual([]);

  await dialog.getByRole('button', { name: 'Save as ONNX…' }).click();
  await app.pickFile(original);
  await page.getByRole('button', { name: 'Replace' }).click();
  await expect(dialog).toContainText('belongs to the original model');

  await dialog.getByRole('button', { name: 'Save as ONNX…' }).click();
  await app.pickFile(join(app.folder, 'trunk.onnx'));
  await page.getByRole('button', { name: 'Open it' }).click();
  await expect(app.verdict).toContainText('Parses');
});

const filtered = (size) =>
  sketch((s) => s.node('NonZero', [s.node('MatMul', [s.input([size, 8]), s.weights([8, 8])])]));

test('what is supported becomes an engine in one click, at stated sizes and over no file', async ({
  app,
  page,
}) => {
  const earlier = join(app.folder, 'model.supported.engine');
  writeFileSync(earlier, 'an earlier engine');
  await app.open(filtered('batch'));
  await page.getByRole('button', { name: 'Build what is supported' }).click();
  const result = page.getByRole('dialog', { name: 'Engine exported' });
  await expect(result).toContainText('model.supported-2.engine', { timeout: 60_000 });
  await expect(result).toContainText(/input0.*8.?[x×].?8/);
  expect(statSync(join(app.folder, 'model.supported-2.engine')).size).toBeGreaterThan(1000);
  expect(readFileSync(earlier, 'utf8')).toBe('an earlier engine');

  await result.getByRole('button', { name: 'Change the settings' }).click();
  await expect(page.getByRole('textbox', { name: 'Save to' })).toHaveValue(/supported-2\.engine$/);
});

test('what is supported waits in the form for a size that has no suggestion', async ({ app, page }) => {
  await app.open(filtered('points'));
  await app.command('Build what is supported');
  await expect(page.getByRole('dialog', { name: 'Export engine' })).toContainText('points');
  expect(existsSync(join(app.folder, 'model.supported.engine'))).toBe(false);
});

test('a blocker becomes a small model and the text of a bug report', async ({ app, page }) => {
  await app.open(detector());
  await page.keyboard.press('n');
  await app.inspector.getByRole('button', { name: 'Make a bug report…' }).click();
  const dialog = page.getByRole('dialog', { name: 'Make a bug report' });
  await expect(dialog).toContainText('TensorRT gives the same error for 1 node');

  const path = join(app.folder, 'small.onnx');
  await dialog.getByRole('button', { name: 'Save model and text…' }).click();
  await app.pickFile(path);
  await expect(dialog).toBeHidden();
  expect(await opsIn(path)).toHaveLength(1);
  expect(readFileSync(`${path}.md`, 'utf8')).toContain('trtscope check small.onnx');
});

test('the check is saved as Markdown', async ({ app, page }) => {
  await app.open(detector());
  await app.command('Save the check as Markdown…');
  const path = join(app.folder, 'check.md');
  await app.pickFile(path);
  await expect(page.getByText('Saved check.md.')).toBeVisible();
  expect(readFileSync(path, 'utf8')).toMatch(/^## `model.onnx`: Blocked: 3 causes, 3 blockers\n/);
});

test('the check is saved as a page that stands alone', async ({ app, page }) => {
  await app.open(detector());
  await app.command('Save the check as HTML…');
  const path = join(app.folder, 'check.html');
  await app.pickFile(path);
  await expect(page.getByText('Saved check.html.')).toBeVisible();

  const requests = [];
  await page.goto('about:blank');
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(path).href);
  await expect(page.getByText('Blocked: 3 causes, 3 blockers')).toBeVisible();
  expect(requests).toEqual([pathToFileURL(path).href]);
});
