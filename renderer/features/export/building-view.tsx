import { releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import type { PipelineProgress } from '../../../app/tasks/pipeline/contract.ts';
import { Button } from '../../components/button.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Spacer } from '../../components/layout.tsx';
import { useJobs, type Job } from '../../stores/jobs.ts';
import { PathSteps } from './path-steps.tsx';
import { rangeRows, RecordRows } from './record-rows.tsx';
import { backToForm } from './store.ts';

interface Props {
  readonly job: Job<'build.export'>;
  readonly onClose: () => void;
}

export function BuildingView({ job, onClose }: Props) {
  const {
    form,
    enginePath,
    precision,
    settings: { profiles },
  } = job.params;
  const stage = useJobs(({ progress }) => (progress[job.id] as PipelineProgress | undefined)?.stage);
  const first = precision ? 'convert' : 'build';
  const footer = (
    <>
      <Button data-autofocus variant="ghost" onClick={onClose}>
        Continue in the background
      </Button>
      <Spacer />
      <Button title="Goes back to the settings" onClick={backToForm}>
        Cancel the build
      </Button>
    </>
  );
  return (
    <Dialog
      title="Building the engine"
      description={`${form.title}, with ${releaseName(form.tensorrt)}`}
      width={640}
      footer={footer}
      onClose={onClose}
    >
      <PathSteps
        current={stage === 'build' || stage === 'verify' ? stage : first}
        without={[!form.isFixed && 'fix', !precision && 'convert']}
      />
      <RecordRows rows={[['Saves to', enginePath], ...rangeRows(profiles)]} />
      <JobView job={job} label="Build progress" hasCancel={false} />
    </Dialog>
  );
}
