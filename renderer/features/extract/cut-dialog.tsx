import { Package, Save } from 'lucide-react';
import type { Cut } from '../../../app/tasks/export/contract.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { CancelOrSubmit, Dialog } from '../../components/dialog.tsx';
import { JobView, useDialogJob } from '../../components/job-view.tsx';
import { Spacer } from '../../components/layout.tsx';
import { ProgressBar } from '../../components/progress.tsx';
import { useCall } from '../../host/use-call.ts';
import { showDialog } from '../../stores/dialogs.ts';
import { isRunning, startJob } from '../../stores/jobs.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { showError } from '../../stores/toasts.ts';
import { baseName } from '../../text/paths.ts';
import { openExport } from '../export/open-export.tsx';
import { useCloseOnChange } from './close-on-change.ts';
import { Ports, sizeText } from './outline.tsx';
import { chooseModelPath } from './save-model-file.ts';

export function showCutDialog(model: ModelView, cut: Cut): void {
  showDialog((close) => <CutDialog model={model} cut={cut} onClose={close} />);
}

interface CutDialogProps {
  readonly model: ModelView;
  readonly cut: Cut;
  readonly onClose: () => void;
}

function CutDialog({ model, cut, onClose }: CutDialogProps) {
  const { revision } = model;
  const { piece, title, suffix } = cut;
  const { value: summary, failure } = useCall('extract.describe', { revision, piece });
  useCloseOnChange(model, onClose);
  const { job, close } = useDialogJob('extract.save', onClose);
  const save = async () => {
    const path = await chooseModelPath(model, 'Save the piece', suffix);
    if (path !== null) await startJob('extract.save', { revision, piece, path }, `Saving ${baseName(path)}`);
  };
  const exportEngine = () => {
    onClose();
    openExport(cut);
  };
  const footer = (
    <>
      <Button icon={Package} disabled={!summary || isRunning(job)} onClick={exportEngine}>
        Export engine…
      </Button>
      <Spacer />
      <CancelOrSubmit onCancel={close} icon={Save} disabled={!summary} busy={isRunning(job)}>
        Save as ONNX…
      </CancelOrSubmit>
    </>
  );
  const description = summary ? `A model of its own, with ${sizeText(summary)}.` : 'A model of its own.';
  return (
    <Dialog
      title={title}
      description={description}
      width={620}
      footer={footer}
      onSubmit={() => void save().catch(showError)}
      onClose={close}
    >
      {!summary && !failure && <ProgressBar label="Cutting the piece" value={null} />}
      <JobView job={job} hasCancel={false} />
      {failure && <Callout tone="error">{failure.message}</Callout>}
      {summary && summary.warnings.length > 0 && (
        <Callout tone="warning" title="Some types are guesses">
          {summary.warnings.slice(0, 3).join(' ')} Declaring the custom operator's outputs makes them exact.
        </Callout>
      )}
      {summary && <Ports {...summary} />}
    </Dialog>
  );
}
