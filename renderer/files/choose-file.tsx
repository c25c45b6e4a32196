import type { FileRequest } from '../../app/session/api/session.ts';
import { call } from '../host/client.ts';
import { showDialog } from '../stores/dialogs.ts';
import { useSession } from '../stores/session.ts';
import { toast } from '../stores/toasts.ts';
import { baseName } from '../text/paths.ts';
import { FilePicker } from './file-picker.tsx';
import { mayWrite } from './may-write.ts';
import { withExtension } from './typed-path.ts';

/** The dialogs of Linux add no ending, so they have not asked about the file that has one. */
async function chooseNatively(request: FileRequest): Promise<string | null> {
  const chosen = await call('files.choose', request);
  if (chosen === null || request.mode !== 'save') return chosen;
  const path = withExtension(chosen, request.extensions);
  return path === chosen || (await mayWrite(path)) ? path : null;
}

/** A path on the machine that trtscope runs on, or null if the user cancels. Replacing a file is confirmed. */
export function chooseFile(request: FileRequest): Promise<string | null> {
  if (useSession.getState().info?.nativeDialogs) return chooseNatively(request);
  return new Promise((resolve) => {
    showDialog((close) => (
      <FilePicker
        request={request}
        onDone={(path) => {
          close();
          resolve(path);
        }}
      />
    ));
  });
}

export const chooseFolder = (title: string) => chooseFile({ mode: 'folder', title, extensions: [] });

/** Asks where, writes the file and says so. `content` is called only once there is a path. */
export async function saveFile(
  request: Omit<FileRequest, 'mode'>,
  content: () => string | Promise<string>,
  encoding: 'utf8' | 'base64' = 'utf8',
): Promise<string | null> {
  const path = await chooseFile({ ...request, mode: 'save' });
  if (path === null) return null;
  await call('files.write', { path, data: await content(), encoding });
  toast('success', `Saved ${baseName(path)}.`);
  return path;
}
