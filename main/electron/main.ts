import { app, BrowserWindow, dialog, Menu, protocol, session } from 'electron';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { toFailure } from '../../app/base/errors.ts';
import { cacheDir } from '../../app/base/paths.ts';
import { screenFile } from '../screen-files.ts';
import { thisInvocation, type Invocation } from './invocation.ts';
import { isOwnPage, SCHEME } from './page-origin.ts';
import { openWindow } from './window.ts';

/** Each has processes of its own, and a file manager passes on however many files are selected. */
const MOST_WINDOWS_AT_ONCE = 8;

function setUpSession(): void {
  protocol.handle(SCHEME, ({ url }) => {
    const file = isOwnPage(url) ? screenFile(new URL(url).pathname) : null;
    return file ? new Response(file.body, { headers: file.headers }) : new Response(null, { status: 404 });
  });
  const isNeeded = (permission: string) => permission === 'clipboard-sanitized-write';
  session.defaultSession.setPermissionRequestHandler((_page, permission, answer) =>
    answer(isNeeded(permission)),
  );
  session.defaultSession.setPermissionCheckHandler((_page, permission) => isNeeded(permission));
}

/** A window for each model. One that cannot start takes no other with it. */
function openWindows(invocation: Invocation): void {
  const open = (position: number, onModelCount?: (count: number) => void) =>
    void openWindow({ invocation, position }, onModelCount);
  let hasCounted = false;
  open(0, (count) => {
    // A session that is started again counts again.
    if (hasCounted) return;
    hasCounted = true;
    for (let position = 1; position < Math.min(count, MOST_WINDOWS_AT_ONCE); position++) open(position);
    if (count <= MOST_WINDOWS_AT_ONCE) return;
    void dialog.showMessageBox({
      message: `Only the first ${MOST_WINDOWS_AT_ONCE} of the ${count} files were opened.`,
    });
  });
}

function answerLaterStart(invocation: Invocation): void {
  const [window] = BrowserWindow.getAllWindows();
  const hasArguments = invocation.argv.length > (invocation.isDevelopment ? 2 : 1);
  if (hasArguments || !window) return openWindows(invocation);
  if (window.isMinimized()) window.restore();
  window.focus();
}

async function start(): Promise<void> {
  // Chromium's profile would otherwise share the folder of the user's settings. It also holds the lock.
  const profile = join(cacheDir(), 'window');
  mkdirSync(profile, { recursive: true });
  app.setPath('userData', profile);
  const invocation = thisInvocation();
  if (!app.requestSingleInstanceLock(invocation)) return app.quit();

  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, supportFetchAPI: true } },
  ]);
  // The page sends its menus once it runs.
  Menu.setApplicationMenu(null);
  app.on('window-all-closed', () => app.quit());
  await app.whenReady();
  setUpSession();
  // The event's own `argv` is reordered, which would part an option from its value.
  app.on('second-instance', (_event, _argv, _cwd, later) => answerLaterStart(later as Invocation));
  openWindows(invocation);
}

// Not a top-level await: `ready` waits for this module to finish.
start().catch((error: unknown) => {
  dialog.showErrorBox('trtscope could not start', toFailure(error).message);
  app.exit(2);
});
