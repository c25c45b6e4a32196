import { mkdirSync, readdirSync, readFileSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readModel } from '../app/model/onnx/read-model.ts';
import { readNumbers } from '../app/model/onnx/tensor-data.ts';
import { writeModel } from '../app/model/onnx/write-model.ts';
import { defaultInstallation } from '../app/runtime/tensorrt/installations/find-installations.ts';
import { detector } from '../app/session/samples/models.ts';
import { expect, test } from './support/fixture.ts';
import { sketch } from './testing/sketch.ts';

const fused = () =>
  sketch((s) =>
    s.node('com.microsoft.FastGelu', [s.node('MatMul', [s.input([2, 64]), s.weights([64, 64])])]),
  );

async function largestWeights(path) {
  const { initializers } = (await readModel(path)).model.graph;
  return readNumbers(initializers.find(({ dims }) => dims.length === 2));
}

test('a fix is saved after the original is touched and renamed, and replaces no other file unasked', async ({
  app,
  page,
}) => {
  const [home, saved] = [join(app.folder, 'home'), join(app.folder, 'fixed.onnx')];
  mkdirSync(home);
  const { path, weightsPath } = await writeModel(fused(), join(app.folder, 'model.onnx'), {
    externalWeights: true,
  });
  const weights = await largestWeights(path);
  const env = { HOME: home, TMPDIR: home, TRTSCOPE_TENSORRT: defaultInstallation().folder };
  await app.open(path, { env: { ...env, XDG_CACHE_HOME: '', TRTSCOPE_CACHE_DIR: undefined } });
  await (await app.panel('Problems')).getByRole('button', { name: 'Preview' }).click();
  const fixes = await app.panel('Fixes');
  await fixes.getByRole('button', { name: 'Apply and prove' }).click();
  await expect(fixes).toContainText('Nothing to fix: the model builds.');

  utimesSync(weightsPath, 1000, 1000);
  renameSync(path, `${path}.old`);
  writeFileSync(`${saved}.data`, "another model's weights");
  const question = page.getByRole('dialog', { name: 'Replace a file beside the model?' });
  const saveAndAnswer = async (answer) => {
    await fixes.getByRole('button', { name: 'Save as…' }).click();
    await app.pickFile(saved);
    await expect(question).toContainText('would replace fixed.onnx.data');
    await question.getByRole('button', { name: answer }).click();
  };
  await saveAndAnswer('Cancel');
  expect(readFileSync(`${saved}.data`, 'utf8')).toBe("another model's weights");
  await saveAndAnswer('Replace');
  await expect(fixes).toContainText('Saved as fixed.onnx.');
  expect(await largestWeights(saved)).toEqual(weights);

  await app.server.stop();
  expect(
    readdirSync(home, { recursive: true }).filter((name) => !/^\.cache($|\/trtscope)/.test(name)),
  ).toEqual([]);
});

test('a bug report asks before it replaces a text', async ({ app, page }) => {
  const path = join(app.folder, 'small.onnx');
  writeFileSync(`${path}.md`, 'my notes');
  await app.open(detector());
  await page.keyboard.press('n');
  await app.inspector.getByRole('button', { name: 'Make a bug report…' }).click();
  const dialog = page.getByRole('dialog', { name: 'Make a bug report' });
  await dialog.getByRole('button', { name: 'Save model and text…' }).click();
  await app.pickFile(path);
  const question = page.getByRole('dialog', { name: 'Replace a file beside the model?' });
  await expect(question).toContainText('would replace small.onnx.md');
  expect(readFileSync(`${path}.md`, 'utf8')).toBe('my notes');
  await question.getByRole('button', { name: 'Replace' }).click();
  await expect(page.getByText('Saved small.onnx')).toBeVisible();
  await expect(dialog).toBeHidden();
  expect(readFileSync(`${path}.md`, 'utf8')).toContain('trtscope check small.onnx');
});
