import { FileBox, FolderOpen, X } from 'lucide-react';
import { useState } from 'react';
import type { RecentFile, Sample } from '../../app/session/api/session.ts';
import { runCommand } from '../commands/registry.ts';
import { Button, IconButton } from '../components/button.tsx';
import { Keys } from '../components/code.tsx';
import { Row, Stack } from '../components/layout.tsx';
import { ToneIcon } from '../components/status.tsx';
import { openModel } from '../files/open-model.ts';
import { call } from '../host/client.ts';
import { useCall } from '../host/use-call.ts';
import { showPanel } from '../stores/panels.ts';
import { useSession } from '../stores/session.ts';
import { showError } from '../stores/toasts.ts';
import { baseName, folderOf } from '../text/paths.ts';
import styles from './welcome.module.css';

const MOST_RECENT = 6;

export function Welcome() {
  const samples = useSession((session) => session.info?.samples);
  return (
    <Stack gap={24} className={styles.welcome}>
      <Row gap={16} className={styles.title}>
        <img src="icon.svg" alt="" width={48} height={48} />
        <div>
          <h1>Will TensorRT take this model?</h1>
          <p>See what its parser accepts and refuses, and why. Then export an engine.</p>
        </div>
      </Row>
      <Stack className={styles.open}>
        <Button variant="primary" icon={FolderOpen} onClick={() => runCommand('file.open')}>
          Open a model…
        </Button>
        <p>or drop an ONNX file anywhere in this window</p>
      </Stack>
      <div className={styles.columns}>
        <Recent />
        <section aria-label="Samples">
          <h2>Samples</h2>
          <ul>
            {samples?.map((sample) => (
              <SampleCard key={sample.path} sample={sample} />
            ))}
          </ul>
        </section>
      </div>
      <p className={styles.hints}>
        <span>
          <Keys shortcut="Mod+O" /> Open
        </span>
        <span>
          <Keys shortcut="Mod+K" /> All commands
        </span>
        <span>
          <Keys shortcut="?" /> Shortcuts
        </span>
      </p>
    </Stack>
  );
}

const SAMPLE_TONES = { builds: 'success', blocked: 'error', overflow: 'warning' } as const;

function SampleCard({ sample }: { readonly sample: Sample }) {
  const open = () => {
    if (sample.shows === 'overflow') showPanel('side', 'precision');
    openModel(sample.path).catch(showError);
  };
  return (
    <li>
      <button type="button" className={styles.sample} onClick={open}>
        <ToneIcon tone={SAMPLE_TONES[sample.shows]} size={15} />
        <span>
          <strong>{sample.title}</strong>
          <small className="caption">{sample.description}</small>
        </span>
      </button>
    </li>
  );
}

function Recent() {
  const stored = useCall('session.recent', {}).value;
  const [changed, setChanged] = useState<RecentFile[] | null>(null);
  const files = changed ?? stored;
  return (
    <section aria-label="Recent">
      <h2>Recent</h2>
      {files?.length === 0 && <p className="muted">Models that you open will be listed here.</p>}
      <ul>
        {files?.slice(0, MOST_RECENT).map(({ path, exists }) => (
          <li key={path} className={styles.recent}>
            <button type="button" title={path} onClick={() => openModel(path).catch(showError)}>
              <FileBox size={15} className="muted" aria-hidden />
              <span>
                <strong className="truncate">{baseName(path)}</strong>
                <small className="caption truncate">
                  {exists ? folderOf(path) : `No longer in ${folderOf(path)}`}
                </small>
              </span>
            </button>
            <IconButton
              size="small"
              icon={X}
              label={`Forget ${baseName(path)}`}
              onClick={() => call('session.forgetRecent', { path }).then(setChanged, showError)}
            />
          </li>
        ))}
      </ul>
    </section>
  );
}
