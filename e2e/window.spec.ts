import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { detector } from '../app/session/samples/models.ts';
import { accessibilityFaults } from './support/accessibility.ts';
import { expect, test } from './support/fixture.ts';
import { goodModel } from './support/models.ts';

test('menus, panels and splitters work from the keyboard, and sizes and the theme are remembered', async ({
  app,
  page,
}) => {
  await app.open(goodModel());
  await page.keyboard.press('F6');
  await expect(page.getByRole('menuitem', { name: 'File' })).toBeFocused();
  for (const key of ['ArrowDown', 'ArrowRight', 'ArrowRight']) await page.keyboard.press(key);
  await expect(page.getByRole('menu', { name: 'View' })).toBeVisible();
  await page.keyboard.press('End');
  await expect(page.getByRole('menuitem', { name: 'Dark theme' })).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');

  const side = page.getByRole('region', { name: 'Problems' });
  await page.keyboard.press('ControlOrMeta+b');
  await expect(side).toHaveCount(0);
  await page.keyboard.press('ControlOrMeta+1');
  await expect(side.getByRole('button', { name: 'Try again' })).toBeFocused();

  const splitter = side.getByRole('separator');
  const { x, y } = await splitter.boundingBox();
  await page.mouse.move(x + 3, y + 100);
  await page.mouse.down();
  await page.mouse.move(x + 53, y + 100);
  await page.mouse.up();
  await splitter.press('ArrowRight');
  await expect.poll(() => readFileSync(join(app.configDir, 'settings.json'), 'utf8')).toContain('316');

  await app.open(join(app.folder, 'model.onnx'));
  expect((await side.boundingBox()).width).toBe(316);
  await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');
});

test('a menu gives the focus back, unless its command takes it', async ({ app, page }) => {
  await app.open(goodModel());
  const picker = page.getByRole('button', { name: 'Export a picture' });
  await picker.click();
  await page.keyboard.press('Escape');
  await expect(picker).toBeFocused();

  await app.graphNode('Conv').click({ button: 'right' });
  await app.graphNode('Relu').click({ button: 'right', position: { x: 12, y: 2 } });
  await expect(page.getByRole('menu', { name: 'Node' })).toBeVisible();
  await page.keyboard.press('Escape');
  await expect(page.getByRole('application')).toBeFocused();

  await page.getByRole('menuitem', { name: 'Go', exact: true }).click();
  await page.getByRole('menuitem', { name: 'Search', exact: true }).click();
  await expect(page.getByLabel('Search the model')).toBeFocused();
});

test('no two commands share a shortcut', async ({ app, page }) => {
  await app.start();
  await page.getByRole('region', { name: 'Samples' }).waitFor();
  await page.keyboard.press('?');
  const sheet = page.getByRole('dialog', { name: 'Keyboard shortcuts' });
  await sheet.waitFor();
  const shortcuts = await sheet
    .getByRole('listitem')
    .evaluateAll((items) =>
      items.map((item) => [...item.querySelectorAll('kbd')].map((key) => key.textContent).join('+')),
    );
  // Escape undoes one thing at a time: a highlight, then the selection.
  const repeated = shortcuts.filter((keys, index) => keys !== 'Esc' && shortcuts.indexOf(keys) !== index);
  expect(repeated).toEqual([]);
  expect(shortcuts).toContain('Shift+N');
});

test('axe finds nothing serious, in either theme', async ({ app, page }) => {
  test.slow();
  const expectClean = async (view) => expect(await accessibilityFaults(page), view).toEqual([]);
  await app.start();
  await page.getByRole('region', { name: 'Samples' }).waitFor();
  await expectClean('welcome');

  const path = await app.writeModel(detector());
  await page.keyboard.press('ControlOrMeta+o');
  await page.getByRole('option', { name: 'model.onnx' }).waitFor();
  await expectClean('file picker');
  await app.pickFile(path);
  await app.checked();
  await page.keyboard.press('n');
  await app.inspector.getByRole('button', { name: 'All fields of the error' }).click();
  await app.panel('Tensors');
  await expectClean('problems, a blocker and the tensor table');

  await page.keyboard.press('ControlOrMeta+f');
  await page.keyboard.type('weight');
  await page.getByRole('listbox', { name: 'Matches' }).getByRole('option').first().click();
  await app.inspector.getByRole('img', { name: /Histogram/ }).waitFor();
  await app.panel('Log');
  await expectClean('search, weights and the log');

  await (await app.panel('Subgraphs')).getByRole('option').first().click();
  await page.getByRole('menuitem', { name: 'File' }).click();
  await expectClean('subgraphs and a menu');
  await page.keyboard.press('Escape');
  await page.keyboard.press('ControlOrMeta+k');
  await expectClean('palette');
});

test('a fault in one panel leaves the rest of the window working', async ({ app, page }) => {
  await page.routeWebSocket(/\/api/, (route) => {
    route.connectToServer().onMessage((text) => route.send(String(text).replace('"opsets":', '"lost":')));
  });
  await app.open(goodModel());
  await expect(await app.panel('Model')).toContainText('This panel could not be shown');
  await expect(await app.panel('Problems')).toContainText('Parses');
  expect(app.faults.splice(0)).toEqual([expect.stringContaining('TypeError')]);
});
