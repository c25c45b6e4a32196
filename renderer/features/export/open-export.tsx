import type { Cut } from '../../../app/tasks/export/contract.ts';
import { showDialog } from '../../stores/dialogs.ts';
import { useDocument } from '../../stores/document.ts';
import { ExportDialog } from './export-dialog.tsx';
import { backToForm, useExport } from './store.ts';

let isOpen = false;

export function isExportOpen(): boolean {
  return isOpen;
}

export function reopenResult(): void {
  const { built, job } = useExport.getState();
  if (built && !job)
    useExport.setState({ job: { subject: built.subject, form: built.form, stage: 'built' } });
  openExport();
}

/**
 * Without a piece: the model on screen, or an export that ended while its dialog was closed.
 * A build that is under way is always shown instead of a new form.
 */
export function openExport(cut?: Cut): void {
  if (isOpen) return;
  if (cut && useExport.getState().job?.stage !== 'building') backToForm();
  const revision = useDocument.getState().model?.revision ?? 0;
  isOpen = true;
  showDialog((close) => {
    const onClose = () => {
      isOpen = false;
      close();
      if (useExport.getState().job?.stage !== 'building') backToForm();
    };
    return <ExportDialog subject={{ revision, cut }} onClose={onClose} />;
  });
}
