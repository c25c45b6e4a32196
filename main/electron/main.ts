import { app, dialog, Menu, protocol, session } from 'electron';
import { join } from 'node:path';
import { toFailure } from '../../app/base/errors.ts';
import { cacheDir } from '../../app/base/paths.ts';
import { screenFile } from '../screen-files.ts';
import { isOwnPage, SCHEME } from './page-origin.ts';
import { openWindow } from './window.ts';

// Chromium's profile would otherwise share the folder of the user's settings.
app.setPath('userData', join(cacheDir(), 'window'));
protocol.registerSchemesAsPrivileged([
  { scheme: SCHEME, privileges: { standard: true, secure: true, supportFetchAPI: true } },
]);
// The page sends its menus once it runs.
Menu.setApplicationMenu(null);
app.on('window-all-closed', () => app.quit());

async function start(): Promise<void> {
  protocol.handle(SCHEME, ({ url }) => {
    const file = isOwnPage(url) ? screenFile(new URL(url).pathname) : null;
    return file ? new Response(file.body, { headers: file.headers }) : new Response(null, { status: 404 });
  });
  const isNeeded = (permission: string) => permission === 'clipboard-sanitized-write';
  session.defaultSession.setPermissionRequestHandler((_page, permission, answer) =>
    answer(isNeeded(permission)),
  );
  session.defaultSession.setPermissionCheckHandler((_page, permission) => isNeeded(permission));
  await openWindow();
}

// Not a top-level await: `ready` waits for this module to finish.
app
  .whenReady()
  .then(start)
  .catch((error: unknown) => {
    dialog.showErrorBox('trtscope could not start', toFailure(error).message);
    app.exit(2);
  });
