import { Save } from 'lucide-react';
import { useState } from 'react';
import type { ReproSummary } from '../../../app/tasks/cut/contract.ts';
import { Callout } from '../../components/callout.tsx';
import { CodeBlock } from '../../components/code.tsx';
import { CancelOrSubmit, Dialog } from '../../components/dialog.tsx';
import { Checkbox } from '../../components/fields.tsx';
import { JobView, useDialogJob } from '../../components/job-view.tsx';
import { Stack } from '../../components/layout.tsx';
import { ProgressBar } from '../../components/progress.tsx';
import { useCall } from '../../host/use-call.ts';
import { showDialog } from '../../stores/dialogs.ts';
import { isRunning, startJob } from '../../stores/jobs.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { showError } from '../../stores/toasts.ts';
import { formatBytes, formatCount } from '../../text/format.ts';
import { baseName } from '../../text/paths.ts';
import { useCloseOnChange } from './close-on-change.ts';
import styles from './extract.module.css';
import { chooseModelPath } from './save-model-file.ts';

const MOST_OPS = 8;

const WEIGHTS: Record<ReproSummary['weights'], string> = {
  none: 'It holds none of your weights.',
  replaced: 'Your weights are left out: they are inputs, or filled with ones.',
  kept: 'It holds some of your weights.',
};

/** `blocker` is a position in the check's list. */
export function showReproDialog(model: ModelView, blocker: number): void {
  showDialog((close) => <ReproDialog model={model} blocker={blocker} onClose={close} />);
}

interface ReproDialogProps {
  readonly model: ModelView;
  readonly blocker: number;
  readonly onClose: () => void;
}

function ReproDialog({ model, blocker, onClose }: ReproDialogProps) {
  const [keepWeights, setKeepWeights] = useState(false);
  const question = { revision: model.revision, blocker, keepWeights };
  const { value: repro, failure } = useCall('extract.findRepro', question);
  useCloseOnChange(model, onClose);
  const { job, close } = useDialogJob('extract.saveRepro', onClose);
  const save = async () => {
    const path = await chooseModelPath(model, 'Save the small model', '.repro');
    if (path !== null) await startJob('extract.saveRepro', { ...question, path }, `Saving ${baseName(path)}`);
  };
  const needsWeights = failure?.code === 'needs-weights';
  const footer = (
    <CancelOrSubmit onCancel={close} icon={Save} disabled={!repro} busy={isRunning(job)}>
      Save model and text…
    </CancelOrSubmit>
  );
  return (
    <Dialog
      title="Make a bug report"
      description="The smallest model found that draws the same error, with the versions and the command. Nothing is sent anywhere."
      width={680}
      footer={footer}
      onSubmit={() => void save().catch(showError)}
      onClose={close}
    >
      {!repro && !failure && (
        <Stack>
          <p>Trying small pieces of the model on TensorRT…</p>
          <ProgressBar label="Looking for the smallest model" value={null} />
        </Stack>
      )}
      <JobView job={job} hasCancel={false} />
      {failure && <Callout tone={needsWeights ? 'warning' : 'error'}>{failure.message}</Callout>}
      {repro && <Found repro={repro} />}
      {(keepWeights || needsWeights || repro?.weights === 'replaced') && (
        <Checkbox
          label="Include my weights"
          hint="Only those of the nodes that are left. Whoever gets the file can read them."
          checked={keepWeights}
          onChange={setKeepWeights}
        />
      )}
    </Dialog>
  );
}

function Found({ repro }: { readonly repro: ReproSummary }) {
  const { nodeCount, ops, weights, weightBytes, text } = repro;
  const listed = ops.slice(0, MOST_OPS).join(', ') + (ops.length > MOST_OPS ? ', …' : '');
  return (
    <>
      <Callout
        tone="info"
        title={`TensorRT gives the same error for ${formatCount(nodeCount, 'node')}: ${listed}`}
      >
        {WEIGHTS[weights]} It keeps names, shapes and small constants, and stores {formatBytes(weightBytes)}{' '}
        of tensors.
      </Callout>
      <div className={styles.text}>
        <CodeBlock label="the report's text">{text}</CodeBlock>
      </div>
    </>
  );
}
