import { RotateCw } from 'lucide-react';
import { runCommand } from '../commands/registry.ts';
import { Button } from '../components/button.tsx';
import { Banner } from '../components/callout.tsx';
import { useConnection } from '../host/client.ts';
import { useDocument } from '../stores/document.ts';
import { cancelJob, isRunning, useJobs } from '../stores/jobs.ts';

/** Without a model, the whole page says it. */
export function ConnectionBanner() {
  const isLost = useConnection(({ status }) => status === 'lost');
  const hasModel = useDocument(({ model }) => model !== null);
  return (
    isLost &&
    hasModel && (
      <Banner tone="error">
        <strong>The connection to trtscope was lost.</strong> Reconnecting… Your changes are kept, and a build
        goes on. If the server was restarted, open the new address that it printed.
      </Banner>
    )
  );
}

/** Files that are still being written for documents that have been closed. */
export function OrphanBanners() {
  const orphans = useJobs(({ jobs }) => jobs).filter((job) => job.isOrphan && isRunning(job));
  return orphans.map((job) => (
    <Banner
      key={job.id}
      actions={
        <Button size="small" onClick={() => cancelJob(job)}>
          Cancel
        </Button>
      }
    >
      <strong>{job.title}.</strong> This goes on in the background, for a model that is no longer open.
    </Banner>
  ));
}

const HAPPENED = {
  modified: 'has changed on disk',
  deleted: 'was deleted or moved',
  arrived: 'is there now',
};

export function DiskChangeBanner() {
  const diskChange = useDocument((document) => document.model && document.diskChange);
  if (!diskChange) return null;
  const { name, isWeights, change } = diskChange;
  const actions =
    change === 'deleted' && !isWeights ? (
      <Button size="small" onClick={() => runCommand('fix.saveAs')}>
        Save as…
      </Button>
    ) : (
      <Button size="small" icon={RotateCw} onClick={() => runCommand('file.reload')}>
        Reload
      </Button>
    );
  return (
    <Banner tone={change === 'arrived' ? 'info' : 'warning'} actions={actions}>
      <strong>
        {isWeights && 'The weights file '}
        {name} {HAPPENED[change]}.
      </strong>{' '}
      The graph and the verdict are of the model as it was opened.
    </Banner>
  );
}
