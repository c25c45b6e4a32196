import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { readModel } from '../app/model/onnx/read-model.ts';
import { accessibilityFaults } from './support/accessibility.ts';
import { appliedFixes, applyFix, twiceBlocked } from './support/fixing.ts';
import { expect, test } from './support/fixture.ts';
import { lineOf } from './support/line.ts';
import { goodModel } from './support/models.ts';
import { linearLayer, slowToBuild } from './testing/build-models.ts';

const button = (page, name) => page.getByRole('button', { name, exact: true });

async function startBuild(page) {
  await button(page, 'Export engine').click();
  await button(page, 'Export').click();
  await expect(page.getByRole('progressbar', { name: 'Build progress' })).toHaveAttribute('aria-valuenow');
}

function journals(app) {
  const root = join(app.configDir, 'unsaved');
  const paths = existsSync(root) ? readdirSync(root).map((id) => join(root, id, 'journal.json')) : [];
  return paths.filter(existsSync).map((path) => JSON.parse(readFileSync(path, 'utf8')));
}

test('fixes, the verdict and the log outlive a cut and a reload of the page', async ({ app, page }) => {
  const line = await lineOf(page);
  await app.open(twiceBlocked(), { args: ['--verbose'] });
  await applyFix(app);
  await applyFix(app);
  await expect(app.verdict).toContainText('Builds');
  await app.graphNode('MatMul').click();

  await line.cut();
  await page.keyboard.press('ControlOrMeta+z');
  await expect(page.getByText('trtscope is not connected.')).toBeVisible();
  await line.mend();
  await expect(app.verdict).toContainText('Builds');
  await expect(appliedFixes(app)).toHaveCount(2);
  await expect(app.inspector).toContainText('MatMul');

  await page.reload();
  await expect(app.verdict).toContainText('Builds');
  await expect(page.getByRole('banner')).toContainText('Edited');
  await app.panel('Fixes');
  await expect(appliedFixes(app)).toHaveCount(2);
  await expect((await app.panel('Log')).getByText(/\w/).nth(10)).toBeVisible();
  await expect(page.getByText('TensorRT has logged nothing')).toHaveCount(0);
  await expect(page.getByText('unsaved change')).toHaveCount(0);
});

test('a build goes on through F5, and one that ends unseen is announced once', async ({ app, page }) => {
  const line = await lineOf(page);
  await app.open(slowToBuild(300));
  await startBuild(page);
  await page.reload();
  await page.getByRole('button', { name: /^Building/ }).click();
  await expect(page.getByRole('dialog', { name: 'Building the engine' })).toContainText('model.engine');
  await button(page, 'Continue in the background').click();

  await line.cut();
  await expect.poll(() => existsSync(join(app.folder, 'model.engine')), { timeout: 90_000 }).toBe(true);
  await line.mend();
  await expect(page.getByText('Exported model.engine.')).toBeVisible();
  await button(page, 'Show').click();
  await expect(page.getByRole('dialog', { name: 'Engine exported' })).toContainText(/not run|ONNX Runtime/);
  await page.reload();
  await expect(app.verdict).toContainText('Builds');
  await expect(page.getByText('Exported model.engine.')).toHaveCount(0);
});

test('the export dialog keeps what was typed through a cut, and still exports', async ({ app, page }) => {
  const line = await lineOf(page);
  await app.open(linearLayer());
  await button(page, 'Export engine').click();
  await page.getByLabel('Save to').fill('typed.engine');
  await line.cut();
  await line.mend();
  await button(page, 'Export').click();
  await expect(page.getByRole('dialog', { name: 'Engine exported' })).toContainText('typed.engine');
  await button(page, 'Done').click();
  await button(page, 'Export engine').click();
  await expect(page.getByLabel('Save to')).toBeVisible();
});

test('a duplicated tab gets a session of its own, and a closed one leaves its fixes on offer', async ({
  app,
  page,
}) => {
  await app.open(twiceBlocked());
  await applyFix(app);
  await expect.poll(() => journals(app)).toHaveLength(1);
  // As with a duplicate, a window that a page opens starts with a copy of its sessionStorage.
  const [second] = await Promise.all([
    page.waitForEvent('popup'),
    page.evaluate(() => void open(location.href)),
  ]);
  await expect(second.getByRole('status', { name: 'Verdict' })).toContainText('2 causes');
  await expect(second.getByText('unsaved change')).toHaveCount(0);
  await expect(app.verdict).toContainText('1 cause');
  await expect(appliedFixes(app)).toHaveCount(1);

  await page.close();
  // The server hears of the closing a moment later.
  await expect(async () => {
    await second.keyboard.press('ControlOrMeta+r');
    await expect(button(second, 'Restore')).toBeVisible({ timeout: 2000 });
  }).toPass({ timeout: 30_000 });
  await button(second, 'Restore').click();
  await expect(second.getByRole('status', { name: 'Verdict' })).toContainText('1 cause');
});

test('unsaved steps are offered after a crash, until they are saved', async ({ app, page }) => {
  const path = await app.open(twiceBlocked());
  await applyFix(app);
  await applyFix(app);
  await expect
    .poll(() => journals(app))
    .toMatchObject([{ schemaVersion: 1, sources: [{ sha256: expect.any(String) }], steps: [{}, {}] }]);
  process.kill(app.server.pid, 'SIGKILL');
  utimesSync(path, 1, 1);

  await app.start();
  await expect(page.getByText('model.onnx has 2 unsaved changes')).toBeVisible();
  await button(page, 'Open the model').click();
  await expect(app.verdict).toContainText('2 causes');
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(page, 'Restore').click();
  await expect(appliedFixes(app)).toHaveCount(2);
  await expect(appliedFixes(app).first()).toContainText('Proved in ONNX Runtime');
  await expect(app.verdict).toContainText('Builds');
  await expect(page.getByText('unsaved changes')).toHaveCount(0);

  await app.command('Save model as…');
  await app.pickFile('fixed.onnx');
  await expect(page.getByText('Saved as fixed.onnx.')).toBeVisible();
  await expect.poll(() => journals(app)).toEqual([]);
});

test('steps on a file that has since changed are named, and not applied', async ({ app, page }) => {
  const path = await app.open(twiceBlocked());
  await applyFix(app);
  await expect.poll(() => journals(app)).toHaveLength(1);
  await app.writeModel(twiceBlocked(32));
  await app.open(path);
  await expect(page.getByText(/1 unsaved change.*cannot be restored/)).toBeVisible();
  await expect(button(page, 'Restore')).toHaveCount(0);
  await button(page, 'Discard…').click();
  await button(page, 'Discard').click();
  await expect(page.getByText('unsaved change')).toHaveCount(0);
  expect(journals(app)).toEqual([]);
});

test('Save as works after the original is touched, and after it is renamed', async ({ app, page }) => {
  const path = await app.open(twiceBlocked());
  await applyFix(app);
  utimesSync(path, 1, 1);
  await app.command('Save model as…');
  await app.pickFile('touched.onnx');
  await expect(page.getByText('Saved as touched.onnx.')).toBeVisible();

  renameSync(path, join(app.folder, 'renamed.onnx'));
  await page
    .getByRole('status')
    .filter({ hasText: 'was deleted or moved' })
    .getByRole('button', { name: 'Save as…' })
    .click();
  await app.pickFile('moved.onnx');
  await expect(page.getByText('Saved as moved.onnx.')).toBeVisible();
  const [touched, moved] = ['touched.onnx', 'moved.onnx'].map((name) => join(app.folder, name));
  expect(readFileSync(moved)).toEqual(readFileSync(touched));
  expect((await readModel(moved)).model.graph.initializers.map(({ dims }) => dims)).toContainEqual([64, 64]);
});

test('Ctrl+Z undoes, Ctrl+Shift+Z redoes, and a new step ends what could be redone', async ({
  app,
  page,
}) => {
  await app.open(twiceBlocked());
  await applyFix(app);
  await applyFix(app);
  const undone = page.getByRole('list', { name: 'Undone fixes' }).getByRole('listitem');
  await page.keyboard.press('ControlOrMeta+z');
  await expect(app.verdict).toContainText('1 cause');
  await page.keyboard.press('ControlOrMeta+z');
  await expect(undone).toHaveCount(2);
  await expect(page.getByRole('banner')).not.toContainText('Edited');
  await page.keyboard.press('ControlOrMeta+Shift+z');
  await expect(appliedFixes(app)).toHaveCount(1);
  await button(page, 'Redo').click();
  await expect(app.verdict).toContainText('Builds');

  // In a field, the keys edit its text.
  await (await app.panel('Tensors')).getByLabel('Filter the tensors').pressSequentially('x');
  await page.keyboard.press('ControlOrMeta+z');
  await expect(page.getByLabel('Filter the tensors')).toHaveValue('');
  await expect(appliedFixes(app)).toHaveCount(2);

  await appliedFixes(app).first().getByRole('button', { name: 'Undo' }).click();
  await expect(undone).toHaveCount(2);
  await applyFix(app);
  await expect(undone).toHaveCount(0);
});

test('Undo in a toast works while a dialog is open', async ({ app, page }) => {
  mkdirSync(app.configDir);
  const ops = [{ op: 'Mine', outputs: [{ dtype: 'float32', shape: [2] }] }];
  writeFileSync(join(app.configDir, 'operators.json'), JSON.stringify({ schemaVersion: 1, ops }));
  await app.open(goodModel());
  await app.command('Operator declarations…');
  await button(page, 'Remove Mine').click();
  await expect(page.getByText('You have none yet.')).toBeVisible();
  await button(page, 'Undo').click();
  await expect(page.getByRole('list', { name: 'Your declarations' })).toContainText('Mine');
});

test('a cancelled or refused export says so, and is not remembered', async ({ app, page }) => {
  const path = await app.openUnbuilt(slowToBuild());
  const stored = join(app.configDir, 'export-settings.json');
  const kept = JSON.stringify({
    schemaVersion: 1,
    models: [{ path, enginePath: 'kept.engine', settings: {} }],
  });
  writeFileSync(stored, kept);
  await button(page, 'Export engine').click();
  await page.getByLabel('Save to').fill('missing/model.engine');
  await button(page, 'Export').click();
  await expect(page.getByRole('dialog')).toContainText(/folder does not exist/);
  await expect(page.getByRole('dialog')).toContainText('The export was refused');

  await page.getByLabel('Save to').fill('other.engine');
  await button(page, 'Export').click();
  await expect(page.getByRole('progressbar', { name: 'Build progress' })).toHaveAttribute('aria-valuenow');
  await button(page, 'Cancel the build').click();
  await expect(page.getByRole('dialog')).toContainText('The export was cancelled');
  expect(readFileSync(stored, 'utf8')).toBe(kept);
});
