import { dialog, type BrowserWindow } from 'electron';
import type { FileRequest } from '../../app/session/api/session.ts';

/** Electron would start every dialog in Downloads; a user expects the place of the last one. */
let lastPath: string | undefined;

export async function chooseFile(window: BrowserWindow, request: FileRequest): Promise<string | null> {
  const { mode, title, extensions } = request;
  const kinds = extensions.map((extension) => `.${extension}`).join(', ');
  const filters = [
    // GTK matches patterns by case.
    ...(kinds
      ? [{ name: kinds, extensions: extensions.flatMap((extension) => [extension, extension.toUpperCase()]) }]
      : []),
    { name: 'All files', extensions: ['*'] },
  ];
  const options = { title, filters, defaultPath: request.defaultPath ?? lastPath ?? process.cwd() };
  let path: string | undefined;
  if (mode === 'save') {
    const answer = await dialog.showSaveDialog(window, {
      ...options,
      properties: ['showOverwriteConfirmation'],
    });
    path = answer.canceled ? undefined : answer.filePath;
  } else {
    const properties = [mode === 'folder' ? ('openDirectory' as const) : ('openFile' as const)];
    [path] = (await dialog.showOpenDialog(window, { ...options, properties })).filePaths;
  }
  lastPath = path || lastPath;
  return path || null;
}

/** The page objects to closing while it has unsaved work. Electron then shows nothing by itself. */
export function confirmDiscard(window: BrowserWindow): boolean {
  const choice = dialog.showMessageBoxSync(window, {
    type: 'warning',
    message: 'Close without saving?',
    detail:
      'A build in progress will be stopped. Unsaved changes are offered again when you next open the model. The original model is unchanged.',
    buttons: ['Keep working', 'Close'],
    defaultId: 0,
    cancelId: 0,
  });
  return choice === 1;
}

export async function tellOfCrash(window: BrowserWindow, reason: string, givesUp: boolean): Promise<void> {
  const next = givesUp
    ? 'It has stopped too often, so it will close. "trtscope serve" shows the same screen in a browser.'
    : 'It will load again.';
  await dialog.showMessageBox(window, {
    type: 'error',
    message: 'The window stopped',
    detail: `The window's process ended (${reason}). ${next}`,
  });
}

export async function confirmRestart(window: BrowserWindow, how: string): Promise<boolean> {
  const { response } = await dialog.showMessageBox(window, {
    type: 'error',
    message: 'trtscope stopped working',
    detail: `The process that holds the model ${how}. That can happen when memory runs out. Unsaved changes are offered again after the restart. The original model is unchanged.`,
    buttons: ['Start again', 'Close'],
    cancelId: 1,
  });
  return response === 0;
}
