import { useEffect, useState } from 'react';
import { releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import { Button } from '../../components/button.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Properties, Row, Spacer, Stack } from '../../components/layout.tsx';
import { ProgressBar } from '../../components/progress.tsx';
import styles from './export.module.css';
import { ProfileRanges } from './profile-ranges.tsx';
import { backToForm, useExport, type Job } from './store.ts';

interface Props {
  readonly job: Extract<Job, { stage: 'building' }>;
  readonly onClose: () => void;
}

export function BuildingView({ job, onClose }: Props) {
  const progress = useExport((state) => state.progress);
  const { profiles } = job.settings;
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
      description={`${job.form.title}, with ${releaseName(job.form.tensorrt)}`}
      width={640}
      footer={footer}
      onClose={onClose}
    >
      <Properties
        rows={[
          [
            'Saves to',
            <span key="path" className="mono">
              {job.enginePath}
            </span>,
          ],
          ['Takes', profiles.length > 0 && <ProfileRanges key="takes" profiles={profiles} />],
        ]}
      />
      <Stack>
        <Row>
          <strong className="truncate">{progress?.phases[0]?.name ?? progress?.text ?? 'Starting'}</strong>
          <Spacer />
          <Elapsed since={job.startedAt} />
        </Row>
        <ProgressBar label="Build progress" value={progress?.fraction ?? null} />
        <ol aria-label="Phases" className={styles.phases}>
          {progress?.phases.slice(1).map(({ name, done, steps }) => (
            <li key={name}>
              <span className="truncate">{name}</span>
              <span>{steps > 1 && `${done} of ${steps}`}</span>
            </li>
          ))}
        </ol>
      </Stack>
    </Dialog>
  );
}

/** Some phases are silent for minutes, and the clock shows that the build is alive. */
function Elapsed({ since }: { readonly since: number }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 250);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(Math.floor((now - since) / 1000), 0);
  return (
    <span role="timer" className={styles.figure}>
      {Math.floor(seconds / 60)}:{`${seconds % 60}`.padStart(2, '0')}
    </span>
  );
}
