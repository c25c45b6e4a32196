import { useMemo, useState } from 'react';
import { toFailure } from '../../app/base/errors.ts';
import type { FileRequest, FolderListing } from '../../app/session/api/session.ts';
import { call } from '../host/client.ts';
import { useCall } from '../host/use-call.ts';
import { useSession } from '../stores/session.ts';
import { baseName, folderOf } from '../text/paths.ts';
import { ensureFolder, mayWrite } from './may-write.ts';
import { splitTyped, visibleEntries, withExtension, withSeparator, type FolderEntry } from './typed-path.ts';

/** The picker has one field. A name in it filters the folder; a path in it shows that path's folder. */
export function useFilePicker(request: FileRequest, onDone: (path: string | null) => void) {
  const { mode, extensions, defaultPath = '' } = request;
  const separator = useSession((session) => session.info?.pathSeparator ?? '/');
  const [base, setBase] = useState(mode === 'folder' ? defaultPath : folderOf(defaultPath));
  const [typed, setTyped] = useState(mode === 'save' ? baseName(defaultPath) : '');
  const [active, setActive] = useState(-1);
  const [allFiles, setAllFiles] = useState(false);
  const [error, setError] = useState<string | null>(null);
  const [places, setPlaces] = useState<FolderListing['places']>([]);

  const { folder, name } = splitTyped(typed, base, separator);
  const { value: listing, failure } = useCall('files.list', { path: folder || undefined });
  if (listing && places.length === 0 && listing.places.length > 0) setPlaces(listing.places);
  if (listing && base === '' && folder === '') setBase(listing.path);

  const filter = mode === 'save' ? '' : name;
  const entries = useMemo(
    () => visibleEntries(listing?.entries ?? [], { mode, extensions: allFiles ? [] : extensions }, filter),
    [listing, mode, extensions, allFiles, filter],
  );

  const type = (text: string) => {
    setTyped(text);
    setActive(-1);
    setError(null);
  };
  const enter = (path: string, keptName = mode === 'save' ? name : '') => {
    setBase(path);
    type(keptName);
  };
  const highlight = (index: number) => {
    const entry = entries[index]!;
    if (mode === 'save' && !entry.isFolder) enter(listing!.path, entry.name);
    setActive(index);
  };

  const saveAs = async (path: string) => {
    if (await mayWrite(path)) onDone(path);
  };
  const open = async (entry: FolderEntry) => {
    if (entry.isFolder) enter(entry.path);
    else if (mode === 'save') await saveAs(entry.path);
    else onDone(entry.path);
  };

  /** Lists the folder afresh: Enter may come before the list on screen has caught up with the typing. */
  const acceptTyped = async () => {
    if (mode !== 'open' && folder && !(await ensureFolder(folder))) return;
    const fresh = await call('files.list', { path: folder || undefined });
    if (name === '..') return enter(fresh.parent ?? fresh.path, '');
    if (name === '') return mode === 'folder' ? onDone(fresh.path) : enter(fresh.path);
    const exact = fresh.entries.find((entry) => entry.name === name);
    if (exact?.isFolder) return mode === 'folder' ? onDone(exact.path) : enter(exact.path, '');
    if (mode === 'save') {
      // Whoever shows all files may also want another ending.
      return saveAs(withSeparator(fresh.path, separator) + withExtension(name, allFiles ? [] : extensions));
    }
    const matches = visibleEntries(fresh.entries, request, name);
    const chosen = (mode === 'open' && exact) || (matches.length === 1 && matches[0]);
    if (chosen) return open(chosen);
    return setError(`There is no ${mode === 'open' ? 'file' : 'folder'} named “${name}” in ${fresh.path}`);
  };

  const report = (work: Promise<unknown>) =>
    void work.catch((cause: unknown) => setError(toFailure(cause).message));
  const activeEntry = entries[active];
  return {
    folder: listing?.path ?? folder,
    parent: listing ? listing.parent : base || null,
    isLoading: !listing && !failure,
    canMakeFolder: listing !== null,
    listFailure: failure,
    places,
    entries,
    typed,
    active,
    allFiles,
    error,
    type,
    highlight,
    enter: (path: string) => enter(path),
    async makeFolder(newName: string) {
      const path = withSeparator(listing!.path, separator) + newName;
      await call('files.makeFolder', { path });
      enter(path);
    },
    showAllFiles(show: boolean) {
      setAllFiles(show);
      setActive(-1);
    },
    open: (index: number) => report(open(entries[index]!)),
    accept() {
      if (activeEntry && mode === 'folder') onDone(activeEntry.path);
      else report(activeEntry ? open(activeEntry) : acceptTyped());
    },
  };
}
