import { confirm } from '../components/dialog.tsx';
import { call } from '../host/client.ts';
import { baseName, folderOf } from '../text/paths.ts';

/** Asks first if the file exists. */
export async function mayWrite(path: string): Promise<boolean> {
  if (!(await call('files.exists', { path }))) return true;
  return confirm({
    title: 'Replace the file?',
    message: `${baseName(path)} already exists in ${folderOf(path)}`,
    action: 'Replace',
    danger: true,
  });
}

/** Offers to make the folder if it is missing. False if it is still missing. */
export async function ensureFolder(path: string): Promise<boolean> {
  if (await call('files.exists', { path })) return true;
  const question = {
    title: 'Make the folder?',
    message: `${path} does not exist.`,
    action: 'Make the folder',
  };
  if (!(await confirm(question))) return false;
  await call('files.makeFolder', { path });
  return true;
}
