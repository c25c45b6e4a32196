import { useEffect, useRef, useState } from 'react';
import { toFailure } from '../../../app/base/errors.ts';
import { isRelease, releaseName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import {
  DEFAULT_RTX_VERSION,
  RTX_LICENCE_NOTICE,
  RTX_LICENCE_URL,
} from '../../../app/runtime/tensorrt/installations/rtx-package.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Field, Select } from '../../components/fields.tsx';
import { Stack } from '../../components/layout.tsx';
import { ProgressBar } from '../../components/progress.tsx';
import { call, isSuperseded, on } from '../../host/client.ts';
import { useCall } from '../../host/use-call.ts';
import { toast } from '../../stores/toasts.ts';
import styles from './tensorrt.module.css';

/** Closing it cancels a download. */
export function InstallDialog({ onClose }: { readonly onClose: () => void }) {
  const offered = useCall('tensorrt.releases', {}).value;
  const present = useCall('tensorrt.list', {}).value?.filter(({ source }) => source === 'managed');
  const [picked, setPicked] = useState<string | null>(null);
  const [progress, setProgress] = useState<string | null>(null);
  const [failure, setFailure] = useState<string | null>(null);
  const download = useRef<AbortController>(null);
  useEffect(() => on('tensorrt.installProgress', ({ text }) => setProgress(text)), []);
  useEffect(() => () => download.current?.abort(), []);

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

  async function install() {
    download.current = new AbortController();
    setFailure(null);
    setProgress('Starting');
    try {
      const installation = await call('tensorrt.install', { version }, download.current.signal);
      toast('success', `${releaseName(installation)} is now in use.`);
      onClose();
    } catch (error) {
      if (!isSuperseded(error)) setFailure(toFailure(error).message);
      setProgress(null);
    }
  }

  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" type="submit" busy={progress !== null}>
        {isPresent(version) ? 'Use' : 'Install'}
      </Button>
    </>
  );
  return (
    <Dialog
      title="Install TensorRT-RTX"
      description="It parses models and builds engines with no GPU and no CUDA."
      width={480}
      footer={footer}
      onSubmit={() => progress === null && void install()}
      onClose={onClose}
    >
      <Stack gap={12}>
        <Field
          label="Release"
          hint="About 100 MB, fetched with pip into trtscope’s cache folder. No Python environment is changed."
        >
          <Select value={version} options={options} disabled={progress !== null} onChange={setPicked} />
        </Field>
        <p className="muted">
          {RTX_LICENCE_NOTICE}.{' '}
          <a className={styles.link} href={RTX_LICENCE_URL} target="_blank" rel="noreferrer">
            Read the licence
          </a>
        </p>
        {progress !== null && (
          <Stack gap={4} role="status">
            <ProgressBar label="Installing" value={null} />
            <span className="muted">{progress}…</span>
          </Stack>
        )}
        {failure && (
          <div role="alert">
            <Callout tone="error">{failure}</Callout>
          </div>
        )}
      </Stack>
    </Dialog>
  );
}
