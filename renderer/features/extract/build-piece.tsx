/** From a piece to its engine with no question asked, wherever the export form's suggestions are enough. */
import { useEffect } from 'react';
import type { Cut } from '../../../app/tasks/export/contract.ts';
import { Button } from '../../components/button.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { ProgressBar } from '../../components/progress.tsx';
import { call } from '../../host/client.ts';
import { showDialog } from '../../stores/dialogs.ts';
import { getJob, isRunning } from '../../stores/jobs.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { showError } from '../../stores/toasts.ts';
import { replaceExtension } from '../../text/paths.ts';
import { firstDraft, readDraft } from '../export/draft.ts';
import { openExport } from '../export/open-export.tsx';
import { startExport, useExport } from '../export/store.ts';

export function buildPiece({ revision }: ModelView, cut: Cut): void {
  if (isRunning(getJob('build.export'))) openExport();
  else showDialog((close) => <Preparing revision={revision} cut={cut} onClose={close} />);
}

/** `name.engine`, or else the first of `name-2.engine`, `name-3.engine` and so on that no file has. */
async function unusedPath(wanted: string, signal: AbortSignal): Promise<string> {
  let path = wanted;
  for (let number = 2; await call('files.exists', { path }, signal); number++)
    path = replaceExtension(wanted, `-${number}.engine`);
  return path;
}

/** Starts nothing where a size has no suggestion, or the parser refuses the piece. The export dialog then says so. */
async function start(revision: number, cut: Cut, signal: AbortSignal): Promise<void> {
  const subject = { revision, cut };
  const form = await call('build.prepare', subject, signal);
  if (form.status !== 'ready') return;
  const enginePath = await unusedPath(form.enginePath, signal);
  const draft = { ...firstDraft(form), enginePath };
  const { settings, precision } = readDraft(form, draft);
  // The form then shows what was built, for whoever wants to change it.
  useExport.setState({ typed: { modelPath: form.command.modelPath, draft } });
  if (settings) await startExport({ ...subject, form, enginePath, settings, precision });
}

interface PreparingProps {
  readonly revision: number;
  readonly cut: Cut;
  readonly onClose: () => void;
}

function Preparing({ revision, cut, onClose }: PreparingProps) {
  useEffect(() => {
    const lifetime = new AbortController();
    start(revision, cut, lifetime.signal).then(
      () => {
        onClose();
        openExport(cut);
      },
      (error: unknown) => {
        if (!lifetime.signal.aborted) onClose();
        showError(error);
      },
    );
    return () => lifetime.abort();
  }, [revision, cut, onClose]);
  return (
    <Dialog
      title="Cutting the piece"
      description={`${cut.title}. The build starts as soon as TensorRT has read it.`}
      footer={<Button onClick={onClose}>Cancel</Button>}
      onClose={onClose}
    >
      <ProgressBar label="Cutting the piece" value={null} />
    </Dialog>
  );
}
