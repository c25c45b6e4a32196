import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeModel, tensorInfo } from '../app/model/onnx/make.ts';
import { classifier } from '../app/session/samples/models.ts';
import { expect, test } from './support/fixture.ts';
import { blockedModel, goodModel, named } from './support/models.ts';
import { stillRunning, workersOf } from './support/processes.ts';
import { slowToBuild } from './testing/build-models.ts';
import { CLI, runToEnd } from './testing/run-cli.ts';

/** Sound, and long enough for something to happen in the middle of its parse. */
function slowToParse(length = 40_000) {
  return makeModel({
    inputs: [tensorInfo('t0', 'float32', ['batch', 4])],
    nodes: Array.from({ length }, (_, at) => named(`softmax${at}`, 'Softmax', [`t${at}`], [`t${at + 1}`])),
    outputs: [tensorInfo(`t${length}`, 'float32', ['batch', 4])],
  });
}

async function startSlowParse(app, page) {
  let isParsing = false;
  page.on('websocket', (socket) =>
    socket.on(
      'framereceived',
      ({ payload }) => (isParsing ||= /"check.progress".*"fraction":0\.\d/.test(payload)),
    ),
  );
  await app.start(await app.writeModel(slowToParse(), 'slow.onnx'));
  await expect.poll(() => isParsing, { intervals: [10] }).toBe(true);
}

async function startExport(page) {
  await page.getByRole('button', { name: 'Export engine' }).click();
  await page.getByRole('button', { name: 'Export', exact: true }).click();
}

const killWorkers = (app) => workersOf(app.server.pid).forEach((pid) => process.kill(pid, 'SIGKILL'));

test('a worker that is killed in mid-parse gets no node blamed', async ({ app, page }) => {
  await startSlowParse(app, page);
  killWorkers(app);
  await app.checked();
  await expect(app.verdict).toContainText('Unchecked');
  await expect(await app.panel('Problems')).toContainText(/SIGKILL/);
});

test('a worker that is killed in mid-build leaves a message and the earlier engine', async ({
  app,
  page,
}) => {
  await app.openUnbuilt(slowToBuild());
  writeFileSync(join(app.folder, 'model.engine'), 'earlier');
  await startExport(page);
  await page.getByRole('button', { name: 'Replace' }).click();
  await expect(page.getByRole('progressbar', { name: 'Build progress' })).toHaveAttribute('aria-valuenow');
  killWorkers(app);
  await expect(page.getByRole('dialog')).toContainText(/SIGKILL/);
  await expect(app.verdict).toContainText('Parses');
  expect(readdirSync(app.folder).sort()).toEqual(['model.engine', 'model.onnx']);
  expect(readFileSync(join(app.folder, 'model.engine'), 'utf8')).toBe('earlier');
});

test('a second model that is opened during a check gets its own verdict', async ({ app, page }) => {
  const second = await app.writeModel(blockedModel(), 'second.onnx');
  await startSlowParse(app, page);
  await page.keyboard.press('ControlOrMeta+o');
  await app.pickFile(second);
  await expect(app.verdict).toContainText('1 of 3 nodes');
  await app.checked();
  await expect.poll(() => workersOf(app.server.pid)).toHaveLength(1);
});

test('workers end when their page has gone and their work is done', async ({ app, page }) => {
  await app.open(goodModel());
  const workers = workersOf(app.server.pid);
  expect(workers).not.toEqual([]);
  await page.goto('about:blank');
  await expect.poll(() => stillRunning(workers)).toEqual([]);
});

test('a model that was deleted while open is exported as it was read', async ({ app, page }) => {
  rmSync(await app.open(classifier()));
  await expect(page.getByText(/deleted/).first()).toBeVisible();
  await page.getByRole('button', { name: 'Export engine' }).click();
  await page.getByRole('button', { name: 'Export', exact: true }).click();
  await expect(page.getByRole('dialog', { name: 'Engine exported' })).toBeVisible({ timeout: 60_000 });
  expect(readdirSync(app.folder)).toEqual(['model.engine', 'model.engine.record.json']);
});

test('damaged settings are reported and kept aside, and the app works', async ({ app, page }) => {
  mkdirSync(app.configDir);
  for (const name of ['settings', 'tensorrt', 'operators'])
    writeFileSync(join(app.configDir, `${name}.json`), '{"the');
  await app.open(goodModel());
  await expect(app.verdict).toContainText('Parses');
  await expect(page.getByText(/settings\.json is damaged/)).toBeVisible();
  expect(readFileSync(join(app.configDir, 'settings.json.damaged'), 'utf8')).toBe('{"the');
});

test('a write that fails half-way, as on a full disk, leaves the earlier engine', async ({ app }) => {
  await app.writeModel(classifier());
  writeFileSync(join(app.folder, 'model.engine'), 'earlier');
  const build = [
    process.execPath,
    CLI,
    'build',
    'model.onnx',
    '--saveEngine=model.engine',
    '--optShapes=image:1x3x32x32',
  ];
  // 64 blocks of 512 bytes: room for the start of the engine and no more.
  const { code, stderr } = await runToEnd('sh', ['-c', 'ulimit -f 64; exec "$@"', 'sh', ...build], {
    cwd: app.folder,
  });
  expect([code, stderr]).toEqual([
    2,
    expect.stringMatching(/Cannot write .*model\.engine: the file would be larger/),
  ]);
  expect(readdirSync(app.folder).sort()).toEqual(['model.engine', 'model.onnx']);
  expect(readFileSync(join(app.folder, 'model.engine'), 'utf8')).toBe('earlier');
});
