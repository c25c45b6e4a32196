import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { splitCommands } from '../app/base/shell-words.ts';
import { readLayers } from '../app/runtime/tensorrt/engine/engine-layers.ts';
import { twiceBlocked } from './support/fixing.ts';
import { blockedModel } from './support/models.ts';
import { CLI } from './testing/run-cli.ts';
import recorded from '../app/runtime/tensorrt/engine/fixtures/classifier-fp16.json' with { type: 'json' };
import { makeModel, makeNode, makeTensor } from '../app/model/onnx/make.ts';
import { indexModel } from '../app/model/onnx/model-index.ts';
import { classifier } from '../app/session/samples/models.ts';
import { accessibilityFaults } from './support/accessibility.ts';
import { expect, test } from './support/fixture.ts';
import { slowToBuild, unbuildable, withPositions, withShapeTensor } from './testing/build-models.ts';

async function openForm(page: Page) {
  await page.getByRole('button', { name: 'Export engine' }).click();
  const form = page.getByRole('dialog', { name: 'Export engine' });
  await expect(form.getByLabel('Save to')).toBeVisible();
  return form;
}

const submit = (page: Page) => page.getByRole('button', { name: 'Export', exact: true }).click();

test('exports an engine from a checked form, and remembers the settings', async ({ app, page }) => {
  const path = await app.open(classifier());
  let form = await openForm(page);
  await expect(form.getByText('Suggested')).toHaveCount(3);
  await expect(form.getByLabel('Allow BF16')).toHaveCount(0);
  await form.getByLabel('Min of batch').fill('16');
  await expect(form.getByText('opt cannot be below min.')).toBeVisible();
  await form.getByLabel('Min of batch').fill('1');
  await form.getByLabel('Max of batch').fill(' 3 ');
  await form.getByLabel('Workspace').fill('lots');
  await submit(page);
  await expect(form.getByLabel('Workspace')).toBeFocused();
  await form.getByLabel('Workspace').fill('1 GB');
  await form.getByLabel('Target GPUs').selectOption('chosen');
  await form.getByLabel('RTX 30 series (8.6)').uncheck();
  expect(await accessibilityFaults(page)).toEqual([]);
  await submit(page);

  const result = page.getByRole('dialog', { name: 'Engine exported' });
  await expect(result).toContainText(/model\.engine: [\d.]+ [kM]B, built in/);
  await expect(result).toContainText('RTX 40 series (8.9), RTX 50 series (12.0)');
  await expect(result).toContainText(/built and not run|ONNX Runtime\./);
  await expect(result).toContainText(/--dim batch=[\d:]+:3 .*workspace:1G.*Capabilities=89,120/s);
  expect(await accessibilityFaults(page)).toEqual([]);
  await expect(app.verdict).toContainText('Builds');
  expect(statSync(join(app.folder, 'model.engine')).size).toBeGreaterThan(10_000);

  await app.open(path);
  form = await openForm(page);
  await expect(form.getByLabel('Max of batch')).toHaveValue('3');
  await expect(form.getByText('Suggested')).toHaveCount(0);

  const engine = join(app.folder, 'model.engine');
  await app.start(engine);
  const described = page.getByRole('region', { name: 'Engine file' });
  await expect(described).toContainText(
    /Built by\s*TensorRT-RTX 1\..*image float32.*3x3x640x640.*hash fits/s,
  );
  expect(await accessibilityFaults(page)).toEqual([]);
  await described.getByRole('button', { name: 'Triton' }).click();
  const caller = page.getByRole('dialog', { name: 'Triton' });
  await caller.getByRole('tab', { name: 'config.pbtxt' }).click();
  await expect(caller.locator('pre')).toContainText('"scores"');
  await caller.getByLabel('Save to').fill(app.folder);
  await caller.getByRole('button', { name: 'Save the folder' }).click();
  await expect(caller.getByRole('alert')).toContainText('already has files');
  await caller.getByLabel('Save to').fill('served');
  await page.keyboard.press('Enter');
  await expect(caller).toBeHidden();
  expect(readFileSync(join(app.folder, 'served', 'model', 'config.pbtxt'), 'utf8')).toContain('"scores"');

  appendFileSync(engine, 'x');
  await page.reload();
  await expect(described).toContainText('its hash is that of another engine');
  await expect(described).not.toContainText(/3x3x640x640|Triton/);
});

test('asks for what it cannot know, and takes a trtexec line', async ({ app, page }) => {
  await app.open(
    makeModel({
      ...withShapeTensor().graph,
      nodes: [makeNode('MatMul', ['x', 'w'], ['mixed']), makeNode('Reshape', ['mixed', 'size'], ['y'])],
      initializers: [makeTensor('w', 'float32', [2, 2], [0.5, -0.25, 0.75, 1])],
    }),
  );
  const form = await openForm(page);
  await submit(page);
  await expect(form.getByText('Give the min of size.')).toBeVisible();
  await expect(form.getByLabel('Min of rows')).toBeFocused();

  await form.getByRole('button', { name: 'Paste a trtexec line' }).click();
  await page
    .getByLabel('Command', { exact: true })
    .fill(
      'trtexec --onnx=x.onnx --saveEngine=half.plan --fp16 --bf16 --int8 \\\n --profile=0 --optShapes=x:1x2,size:2x1 --profile=1 --optShapes=x:3x2,size:2x3',
    );
  await page.getByRole('button', { name: 'Fill the form' }).click();
  await expect(form).toContainText('Left out: --int8.');
  await expect(form).toContainText('has no --bf16');
  await form.getByRole('tab', { name: 'Profile 1' }).click();
  await expect(form.getByLabel('Max of size')).toHaveValue('2, 3');
  await submit(page);

  const result = page.getByRole('dialog', { name: 'Engine exported' });
  await expect(result).toContainText('FP16, by converting the model');
  await result.getByRole('tab', { name: 'tensorrt_rtx' }).click();
  await expect(result.locator('pre')).toContainText('model.fp16.onnx');
  await expect(result.locator('pre')).not.toContainText('--fp16');
  expect(existsSync(join(app.folder, 'half.plan'))).toBe(true);
});

test('cancels a build, which leaves the earlier engine and nothing else', async ({ app, page }) => {
  await app.openUnbuilt(slowToBuild());
  writeFileSync(join(app.folder, 'model.engine'), 'earlier');
  await openForm(page);
  await submit(page);
  await page.getByRole('button', { name: 'Replace' }).click();
  await expect(page.getByRole('progressbar', { name: 'Build progress' })).toHaveAttribute('aria-valuenow');
  await page.getByRole('button', { name: 'Continue in the background' }).click();
  await page.getByRole('button', { name: /^Building/ }).click();
  await page.getByRole('button', { name: 'Cancel the build' }).click();
  await expect(page.getByLabel('Save to')).toBeVisible();
  await app.server.stop();
  expect(readdirSync(app.folder).sort()).toEqual(['model.engine', 'model.onnx']);
  expect(readFileSync(join(app.folder, 'model.engine'), 'utf8')).toBe('earlier');
});

test('refuses to write over the model, and leads from a failed build to its node', async ({ app, page }) => {
  const path = await app.open(unbuildable());
  const form = await openForm(page);
  await form.getByLabel('Save to').fill(path);
  await expect(form.getByText('That is the name of a model.')).toBeVisible();
  await form.getByLabel('Save to').fill('missing/model.engine');
  await submit(page);
  await expect(form.getByRole('alert')).toContainText('its folder does not exist');

  await form.getByLabel('Save to').fill('other.engine');
  await submit(page);
  await page
    .getByRole('dialog', { name: 'The build failed' })
    .getByRole('button', { name: 'Go to best' })
    .click();
  await expect(app.inspector).toContainText('K is 5000');
  expect(readdirSync(app.folder)).toEqual(['model.onnx']);
});

test('leads a blocked model through its fixes and a conversion, with a command that repeats them', async ({
  app,
  page,
}) => {
  await app.open(twiceBlocked());
  await app.command('Export engine…');
  const dialog = page.getByRole('dialog', { name: 'Export engine' });
  await expect(dialog.getByRole('list', { name: 'Fixes' }).getByRole('listitem')).toHaveCount(2);
  expect(await accessibilityFaults(page)).toEqual([]);
  await dialog.getByRole('button', { name: 'Fix and continue' }).click();
  await expect(dialog.locator('[aria-current=step]')).toContainText('Precision and sizes');

  await dialog.getByLabel('Precision', { exact: true }).selectOption('int8');
  await expect(dialog).toContainText('INT8 needs real data');
  await expect(dialog.getByRole('button', { name: 'Export', exact: true })).toBeDisabled();
  await dialog.getByLabel('Precision', { exact: true }).selectOption('fp16');
  await submit(page);
  const result = page.getByRole('dialog', { name: 'Engine exported' });
  await expect(result).toContainText(
    /Fix.*proved on made-up inputs.*proved on.*FP16.*chosen.*Speed was not measured/s,
  );

  const record = join(app.folder, 'model.fixed.engine.record.json');
  const madeBy = () =>
    (({ fixes, conversion }) => [fixes, conversion.nodes])(JSON.parse(readFileSync(record, 'utf8')));
  const inWindow = madeBy();
  rmSync(record);
  const [[, ...words]] = splitCommands(await result.locator('pre').textContent());
  expect(words).toEqual(
    expect.arrayContaining([join(app.folder, 'model.onnx'), '--fix', '--precision=fp16']),
  );
  execFileSync(process.execPath, [CLI, ...words], {
    env: { ...process.env, TRTSCOPE_CONFIG_DIR: app.configDir },
    stdio: 'pipe',
  });
  expect(madeBy()).toEqual(inWindow);
});

test('says what no fix can do for a blocked model', async ({ app, page }) => {
  await app.open(blockedModel());
  await app.command('Export engine…');
  await expect(page.getByRole('dialog', { name: 'Export engine' })).toContainText(
    '1 blocker has no automatic fix',
  );
  await page.getByRole('button', { name: 'Show the problems' }).click();
  await expect(page.getByRole('region', { name: 'Problems', exact: true })).toBeVisible();
});

/** A machine without a GPU cannot run the engine, so that part of the answer is replaced by a recorded run. */
async function withRecordedRun(page: Page, change = (result) => result) {
  const layers = readLayers(
    JSON.stringify(recorded.inspector),
    recorded.layerTimes,
    indexModel(classifier()),
  );
  await page.routeWebSocket(/api/, (socket) => {
    socket.connectToServer().onMessage((text) => {
      const message = JSON.parse(text);
      const job = message.payload?.job;
      if (job?.name === 'build.export' && job.status === 'done')
        job.result = change({ ...job.result, run: { ...recorded.run, layers } });
      socket.send(JSON.stringify(message));
    });
  });
}

test('does not show an engine with wrong results as a success', async ({ app, page }) => {
  await withRecordedRun(page, ({ engine, run, ...rest }) => {
    const [output] = run.outputs;
    const outputs = [{ ...output, comparison: { ...output.comparison, matches: false, error: 0.99 } }];
    const path = engine.path.replace('.engine', '.wrong.engine');
    return { ...rest, engine: { ...engine, path }, run: { ...run, outputs, tolerance: 0.01 } };
  });
  await app.open(classifier());
  await openForm(page);
  await submit(page);
  const result = page.getByRole('dialog', { name: 'The engine’s results are wrong' });
  await expect(result).toContainText(
    /Nothing was written to model\.engine.*Does not match.*is 1%.*error 99%.*model\.wrong\.engine/s,
  );
  await expect(result.locator('[data-tone=success]')).toHaveCount(0);
  expect(await accessibilityFaults(page)).toEqual([]);

  // Only the recorded answer has this file, so the search fails as it looks for it.
  await result.getByRole('button', { name: 'Find the cause' }).click();
  const values = page.getByRole('region', { name: 'Values', exact: true });
  await expect(values.getByRole('alert')).toContainText('model.wrong.engine');
});

test('offers the sizes that run, and keeps the known targets of a pasted line', async ({ app, page }) => {
  await app.open(withPositions());
  const form = await openForm(page);
  await expect(form.getByLabel('Max of tokens')).toHaveValue('100');
  await form.getByRole('button', { name: 'Paste a trtexec line' }).click();
  await page.getByLabel('Command', { exact: true }).fill('trtexec --computeCapabilities=75,90');
  await page.getByRole('button', { name: 'Fill the form' }).click();
  await expect(form).toContainText('not 90');
  await form.getByLabel('Max of tokens').fill('1024');
  await submit(page);
  await expect(form.getByRole('alert')).toContainText(/tokens = 1024.*node embed.*tokens from 1 to 100/);
  expect(await accessibilityFaults(page)).toEqual([]);
  await form.getByRole('button', { name: 'Go to the node' }).click();
  await expect(app.inspector).toContainText('embed');

  await openForm(page);
  await submit(page);
  await form.getByRole('button', { name: 'Use these sizes' }).click();
  await expect(form.getByLabel('Max of tokens')).toHaveValue('100');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('dialog', { name: 'Engine exported' })).toContainText(
    /--dim tokens=1:64:100.*--computeCapabilities=75(?!,)/s,
  );
});

test('shows a run on the graph', async ({ app, page }) => {
  await withRecordedRun(page);
  await app.open(classifier());
  await openForm(page);
  await submit(page);
  await expect(page.getByText('43.8 µs on NVIDIA H200. Matches ONNX Runtime.')).toBeVisible();
  await page.getByRole('button', { name: 'Show the layers on the graph' }).click();
  await expect(page.getByText('Time of each node’s layer')).toBeVisible();

  await page.getByRole('tab', { name: 'Fusion' }).click();
  await expect(page.getByText('A layer of its own')).toBeVisible();
  await page.getByRole('option', { name: /MaxPool/ }).click();
  await expect(app.inspector).toContainText(/In the engine.*Precision\s*FP16/);
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.getByRole('tab', { name: 'Overhead' }).click();
  await expect(page.getByRole('option')).toHaveText([/Reformat for Conv/]);
  await page.getByRole('option').click();
  await expect(app.inspector).toContainText(/stem.*Reformat\s*It only changes a tensor’s type/s);
  await page.getByRole('tab', { name: 'Verdict' }).click();
  await expect(page.getByText('Layers that only convert')).toBeHidden();
});
