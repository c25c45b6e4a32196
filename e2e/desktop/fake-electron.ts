/**
 * Stands in for Electron's main-process modules, and fails where Electron would on calls in the wrong order.
 * Each window is a real Chromium page that runs the built preload. It cannot show that Electron's window opens.
 */
import type { Page } from '@playwright/test';
import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';

/** Chromium loads no custom scheme, so the page gets this origin, and every request to it goes to the handler. */
const STAND_IN_ORIGIN = 'http://app.localhost';

/** Runs in the page. Since version 45 a sandboxed preload can require nothing but `electron`. */
function runPreload(preload) {
  const listeners = new Set();
  window.fromMain = (channel, message) => listeners.forEach((listener) => listener({ channel }, message));
  const electron = {
    contextBridge: { exposeInMainWorld: (name, api) => (window[name] = api) },
    ipcRenderer: {
      send: window.toMain,
      on: (_, listener) => listeners.add(listener),
      off: (_, listener) => listeners.delete(listener),
    },
    webUtils: { getPathForFile: () => '' },
  };
  preload((name) => {
    if (name !== 'electron') throw new Error(`A sandboxed preload cannot require ${name}`);
    return electron;
  });
}

export function fakeElectron(firstPage: Page, { isFirstInstance = true } = {}) {
  let isReady = false;
  let becomeReady;
  const ready = new Promise((resolve) => (becomeReady = resolve));
  const needsReady = (what) => assert(isReady, `${what} was used before the app was ready`);
  const seen = {
    schemes: [],
    windows: [],
    errors: [],
    menu: null,
    chosenFile: '',
    handler: null,
    permit: null,
    lockData: null,
    profile: '',
    focused: null,
    hasQuit: false,
  };

  class BrowserWindow extends EventEmitter {
    static getAllWindows = () => seen.windows.filter((window) => !window.closed);
    static getFocusedWindow = () => seen.focused;

    webContents = Object.assign(new EventEmitter(), {
      ipc: new EventEmitter(),
      isDestroyed: () => this.page.isClosed(),
      reload: () => void this.page.reload().catch(() => {}),
      setWindowOpenHandler: (handler) => (this.onNewWindow = handler),
      // It rejects only when the test has closed the page.
      send: (...message) =>
        void this.page.evaluate((args) => window.fromMain(...args), message).catch(() => {}),
    });

    constructor(options) {
      super();
      needsReady('BrowserWindow');
      assert(BrowserWindow.getAllWindows().every((other) => other.options.name !== options.name));
      this.options = options;
      seen.windows.push(this);
    }

    isDestroyed = () => this.closed === true;

    isMinimized = () => false;

    focus() {
      seen.focused = this;
      this.emit('focus');
    }

    destroy() {
      this.closed = true;
      this.emit('closed');
    }

    async loadURL(url) {
      const page = (this.page = this === seen.windows[0] ? firstPage : await firstPage.context().newPage());
      await page.route(`${STAND_IN_ORIGIN}/**`, async (route) => {
        const response = await seen.handler({
          url: new URL(new URL(route.request().url()).pathname, url).href,
        });
        const body = Buffer.from(await response.arrayBuffer());
        await route.fulfill({ status: response.status, headers: Object.fromEntries(response.headers), body });
      });
      await page.exposeFunction('toMain', (channel, message) => {
        this.webContents.ipc.emit(channel, { senderFrame: { url } }, message);
      });
      const preload = readFileSync(this.options.webPreferences.preload, 'utf8');
      await page.addInitScript(`(${runPreload.toString()})(function (require) {\n${preload}\n})`);
      page.on('framenavigated', () => this.webContents.emit('did-navigate'));
      await page.goto(STAND_IN_ORIGIN);
    }
  }

  const modules = {
    BrowserWindow,
    app: Object.assign(new EventEmitter(), {
      whenReady: () => ready,
      setPath(_name, path) {
        assert(!isReady && isAbsolute(path) && existsSync(path), 'A path must exist, and be absolute');
        seen.profile = path;
      },
      requestSingleInstanceLock(data) {
        assert(seen.profile, 'The lock lies in the profile, so that is set first');
        seen.lockData = structuredClone(data);
        return isFirstInstance;
      },
      quit: () => (seen.hasQuit = true),
      exit() {},
    }),
    protocol: {
      registerSchemesAsPrivileged(schemes) {
        assert(!isReady && seen.schemes.length === 0, 'Schemes are registered once, before the app is ready');
        seen.schemes = schemes;
      },
      handle(_scheme, handler) {
        needsReady('protocol.handle');
        seen.handler = handler;
      },
    },
    session: {
      get defaultSession() {
        needsReady('session');
        return {
          setPermissionRequestHandler() {},
          setPermissionCheckHandler: (permit) => (seen.permit = permit),
        };
      },
    },
    Menu: { buildFromTemplate: (template) => template, setApplicationMenu: (menu) => (seen.menu = menu) },
    dialog: {
      showErrorBox: (...words) => seen.errors.push(words),
      async showMessageBox(...args) {
        seen.errors.push([args.at(-1).message, args.at(-1).detail]);
        return { response: 0 };
      },
      showOpenDialog: async () => ({ canceled: false, filePaths: [seen.chosenFile] }),
    },
    nativeTheme: { shouldUseDarkColors: false },
    shell: { openExternal: (url) => assert.match(url, /^https:/) },
  };

  /** Call once the entry module has finished: in Electron, `ready` waits for that. */
  const signalReady = () => {
    isReady = true;
    becomeReady();
  };
  return { modules, seen, signalReady };
}
