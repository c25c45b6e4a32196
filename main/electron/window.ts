import { BrowserWindow, dialog, Menu, nativeTheme, shell } from 'electron';
import { distPath } from '../../app/base/paths.ts';
import type { Host } from '../../app/session/api/host.ts';
import { Connection } from '../../app/session/connection.ts';
import type { Launch } from '../cli/launch-options.ts';
import { CHANNEL } from './channel.ts';
import { chooseFile, confirmDiscard } from './dialogs.ts';
import { menuTemplate } from './menus.ts';
import { isOwnPage, PAGE_URL } from './page-origin.ts';

export function openWindow({ model, prepare }: Launch): void {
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

  let connection: Connection | null = null;
  const disconnect = () => {
    connection?.close();
    connection = null;
  };
  const runCommand = (command: string) => connection?.workspace.send('session.command', { command });
  const host: Host = {
    model,
    send: (message) => page.isDestroyed() || page.send(CHANNEL, message),
    chooseFile: (request) => chooseFile(window, request),
    setMenus: (menus) => Menu.setApplicationMenu(Menu.buildFromTemplate(menuTemplate(menus, runCommand))),
  };

  // Connecting on the page's first message means that nothing is sent before it listens.
  page.ipc.on(CHANNEL, (event, message: unknown) => {
    if (!isOwnPage(event.senderFrame?.url) || typeof message !== 'string') return;
    (connection ??= new Connection(host, prepare)).receive(message);
  });
  page.on('did-navigate', disconnect);
  window.on('closed', disconnect);

  // Reloading is the only navigation that the page needs.
  page.on('will-navigate', (event) => event.url === PAGE_URL || event.preventDefault());
  page.setWindowOpenHandler(({ url }) => {
    if (URL.parse(url)?.protocol === 'https:') void shell.openExternal(url);
    return { action: 'deny' };
  });
  // Here, preventing the default lets the window close.
  page.on('will-prevent-unload', (event) => confirmDiscard(window) && event.preventDefault());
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
}
