import { isValidElement } from 'react';
import type { Cut } from '../../../app/tasks/export/contract.ts';
import { showDialog, useDialogs } from '../../stores/dialogs.ts';
import { useDocument } from '../../stores/document.ts';
import { getJob, isRunning } from '../../stores/jobs.ts';
import { ExportDialog } from './export-dialog.tsx';
import { backToForm, useExport } from './store.ts';

export function isExportOpen(): boolean {
  return useDialogs
    .getState()
    .dialogs.some(({ content }) => isValidElement(content) && content.type === ExportDialog);
}

export function reopenResult(): void {
  useExport.setState({ showsOutcome: true });
  openExport();
}

function putAway(): void {
  if (!isRunning(getJob('build.export'))) backToForm();
}

/**
 * Without a piece: the model on screen, or an export that ended while its dialog was closed.
 * A build that is under way is always shown instead of a new form.
 */
export function openExport(cut?: Cut): void {
  if (isExportOpen()) return;
  if (cut) putAway();
  const revision = useDocument.getState().model?.revision ?? 0;
  showDialog((close) => {
    const onClose = () => {
      close();
      putAway();
    };
    return <ExportDialog subject={{ revision, cut }} onClose={onClose} />;
  });
}
