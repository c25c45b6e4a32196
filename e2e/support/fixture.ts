import { test as base, expect, type Locator, type Page } from '@playwright/test';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Model } from '../../app/model/onnx/model.ts';
import { writeModel } from '../../app/model/onnx/write-model.ts';
import { startServer, type Server, type ServerOptions } from './server.ts';

type StartOptions = Partial<Pick<ServerOptions, 'args' | 'env'>>;

/** The real app in a browser, with a folder and settings of its own. */
export class App {
  /** Temporary, and the server's working directory. */
  readonly folder: string;
  readonly configDir: string;
  readonly inspector: Locator;
  /** The header's summary of the check. It has `aria-busy` while one runs. */
  readonly verdict: Locator;
  /** Uncaught errors, and what the CSP refused. A test that causes one on purpose takes it out. */
  readonly faults: string[] = [];
  server: Server | null = null;

  constructor(
    readonly page: Page,
    root: string,
  ) {
    this.folder = join(root, 'models');
    this.configDir = join(root, 'config');
    mkdirSync(this.folder);
    this.inspector = page.getByRole('region', { name: 'Inspector' });
    this.verdict = page.getByRole('status', { name: 'Verdict' });
  }

  /** Returns the file's path. */
  async writeModel(model: Model, name = 'model.onnx'): Promise<string> {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    await writeModel(model, path);
    return path;
  }

  /** Starts the server, in place of any earlier one. */
  async serve(modelPath?: string, { args = [], env }: StartOptions = {}): Promise<Server> {
    if (this.server) await this.page.goto('about:blank');
    await this.server?.stop();
    const { folder: cwd, configDir } = this;
    return (this.server = await startServer({
      cwd,
      configDir,
      env,
      args: modelPath ? [modelPath, ...args] : args,
    }));
  }

  /** Also loads the page, and waits for no more than its header. */
  async start(modelPath?: string, options?: StartOptions): Promise<void> {
    await this.page.goto((await this.serve(modelPath, options)).url);
    await this.page.getByRole('banner').waitFor();
  }

  /** Opens a model, or a path, and waits until its check is over. Returns the file's path. */
  async open(model: Model | string, options?: StartOptions): Promise<string> {
    const path = typeof model === 'string' ? model : await this.writeModel(model);
    await this.start(path, options);
    await this.checked();
    return path;
  }

  /** As `open`, for a model that is slow to build: the trial build that starts by itself is cancelled. */
  async openUnbuilt(model: Model | string): Promise<string> {
    const path = typeof model === 'string' ? model : await this.writeModel(model);
    await this.start(path);
    await expect(this.verdict).toContainText(/^(Parses|Blocked(?!.*so far))/);
    const cancel = this.page.getByRole('banner').getByRole('button', { name: 'Cancel' });
    await cancel.evaluateAll((buttons) => buttons.forEach((button) => (button as HTMLElement).click()));
    await this.checked();
    return path;
  }

  async checked(): Promise<void> {
    await expect(this.verdict).toHaveAttribute('aria-busy', 'false');
  }

  /** The node on the graph that shows this operator or name as its title. */
  graphNode(title: string): Locator {
    return this.page.locator('.react-flow__node').getByText(title, { exact: true });
  }

  /** Runs a command from the palette, by its title. */
  async command(title: string): Promise<void> {
    await this.page.keyboard.press('ControlOrMeta+k');
    const palette = this.page.getByRole('dialog', { name: 'Command palette' });
    await palette.getByRole('combobox').fill(title);
    await palette.getByRole('option', { name: title }).first().click();
  }

  /** Answers the file picker that is open. */
  async pickFile(path: string): Promise<void> {
    const field = this.page.getByRole('combobox', { name: 'Name or path' });
    await field.fill(path);
    await field.press('Enter');
  }

  /** Shows a side or bottom panel, and returns it. */
  async panel(title: string): Promise<Locator> {
    const tab = this.page
      .getByRole('tablist', { name: /panels$/ })
      .getByRole('tab', { name: title, exact: true });
    // If the app shows the panel between the look and the click, the click hides it again.
    await expect(async () => {
      if ((await tab.getAttribute('aria-selected')) !== 'true') await tab.click();
      await expect(tab).toHaveAttribute('aria-selected', 'true', { timeout: 1000 });
    }).toPass({ timeout: 30_000 });
    return this.page.getByRole('region', { name: title, exact: true });
  }
}

/** Every test also fails on an uncaught error in the page, and on anything that the page's CSP refused. */
export const test = base.extend<{ app: App }>({
  app: async ({ page }, provide) => {
    const root = realpathSync(mkdtempSync(join(tmpdir(), 'trtscope-e2e-')));
    const app = new App(page, root);
    const { faults } = app;
    page.on('pageerror', (error) => faults.push(error.stack || `${error.name}: ${error.message}`));
    page.on('console', (message) => {
      const isFault = /Content Security Policy|^\w*Error: /.test(message.text());
      if (message.type() === 'error' && isFault) faults.push(message.text());
    });
    await provide(app);
    await app.server?.stop();
    rmSync(root, { recursive: true, force: true });
    expect(faults, 'faults in the page').toEqual([]);
  },
});

export { expect };
