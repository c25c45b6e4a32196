import { BrowserWindow, dialog, Menu, nativeTheme, shell } from 'electron';
import { toFailure } from '../../app/base/errors.ts';
import { distPath } from '../../app/base/paths.ts';
import type { HostMessage } from '../../app/session/api/api.ts';
import { CHANNEL } from './channel.ts';
import { chooseFile, confirmDiscard, confirmRestart, tellOfCrash } from './dialogs.ts';
import { menuTemplate } from './menus.ts';
import { isOwnPage, PAGE_URL } from './page-origin.ts';
import { startSession, type SessionStart } from './session-process.ts';

/** A page that crashes as it loads would be loaded again for ever. */
const CRASH_LIMIT = { count: 3, withinMs: 10 * 60_000 };

const names = new Set<string>();

/** Electron remembers a window's place by its name, and throws if two open windows share one. */
function freeName(number = 1): string {
  const name = number === 1 ? 'main' : `main-${number}`;
  return names.has(name) ? freeName(number + 1) : name;
}

function createWindow(): BrowserWindow {
  const name = freeName();
  names.add(name);
  const window = new BrowserWindow({
    name,
    windowStatePersistence: true,
    width: 1440,
    height: 900,
    minWidth: 900,
    minHeight: 560,
    icon: distPath('icon.png'),
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#16181d' : '#ffffff',
    webPreferences: {
      preload: distPath('preload.cjs'),
      contextIsolation: true,
      sandbox: true,
      nodeIntegration: false,
      // Its dictionaries would be downloaded from the internet.
      spellcheck: false,
    },
  });
  window.on('closed', () => names.delete(name));
  return window;
}

/** Only relays between the page and the session's process. Resolves when the window has closed. */
export async function openWindow(launch: SessionStart, onModelCount: (count: number) => void = () => {}) {
  const window = createWindow();
  const page = window.webContents;

  // The app has one menu bar, which follows the focus.
  let menu: Menu | null = null;
  const showMenu = () =>
    (BrowserWindow.getFocusedWindow() ?? window) === window && Menu.setApplicationMenu(menu);
  window.on('focus', showMenu);

  const send = (message: string) => page.isDestroyed() || page.send(CHANNEL, message);
  const runCommand = (command: string) =>
    send(
      JSON.stringify({ type: 'event', name: 'session.command', payload: { command } } satisfies HostMessage),
    );
  const start = () =>
    startSession(launch, {
      send,
      onModelCount,
      chooseFile: (request) => chooseFile(window, request),
      setMenus(menus) {
        menu = Menu.buildFromTemplate(menuTemplate(menus, runCommand));
        showMenu();
      },
    });
  let session = start();
  /** The page's session has gone, so it has no reason to object to a reload. */
  let isRestarting = false;
  const disconnect = () => {
    isRestarting = false;
    session.post({ pageGone: true });
  };

  page.ipc.on(CHANNEL, (event, message: unknown) => {
    if (!isOwnPage(event.senderFrame?.url) || typeof message !== 'string') return;
    session.post({ text: message });
  });
  page.on('did-navigate', disconnect);
  window.on('closed', () => session.close());

  // Reloading is the only navigation that the page needs.
  page.on('will-navigate', (event) => event.url === PAGE_URL || event.preventDefault());
  page.setWindowOpenHandler(({ url }) => {
    if (URL.parse(url)?.protocol === 'https:') void shell.openExternal(url);
    return { action: 'deny' };
  });
  // Here, preventing the default lets the window close.
  page.on(
    'will-prevent-unload',
    (event) => (isRestarting || confirmDiscard(window)) && event.preventDefault(),
  );
  page.on('preload-error', (_event, _path, error) =>
    dialog.showErrorBox('trtscope could not start', error.message),
  );
  let crashes: number[] = [];
  page.on('render-process-gone', async (_event, { reason }) => {
    disconnect();
    if (reason === 'clean-exit') return;
    crashes = [...crashes.filter((time) => Date.now() - time < CRASH_LIMIT.withinMs), Date.now()];
    const givesUp = crashes.length >= CRASH_LIMIT.count;
    await tellOfCrash(window, reason, givesUp);
    if (window.isDestroyed()) return;
    if (givesUp) window.destroy();
    else page.reload();
  });

  window
    .loadURL(PAGE_URL)
    .catch((error: Error) => dialog.showErrorBox('trtscope could not start', error.message));

  for (;;) {
    const how = await session.ended.catch((error: unknown) => {
      dialog.showErrorBox('trtscope could not start', toFailure(error).message);
      return null;
    });
    const restarts = how !== null && !window.isDestroyed() && (await confirmRestart(window, how));
    if (window.isDestroyed()) return;
    if (!restarts) return window.destroy();
    session = start();
    isRestarting = true;
    page.reload();
  }
}
