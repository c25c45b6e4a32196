import { useState } from 'react';
import { isRelease, releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import {
  DEFAULT_RTX_VERSION,
  RTX_LICENCE_NOTICE,
  RTX_LICENCE_URL,
} from '../../../app/runtime/tensorrt/installations/rtx-package.ts';
import { Callout } from '../../components/callout.tsx';
import { CancelOrSubmit, Dialog } from '../../components/dialog.tsx';
import { Field, Select } from '../../components/fields.tsx';
import { JobView, useDialogJob } from '../../components/job-view.tsx';
import { Stack } from '../../components/layout.tsx';
import { useCall } from '../../host/use-call.ts';
import { isRunning, onJobEnd, startJob } from '../../stores/jobs.ts';
import { toast } from '../../stores/toasts.ts';
import styles from './tensorrt.module.css';

export function announceInstallations(): void {
  onJobEnd(
    'tensorrt.install',
    ({ result }) => result && toast('success', `${releaseName(result)} is now in use.`),
  );
}

/** Closing it cancels a download. */
export function InstallDialog({ onClose }: { readonly onClose: () => void }) {
  const { value: offered, failure: unlisted } = useCall('tensorrt.releases', {});
  const present = useCall('tensorrt.list', {}).value?.filter(({ source }) => source === 'managed');
  const [picked, setPicked] = useState<string | null>(null);
  const { job, close } = useDialogJob('tensorrt.install', onClose);
  const isBusy = isRunning(job);

  const releases = offered?.length ? offered : [DEFAULT_RTX_VERSION];
  const isPresent = (release: string) => present?.some((each) => isRelease(each, release)) ?? false;
  const tested = releases.find((release) =>
    isRelease({ product: 'tensorrt-rtx', version: release }, DEFAULT_RTX_VERSION),
  );
  const version =
    picked ?? [tested ?? [], releases].flat().find((release) => !isPresent(release)) ?? releases[0]!;
  const options = releases.map((value) => ({
    value,
    label: isPresent(value) ? `${value} (installed)` : value,
  }));

  const footer = (
    <CancelOrSubmit onCancel={close} busy={isBusy}>
      {isPresent(version) ? 'Use' : 'Install'}
    </CancelOrSubmit>
  );
  return (
    <Dialog
      title="Install TensorRT-RTX"
      description="It parses models and builds engines with no GPU and no CUDA."
      width={480}
      footer={footer}
      onSubmit={() => isBusy || void startJob('tensorrt.install', { version }, 'Installing')}
      onClose={close}
    >
      <Stack gap={12}>
        <Field
          label="Release"
          hint="About 100 MB, fetched with pip into trtscope’s cache folder. No Python environment is changed."
        >
          <Select value={version} options={options} disabled={isBusy} onChange={setPicked} />
        </Field>
        <p className="muted">
          {RTX_LICENCE_NOTICE}.{' '}
          <a className={styles.link} href={RTX_LICENCE_URL} target="_blank" rel="noreferrer">
            Read the licence
          </a>
        </p>
        {unlisted && !job && (
          <Callout tone="warning" title="The releases could not be listed">
            {unlisted.message}
          </Callout>
        )}
        <JobView job={job} hasCancel={false} />
      </Stack>
    </Dialog>
  );
}
