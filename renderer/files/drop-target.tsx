import { FileDown } from 'lucide-react';
import { useEffect, useState } from 'react';
import { AppError } from '../../app/base/errors.ts';
import { Button } from '../components/button.tsx';
import { Dialog } from '../components/dialog.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { ProgressBar } from '../components/progress.tsx';
import { useDialogs } from '../stores/dialogs.ts';
import { showError } from '../stores/toasts.ts';
import styles from './drop-target.module.css';
import { MODEL_EXTENSIONS, openModel } from './open-model.ts';
import { hasExtension } from './typed-path.ts';
import { uploadFiles } from './upload.ts';

interface Upload {
  readonly name: string;
  readonly fraction: number;
  readonly cancel: () => void;
}

/** The other files dropped with a model are taken to be its external weights. */
async function openDropped(files: readonly File[], onUpload: (upload: Upload | null) => void): Promise<void> {
  const model = files.find((file) => hasExtension(file.name, MODEL_EXTENSIONS)) ?? files[0]!;
  const pathOnDisk = window.trtscope?.pathForFile(model);
  if (pathOnDisk) return openModel(pathOnDisk);

  const lifetime = new AbortController();
  const report = (fraction: number) =>
    onUpload({ name: model.name, fraction, cancel: () => lifetime.abort() });
  report(0);
  const paths = await uploadFiles(files, report, lifetime.signal)
    .catch((error: unknown) => {
      if (!(error instanceof DOMException)) throw error;
      throw new AppError('drop-unreadable', `${model.name} could not be read. Drop files, not a folder.`);
    })
    .finally(() => onUpload(null));
  return openModel(paths[files.indexOf(model)]!);
}

/** Makes the whole window take a dropped model. */
export function DropTarget() {
  const [isOver, setIsOver] = useState(false);
  const [upload, setUpload] = useState<Upload | null>(null);

  useEffect(() => {
    const lifetime = new AbortController();
    const listen = (type: 'dragover' | 'dragleave' | 'drop', handle: (event: DragEvent) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        // Left to itself, the browser would leave the page for the file.
        event.preventDefault();
        if (useDialogs.getState().dialogs.length === 0) handle(event);
      };
      addEventListener(type, listener, { signal: lifetime.signal });
    };
    listen('dragover', () => setIsOver(true));
    listen('dragleave', (event) => setIsOver(event.relatedTarget !== null));
    listen('drop', (event) => {
      setIsOver(false);
      const files = [...event.dataTransfer!.files];
      if (files.length > 0) openDropped(files, setUpload).catch(showError);
    });
    return () => lifetime.abort();
  }, []);

  if (upload) {
    return (
      <Dialog
        title={`Copying ${upload.name}`}
        description="A browser does not tell where a dropped file lies, so it is copied to a temporary folder."
        width={440}
        footer={<Button onClick={upload.cancel}>Cancel</Button>}
        onClose={upload.cancel}
      >
        <ProgressBar label="Copied" value={upload.fraction} />
      </Dialog>
    );
  }
  return (
    isOver && (
      <div className={styles.target}>
        <EmptyState icon={FileDown} tone="info" title="Drop to open">
          If the model has external weights, drop their files with it.
        </EmptyState>
      </div>
    )
  );
}
