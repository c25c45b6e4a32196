import { useEffect, useLayoutEffect, useState } from 'react';
import type { JobName } from '../../app/session/api/jobs.ts';
import { cancelJob, forgetJob, isRunning, failuresShown, useJob, useJobs, type Job } from '../stores/jobs.ts';
import { Button } from './button.tsx';
import { FailureNote } from './failure-note.tsx';
import { Row, Spacer, Stack } from './layout.tsx';
import styles from './progress.module.css';
import { ProgressBar } from './progress.tsx';

interface JobViewProps {
  readonly job: Job | null;
  /** False in a dialog whose footer has the button. */
  readonly hasCancel?: boolean;
  /** The bar's name for a screen reader, where the title will not do. */
  readonly label?: string;
  readonly failureTitle?: string;
  readonly className?: string;
}

/** A job's progress while it runs, and then its failure, if any, until this view is closed. */
export function JobView({ job, hasCancel = true, label, failureTitle, className }: JobViewProps) {
  const progress = useJobs((state) => job && state.progress[job.id]);
  const failed = job?.failure ? job.id : null;
  useLayoutEffect(() => {
    if (failed === null) return undefined;
    failuresShown.add(failed);
    return () => forgetJob({ id: failed });
  }, [failed]);
  if (!job || !(isRunning(job) || job.failure)) return null;
  if (job.failure)
    return <FailureNote title={failureTitle} className={className} message={job.failure.message} />;
  const phases = progress?.phases ?? [];
  return (
    <Stack gap={6} className={className}>
      <Row>
        <strong>{job.title}</strong>
        <Spacer />
        <Elapsed since={job.startedAt} />
        {hasCancel && (
          <Button size="small" onClick={() => cancelJob(job)}>
            Cancel
          </Button>
        )}
      </Row>
      <ProgressBar label={label ?? job.title} value={progress?.fraction ?? null} />
      <div role="status" className={styles.phases} data-nested={phases.length > 0 || undefined}>
        {phases.length === 0 && `${progress?.text ?? 'Working'}…`}
        {phases.map(({ name, done, steps }) => (
          <p key={name}>
            <span className="truncate">{name}</span>
            <span>{steps > 1 && `${done} of ${steps}`}</span>
          </p>
        ))}
      </div>
    </Stack>
  );
}

/** The job that a dialog has started. The dialog closes when it is done, and `close` cancels it. */
export function useDialogJob<Name extends JobName>(name: Name, onClose: () => void) {
  const latest = useJob(name);
  const [earlier] = useState(isRunning(latest) ? null : latest?.id);
  const job = latest?.id === earlier ? null : latest;
  useEffect(() => {
    if (job?.status === 'done') onClose();
  }, [job, onClose]);
  const close = () => {
    cancelJob(job);
    onClose();
  };
  return { job, close };
}

/** Some phases are silent for minutes, and the clock shows that the job is alive. */
function Elapsed({ since }: { readonly since: number }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 250);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(Math.floor((now - since) / 1000), 0);
  return (
    <span role="timer" className={styles.clock}>
      {Math.floor(seconds / 60)}:{`${seconds % 60}`.padStart(2, '0')}
    </span>
  );
}
