import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packageRoot } from '../../app/base/paths.ts';
import { classifier, detector } from '../../app/session/samples/models.ts';
import { stageResources } from '../../scripts/package/stage.js';
import { applyFix } from '../support/fixing.ts';
import { expect, test } from '../support/fixture.ts';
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
  const [argv, env] = [process.argv, { ...process.env }];
  process.env.TRTSCOPE_CONFIG_DIR = app.configDir;
  const electron = fakeElectron(page);
  const { seen } = electron;
  try {
    const resources = assembleResources(join(dirname(app.folder), 'resources'));
    await startMain(resources, electron, ['--no-sandbox', await app.writeModel(classifier())]);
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
    const [session, ...others] = workersOf(process.pid).filter((pid) =>
      commandOf(pid).includes('.worker.js'),
    );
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
    expect(['media', 'clipboard-sanitized-write'].map((permission) => seen.permit(null, permission))).toEqual(
      [false, true],
    );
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
  } finally {
    seen.windows[0]?.destroy();
    process.argv = argv;
    if (env.TRTSCOPE_CONFIG_DIR) process.env.TRTSCOPE_CONFIG_DIR = env.TRTSCOPE_CONFIG_DIR;
    else delete process.env.TRTSCOPE_CONFIG_DIR;
  }
});
