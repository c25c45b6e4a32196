import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { detector } from '../app/session/samples/models.ts';
import { expect, test } from './support/fixture.ts';
import { lineOf } from './support/line.ts';
import { blockedModel, goodModel } from './support/models.ts';

test('samples, the file picker and recent files each open a model', async ({ app, page }) => {
  await app.writeModel(goodModel(), 'my zoo/模型.ONNX');
  writeFileSync(join(app.folder, 'notes.txt'), '');
  await app.start();
  await page
    .getByRole('region', { name: 'Samples' })
    .getByRole('button', { name: /detector/ })
    .click();
  await expect(app.verdict).toContainText('Blocked');

  await page.keyboard.press('ControlOrMeta+o');
  const picker = page.getByRole('dialog', { name: 'Open a model' });
  await app.pickFile(join(app.folder, 'absent.onnx'));
  await expect(picker).toContainText('There is no file named “absent.onnx”');
  await app.pickFile('/no/such/folder/');
  await expect(picker).toContainText('This folder cannot be listed');
  await app.pickFile(`${app.folder}/`);
  await expect(picker.getByRole('option')).toHaveText([/my zoo/]);
  for (const name of ['my zoo', '模型.ONNX']) {
    await expect(picker.getByRole('option', { name })).toBeVisible();
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
  }
  await expect(page).toHaveTitle('模型.ONNX – trtscope');
  await expect(app.verdict).toContainText('Parses');

  await app.command('Close the model');
  await page.getByRole('region', { name: 'Recent' }).getByRole('button', { name: /^模型/ }).click();
  await expect(app.verdict).toContainText('Parses');
  await page.reload();
  await expect(app.verdict).toContainText('Parses');
});

test('a dropped file is opened, and one that is no model says why', async ({ app, page }) => {
  const drop = async (name, bytes) => {
    const dataTransfer = await page.evaluateHandle(
      ([name, bytes]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
      },
      [name, [...bytes]],
    );
    await page.dispatchEvent('main', 'drop', { dataTransfer });
  };
  await app.start();
  await page.getByRole('region', { name: 'Samples' }).waitFor();
  await drop('good.onnx', readFileSync(await app.writeModel(goodModel())));
  await expect(app.verdict).toContainText('Parses');

  await drop(
    'pointer.onnx',
    Buffer.from('version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n'),
  );
  const failure = page.getByRole('alert');
  await expect(failure).toContainText('pointer.onnx could not be opened');
  await expect(failure).toContainText('Git LFS');
  await expect(failure).toContainText('What to do');
  await expect(app.verdict).toHaveCount(0);

  await drop('nothing.onnx', []);
  await expect(failure).toContainText(/nothing.onnx could not be opened.*empty/);
});

test('a file that changes on disk is reloaded in place, with the blockers that went and came', async ({
  app,
  page,
}) => {
  const path = await app.open(blockedModel(['kept', 'old']));
  await page.keyboard.press('n');
  await page.keyboard.press('n');
  await app.writeModel(blockedModel(['new', 'newer', 'kept']));
  await expect(page.getByText('model.onnx has changed on disk.')).toBeVisible();
  await page.getByRole('button', { name: 'Reload', exact: true }).click();

  const changes = (await app.panel('Problems')).locator('section', { hasText: 'Since the reload' });
  await expect(changes).toContainText(/1 blocker went.*old.*2 blockers came.*new.*newer/);
  await expect(app.inspector.locator('code').first()).toHaveText('kept');
  await changes.getByRole('button', { name: 'newer' }).click();
  await expect(app.inspector.locator('code').first()).toHaveText('newer');
  await expect(page.getByText('has changed on disk')).toHaveCount(0);

  rmSync(path);
  await expect(page.getByText('model.onnx was deleted or moved.')).toBeVisible();
});

test('a file that changes while the connection is lost raises its banner afterwards', async ({
  app,
  page,
}) => {
  const line = await lineOf(page);
  await app.open(blockedModel());
  await line.cut();
  await expect(app.verdict).toHaveCount(0);
  await app.writeModel(goodModel());
  await line.mend();
  await expect(app.verdict).toContainText('Blocked');
  await page.getByRole('button', { name: 'Reload', exact: true }).click();
  await expect(app.verdict).toContainText('Parses 3 nodes');
  await expect(page.getByRole('alert')).toHaveCount(0);
});

test('an unsaved working copy is not lost without asking', async ({ app, page }) => {
  await app.open(detector());
  await (await app.panel('Problems')).getByRole('button', { name: 'Fix', exact: true }).click();
  await expect(app.verdict).toContainText('2 causes');

  const question = page.getByRole('dialog', { name: 'Discard unsaved work?' });
  await app.command('Close the model');
  await question.getByRole('button', { name: 'Cancel' }).click();
  await expect(page.getByRole('banner')).toContainText('Edited');
  await page.keyboard.press('ControlOrMeta+r');
  await question.getByRole('button', { name: 'Discard and reload' }).click();
  await expect(app.verdict).toContainText('3 causes');
});

test('a hidden tab, which draws nothing, gets its verdict without waiting for the graph', async ({
  app,
  page,
}) => {
  await page.addInitScript(() => {
    Object.defineProperty(document, 'hidden', { value: true });
    window.requestAnimationFrame = () => 0;
  });
  const reported = new Promise((resolve) =>
    page.on('websocket', (socket) =>
      socket.on('framesent', ({ payload }) => payload.includes('"view.drawn"') && resolve(null)),
    ),
  );
  await app.open(goodModel());
  await reported;
  expect(await page.evaluate(() => performance.getEntriesByName('graph-drawn').length)).toBe(0);
  await expect(app.verdict).toContainText('Parses');
});
