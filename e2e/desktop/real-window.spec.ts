import { _electron } from '@playwright/test';
import { packageRoot } from '../../app/base/paths.ts';
import { detector } from '../../app/session/samples/models.ts';
import { hasDisplay } from '../../main/cli/desktop.ts';
import { electronBinary } from '../../main/cli/electron-binary.ts';
import { expect, test } from '../support/fixture.ts';

const executablePath = electronBinary();
const obstacle = executablePath
  ? hasDisplay()
    ? null
    : 'there is no display'
  : "Electron's binary is not installed";

test("Electron's own window opens a model and shows the verdict", async ({ app }) => {
  if (obstacle) console.warn(`NOT RUN: the real window was not tested, because ${obstacle}.`);
  test.skip(obstacle !== null, obstacle);

  const electron = await _electron.launch({
    executablePath,
    args: [packageRoot(), await app.writeModel(detector())],
    env: { ...process.env, TRTSCOPE_NODE: process.execPath, TRTSCOPE_CONFIG_DIR: app.configDir },
  });
  try {
    const window = await electron.firstWindow();
    await expect(window.getByRole('status', { name: 'Verdict' })).toContainText('Blocked');
    await expect(window.locator('.react-flow__node').first()).toBeVisible();
    expect(await electron.evaluate(({ Menu }) => Menu.getApplicationMenu().items.length)).toBeGreaterThan(2);
  } finally {
    await electron.close();
  }
});
