import { Package, Save } from 'lucide-react';
import type { Cut } from '../../../app/tasks/export/contract.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Spacer } from '../../components/layout.tsx';
import { ProgressBar } from '../../components/progress.tsx';
import { call } from '../../host/client.ts';
import { useCall } from '../../host/use-call.ts';
import { showDialog } from '../../stores/dialogs.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { formatBytes } from '../../text/format.ts';
import { baseName } from '../../text/paths.ts';
import { openExport } from '../export/open-export.tsx';
import { useAction, useCloseOnChange } from './dialog-hooks.ts';
import { Ports, sizeText } from './outline.tsx';
import { announceSaved, chooseModelPath } from './save-model-file.ts';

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
  const save = useAction(async (signal) => {
    const path = await chooseModelPath(model, 'Save the piece', suffix);
    if (path === null) return;
    const written = await call('extract.save', { revision, piece, path }, signal);
    const weights = written.weightsPath ? `, with its weights in ${baseName(written.weightsPath)}` : '';
    announceSaved(`Saved ${baseName(written.path)}${weights} (${formatBytes(written.bytes)}).`, written.path);
    onClose();
  });
  const exportEngine = () => {
    onClose();
    openExport(cut);
  };
  const footer = (
    <>
      <Button icon={Package} disabled={!summary || save.busy} onClick={exportEngine}>
        Export engine…
      </Button>
      <Spacer />
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" icon={Save} disabled={!summary} busy={save.busy}>
        Save as ONNX…
      </Button>
    </>
  );
  const description = summary ? `A model of its own, with ${sizeText(summary)}.` : 'A model of its own.';
  const error = failure?.message ?? save.error;
  return (
    <Dialog
      title={title}
      description={description}
      width={620}
      footer={footer}
      onSubmit={save.run}
      onClose={onClose}
    >
      {!summary && !failure && <ProgressBar label="Cutting the piece" value={null} />}
      {error && <Callout tone="error">{error}</Callout>}
      {summary && summary.warnings.length > 0 && (
        <Callout tone="warning" title="Some types are guesses">
          {summary.warnings.slice(0, 3).join(' ')} Declaring the custom operator's outputs makes them exact.
        </Callout>
      )}
      {summary && <Ports {...summary} />}
    </Dialog>
  );
}
