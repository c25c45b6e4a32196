import { releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import { Button } from '../../components/button.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Properties, Spacer } from '../../components/layout.tsx';
import type { Job } from '../../stores/jobs.ts';
import { ProfileRanges } from './profile-ranges.tsx';
import { backToForm } from './store.ts';

interface Props {
  readonly job: Job<'build.export'>;
  readonly onClose: () => void;
}

export function BuildingView({ job, onClose }: Props) {
  const {
    form,
    enginePath,
    settings: { profiles },
  } = job.params;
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
      <Properties
        rows={[
          [
            'Saves to',
            <span key="path" className="mono">
              {enginePath}
            </span>,
          ],
          ['Takes', profiles.length > 0 && <ProfileRanges key="takes" profiles={profiles} />],
        ]}
      />
      <JobView job={job} label="Build progress" hasCancel={false} />
    </Dialog>
  );
}
