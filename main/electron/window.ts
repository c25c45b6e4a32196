import { BrowserWindow, dialog, Menu, nativeTheme, shell } from 'electron';
import { distPath } from '../../app/base/paths.ts';
import type { HostMessage } from '../../app/session/api/api.ts';
import { CHANNEL } from './channel.ts';
import { chooseFile, confirmDiscard, confirmRestart } from './dialogs.ts';
import { menuTemplate } from './menus.ts';
import { isOwnPage, PAGE_URL } from './page-origin.ts';
import { startSession } from './session-process.ts';

/** Only relays between the page and the session's process. Rejects if that cannot start. */
export async function openWindow(): Promise<void> {
  const window = new BrowserWindow({
    name: 'main',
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
  const page = window.webContents;

  const send = (message: string) => page.isDestroyed() || page.send(CHANNEL, message);
  const runCommand = (command: string) =>
    send(
      JSON.stringify({ type: 'event', name: 'session.command', payload: { command } } satisfies HostMessage),
    );
  const start = () =>
    startSession({
      send,
      chooseFile: (request) => chooseFile(window, request),
      setMenus: (menus) => Menu.setApplicationMenu(Menu.buildFromTemplate(menuTemplate(menus, runCommand))),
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
  page.on('render-process-gone', (_event, { reason }) => {
    disconnect();
    if (reason === 'clean-exit') return;
    dialog.showErrorBox('The window stopped', `Its process ended (${reason}). The window will load again.`);
    page.reload();
  });

  window
    .loadURL(PAGE_URL)
    .catch((error: Error) => dialog.showErrorBox('trtscope could not start', error.message));

  for (;;) {
    const how = await session.ended;
    if (window.isDestroyed()) return;
    if (!confirmRestart(window, how)) return window.destroy();
    session = start();
    isRestarting = true;
    page.reload();
  }
}
