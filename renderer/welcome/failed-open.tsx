import { FileX, FolderOpen, RotateCw } from 'lucide-react';
import type { DocumentState } from '../../app/session/api/session.ts';
import { runCommand } from '../commands/registry.ts';
import { Button } from '../components/button.tsx';
import { Callout } from '../components/callout.tsx';
import { Row, Stack } from '../components/layout.tsx';
import { openModel } from '../files/open-model.ts';
import { showError } from '../stores/toasts.ts';
import { baseName } from '../text/paths.ts';
import styles from './welcome.module.css';

export function FailedOpen({ state }: { readonly state: Extract<DocumentState, { status: 'failed' }> }) {
  const { path, failure, fault } = state;
  return (
    <Stack role="alert" gap={16} className={styles.failed}>
      <Row gap={12}>
        <FileX size={26} strokeWidth={1.6} aria-hidden />
        <div>
          <h1>{baseName(path) || path} could not be opened</h1>
          <p className="mono muted">{path}</p>
        </div>
      </Row>
      <p>{fault?.explanation ?? failure.message}</p>
      {fault && (
        <Callout tone="info" title="What to do">
          {fault.advice}
        </Callout>
      )}
      <Row wrap>
        <Button variant="primary" icon={FolderOpen} onClick={() => runCommand('file.open')}>
          Open another model…
        </Button>
        <Button icon={RotateCw} onClick={() => openModel(path).catch(showError)}>
          Try again
        </Button>
        <Button variant="ghost" onClick={() => runCommand('file.close')}>
          Back to the start
        </Button>
      </Row>
    </Stack>
  );
}
