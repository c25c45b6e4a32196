import { ArrowUp, File, Folder, FolderOpen, FolderPlus, FolderX } from 'lucide-react';
import { useEffect, useRef, type KeyboardEvent } from 'react';
import type { FileRequest } from '../../app/session/api/session.ts';
import { Button, IconButton } from '../components/button.tsx';
import { CancelOrSubmit, Dialog } from '../components/dialog.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { Checkbox, Field, TextInput } from '../components/fields.tsx';
import { Row, Spacer, Stack } from '../components/layout.tsx';
import { rowAfterKey, steersList, VirtualList } from '../components/virtual-list.tsx';
import { showDialog } from '../stores/dialogs.ts';
import { formatBytes } from '../text/format.ts';
import styles from './file-picker.module.css';
import { NewFolderDialog } from './new-folder-dialog.tsx';
import type { FolderEntry } from './typed-path.ts';
import { useFilePicker } from './use-file-picker.ts';

const LIST_ID = 'file-picker-entries';
const ACTIONS = { open: 'Open', save: 'Save', folder: 'Choose folder' } as const;

interface FilePickerProps {
  readonly request: FileRequest;
  readonly onDone: (path: string | null) => void;
}

/** Stands in for the system's dialog in a browser, which may be on another machine than the files. */
export function FilePicker({ request, onDone }: FilePickerProps) {
  const picker = useFilePicker(request, onDone);
  const { entries, active, parent } = picker;

  // Entering a folder by the mouse removes the row that had the focus.
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => field.current?.focus(), [picker.folder]);

  const onKeyDown = (event: KeyboardEvent) => {
    const next = rowAfterKey(event, active, entries.length);
    const goesUp = (event.key === 'Backspace' && !picker.typed) || (event.key === 'ArrowUp' && event.altKey);
    if (next !== null) picker.highlight(next);
    else if (goesUp && parent && !event.repeat) picker.enter(parent);
    else if (event.key === 'Enter' && active >= 0) {
      event.preventDefault();
      picker.open(active);
    }
  };

  const askForFolder = () =>
    showDialog((close) => <NewFolderDialog onName={picker.makeFolder} onClose={close} />);

  const footer = (
    <>
      {request.mode !== 'folder' && request.extensions.length > 0 && (
        <Checkbox label="Show all files" checked={picker.allFiles} onChange={picker.showAllFiles} />
      )}
      <Spacer />
      <CancelOrSubmit onCancel={() => onDone(null)}>{ACTIONS[request.mode]}</CancelOrSubmit>
    </>
  );
  return (
    <Dialog
      title={request.title}
      width={720}
      footer={footer}
      onSubmit={picker.accept}
      onClose={() => onDone(null)}
    >
      <div className={styles.browser}>
        <nav aria-label="Places" className={styles.places}>
          {picker.places.map(({ label, path }) => (
            <button
              key={label + path}
              type="button"
              title={path}
              className="truncate"
              aria-current={path === picker.folder}
              onClick={() => picker.enter(path)}
            >
              {label}
            </button>
          ))}
        </nav>
        <Stack gap={0} className={styles.folder}>
          <Row gap={4} className={styles.location}>
            <IconButton
              size="small"
              icon={ArrowUp}
              label="Parent folder"
              shortcut="Alt+Up"
              disabled={!parent}
              onClick={() => picker.enter(parent!)}
            />
            <span className="mono truncate" title={picker.folder}>
              <bdi>{picker.folder}</bdi>
            </span>
            <Spacer />
            {request.mode !== 'open' && (
              <Button
                size="small"
                variant="ghost"
                icon={FolderPlus}
                disabled={!picker.canMakeFolder}
                onClick={askForFolder}
              >
                New folder…
              </Button>
            )}
          </Row>
          {entries.length > 0 ? (
            <VirtualList
              key={picker.folder}
              id={LIST_ID}
              label="Files and folders"
              count={entries.length}
              rowHeight={26}
              active={active}
              openOn="double-click"
              onActive={picker.highlight}
              onOpen={picker.open}
            >
              {(index) => <Entry entry={entries[index]!} />}
            </VirtualList>
          ) : picker.listFailure ? (
            <EmptyState icon={FolderX} title="This folder cannot be listed">
              {picker.listFailure.message}
            </EmptyState>
          ) : (
            !picker.isLoading && (
              <EmptyState
                icon={FolderOpen}
                title={request.mode === 'open' ? 'Nothing here matches' : 'Nothing to show in this folder'}
              />
            )
          )}
        </Stack>
      </div>
      <Field label="Name or path" error={picker.error} hint="Files on the machine that trtscope runs on.">
        <TextInput
          ref={field}
          mono
          value={picker.typed}
          onChange={picker.type}
          onKeyDown={onKeyDown}
          onFocus={(event) => event.target.select()}
          {...steersList(LIST_ID, active, entries.length)}
        />
      </Field>
    </Dialog>
  );
}

function Entry({ entry }: { readonly entry: FolderEntry }) {
  const Icon = entry.isFolder ? Folder : File;
  const modified = new Date(entry.modified).toLocaleDateString(undefined, { dateStyle: 'medium' });
  return (
    <>
      <Icon size={14} className="muted" aria-hidden />
      <span className="truncate">{entry.name}</span>
      <Spacer />
      <span className={`caption ${styles.detail}`}>{!entry.isFolder && formatBytes(entry.bytes)}</span>
      <span className={`caption ${styles.detail}`}>{modified}</span>
    </>
  );
}
