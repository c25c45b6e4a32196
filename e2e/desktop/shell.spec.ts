import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packageRoot } from '../../app/base/paths.ts';
import { installationNamed } from '../../app/runtime/tensorrt/installations/find-installations.ts';
import { classifier, detector } from '../../app/session/samples/models.ts';
import { stageResources } from '../../scripts/package/stage.js';
import { applyFix } from '../support/fixing.ts';
import { expect, test } from '../support/fixture.ts';
import { blockedModel, goodModel } from '../support/models.ts';
import { stillRunning, workersOf } from '../support/processes.ts';
import { runToEnd } from '../testing/run-cli.ts';
import { fakeElectron } from './fake-electron.ts';

/** The `resources` folder as electron-builder.yml describes it, with a plain folder for the asar. */
function assembleResources(folder) {
  const config = readFileSync(join(packageRoot(), 'electron-builder.yml'), 'utf8');
  const inAsar = Array.from(config.matchAll(/^ {2}- (dist\/[\w.]+)/gm), ([, path]) => path);
  for (const path of ['package.json', ...inAsar]) {
    cpSync(join(packageRoot(), path), join(folder, 'app.asar', path), { recursive: true });
  }
  stageResources(join(folder, /from: release\/resources\s+to: (\S+)/.exec(config)[1]));
  return folder;
}

const commandOf = (pid) => (existsSync(`/proc/${pid}`) ? readFileSync(`/proc/${pid}/cmdline`, 'utf8') : '');

async function startMain(resources, electron, args) {
  const module = join(resources, 'node_modules', 'electron');
  mkdirSync(module, { recursive: true });
  writeFileSync(join(module, 'package.json'), '{ "type": "module", "exports": "./index.js" }');
  writeFileSync(
    join(module, 'index.js'),
    `export const { ${Object.keys(electron.modules).join()} } = globalThis.electron;`,
  );
  globalThis.electron = electron.modules;
  process.argv = ['trtscope-desktop', ...args];
  const { main } = JSON.parse(readFileSync(join(resources, 'app.asar', 'package.json'), 'utf8'));
  await import(pathToFileURL(join(resources, 'app.asar', main)).href);
  electron.signalReady();
}

/** The main process is this one, so what a test changes in it is put back. */
const [argv, env] = [process.argv, { ...process.env }];
test.afterEach(() => {
  for (const window of globalThis.electron?.BrowserWindow.getAllWindows() ?? []) window.destroy();
  process.argv = argv;
  if (env.TRTSCOPE_CONFIG_DIR) process.env.TRTSCOPE_CONFIG_DIR = env.TRTSCOPE_CONFIG_DIR;
  else delete process.env.TRTSCOPE_CONFIG_DIR;
});

async function launch(app, args, options) {
  process.env.TRTSCOPE_CONFIG_DIR = app.configDir;
  const electron = fakeElectron(app.page, options);
  await startMain(assembleResources(join(dirname(app.folder), 'resources')), electron, args);
  return electron;
}

test("a desktop package's command line gives a verdict with no Node on the PATH", async ({ app }) => {
  const resources = assembleResources(join(dirname(app.folder), 'with space', 'resources'));
  const tools = join(dirname(app.folder), 'tools');
  for (const tool of ['dirname', 'readlink']) cpSync(`/usr/bin/${tool}`, join(tools, tool));
  const args = ['check', await app.writeModel(classifier()), '--build', '--json'];
  const { code, stdout, stderr } = await runToEnd(join(resources, 'trtscope', 'trtscope'), args, {
    env: { PATH: tools },
  });
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout).verdict).toBe('builds');
  expect(existsSync(join(resources, 'trtscope', 'LICENSE.node'))).toBe(true);
});

test('the packaged main process, the preload and the screen work together', async ({ app, page }) => {
  const { seen } = await launch(app, ['--no-sandbox', await app.writeModel(classifier())]);
  await expect(app.verdict).toContainText('Parses');

  // The menu bar is the host's, and its Open uses the native dialog.
  await expect(page.getByRole('menubar')).toHaveCount(0);
  seen.chosenFile = await app.writeModel(detector(), 'detector.onnx');
  const open = seen.menu[0].submenu.find(({ label }) => label?.startsWith('Open'));
  expect(open).toMatchObject({ accelerator: 'CommandOrControl+O', registerAccelerator: false });
  open.click();
  await expect(app.verdict).toContainText('Blocked');

  // A reload of the page finds the session as it was.
  await applyFix(app);
  await page.reload();
  await expect(page.getByRole('banner')).toContainText('Edited');

  // The model and the workers belong to a child, whose death is reported and survived.
  const [session, ...others] = workersOf(process.pid).filter((pid) => commandOf(pid).includes('.worker.js'));
  expect([commandOf(session), others]).toEqual([expect.stringContaining('session.worker.js'), []]);
  const workers = workersOf(session);
  expect(workers).not.toEqual([]);
  const reloaded = page.waitForEvent('load');
  process.kill(session, 'SIGKILL');
  await reloaded;
  expect(seen.errors.splice(0)).toEqual([['trtscope stopped working', expect.stringContaining('SIGKILL')]]);
  await expect(app.verdict).toContainText(/Parses|Blocked/);
  await page.getByRole('button', { name: 'Restore' }).click();
  await expect(page.getByRole('banner')).toContainText('Edited');
  expect(stillRunning(workers)).toEqual([]);

  const [window] = seen.windows;
  expect(window.options.webPreferences).toMatchObject({
    contextIsolation: true,
    sandbox: true,
    nodeIntegration: false,
  });
  expect(seen.schemes).toEqual([
    { scheme: 'trtscope', privileges: { standard: true, secure: true, supportFetchAPI: true } },
  ]);
  expect(['media', 'clipboard-sanitized-write'].map((permission) => seen.permit(null, permission))).toEqual([
    false,
    true,
  ]);
  expect((await seen.handler({ url: 'trtscope://app/..%2Felectron.js' })).status).toBe(404);
  expect(window.onNewWindow({ url: 'file:///model.onnx' })).toEqual({ action: 'deny' });

  let navigated = true;
  window.webContents.emit('will-navigate', {
    url: 'file:///model.onnx',
    preventDefault: () => (navigated = false),
  });
  expect(navigated).toBe(false);

  const answers = [];
  window.webContents.send = (_channel, message) => answers.push(JSON.parse(message).id);
  const ask = (id, url) => {
    const message = JSON.stringify({ type: 'call', id, name: 'session.recent', params: {} });
    window.webContents.ipc.emit('trtscope', { senderFrame: { url } }, message);
  };
  ask(1001, 'trtscope://other/');
  ask(1002, 'trtscope://app/');
  await expect.poll(() => answers).toContain(1002);
  expect(answers).not.toContain(1001);
  expect(seen.errors).toEqual([]);
});

test('each file and each later start gets a window, and one that fails closes alone', async ({ app }) => {
  test.slow();
  const spaced = await app.writeModel(goodModel(), 'a model.onnx');
  const { seen, modules } = await launch(app, [
    pathToFileURL(spaced).href,
    await app.writeModel(blockedModel()),
  ]);
  const titles = () => Promise.all(modules.BrowserWindow.getAllWindows().map(({ page }) => page?.title()));
  await expect.poll(titles).toEqual(['a model.onnx – trtscope', 'model.onnx – trtscope']);

  const startAgain = (args, variables) =>
    modules.app.emit('second-instance', {}, [], '', {
      argv: ['trtscope-desktop', ...args],
      cwd: app.folder,
      env: { ...seen.lockData.env, ...variables },
    });
  startAgain([]);
  expect([seen.windows.length, seen.focused]).toEqual([2, seen.windows[0]]);

  // Its own folder and its own environment hold.
  startAgain(['a model.onnx'], { TRTSCOPE_TENSORRT: installationNamed('1.4').folder });
  await expect.poll(async () => (await titles())[2]).toBe('a model.onnx – trtscope');
  await expect(seen.windows[2].page.getByRole('banner')).toContainText('RTX 1.4');

  startAgain(['gone.onnx']);
  await expect.poll(() => seen.errors).toEqual([[expect.any(String), expect.stringContaining('gone.onnx')]]);
  expect(seen.windows.map((window) => window.isDestroyed())).toEqual([false, false, false, true]);
});

test('a later start hands its arguments to the running app, and quits', async ({ app }) => {
  const { seen } = await launch(app, ['--tensorrt', '1.4', 'model.onnx'], { isFirstInstance: false });
  expect(seen).toMatchObject({
    hasQuit: true,
    windows: [],
    lockData: { argv: ['trtscope-desktop', '--tensorrt', '1.4', 'model.onnx'], cwd: process.cwd() },
  });
});

test('a page that keeps crashing is loaded again twice, and then closed', async ({ app, page }) => {
  const { seen } = await launch(app, []);
  await page.getByRole('region', { name: 'Samples' }).waitFor();
  const [window] = seen.windows;
  const crash = () => window.webContents.emit('render-process-gone', {}, { reason: 'oom' });
  for (let count = 0; count < 2; count++) await Promise.all([page.waitForEvent('load'), crash()]);
  expect(window.isDestroyed()).toBe(false);
  crash();
  await expect.poll(() => window.isDestroyed()).toBe(true);
  expect(seen.errors.at(-1)[1]).toContain('stopped too often');
});
