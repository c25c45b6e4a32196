import { FileCode, Save, Server, TriangleAlert } from 'lucide-react';
import { useState } from 'react';
import { CALLER_KINDS, CALLER_TITLES, type CallerKind } from '../../../app/tasks/callers/contract.ts';
import { Button } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { CodeBlock } from '../../components/code.tsx';
import { CancelOrSubmit, Dialog } from '../../components/dialog.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { JobView, useDialogJob } from '../../components/job-view.tsx';
import { Row, Stack } from '../../components/layout.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { PathField } from '../../files/path-field.tsx';
import { useCall } from '../../host/use-call.ts';
import { showDialog } from '../../stores/dialogs.ts';
import { isRunning, startJob } from '../../stores/jobs.ts';
import { baseName, replaceExtension } from '../../text/paths.ts';
import styles from './export.module.css';

export function CallerButtons({ enginePath }: { readonly enginePath: string }) {
  const open = (kind: CallerKind) =>
    showDialog((close) => <CallerDialog enginePath={enginePath} kind={kind} onClose={close} />);
  return (
    <Stack role="group" aria-label="Code that runs it" gap={6}>
      <h3>Code that runs it</h3>
      <Row wrap gap={6}>
        {CALLER_KINDS.map((kind) => (
          <Button key={kind} icon={kind === 'triton' ? Server : FileCode} onClick={() => open(kind)}>
            {CALLER_TITLES[kind]}…
          </Button>
        ))}
      </Row>
    </Stack>
  );
}

interface Props {
  readonly enginePath: string;
  readonly kind: CallerKind;
  readonly onClose: () => void;
}

function CallerDialog({ enginePath, kind, onClose }: Props) {
  const { value: caller, failure } = useCall('build.caller', { enginePath, kind });
  const { job, close } = useDialogJob('build.saveCaller', onClose);
  const [folder, setFolder] = useState(replaceExtension(enginePath, `-${kind}`));
  const [picked, setPicked] = useState('');
  const file = caller?.files.find(({ name }) => name === picked) ?? caller?.files[0];
  const canSave = caller !== null && folder.trim() !== '' && !isRunning(job);
  const save = () =>
    canSave &&
    void startJob('build.saveCaller', { enginePath, kind, folder }, `Saving the ${CALLER_TITLES[kind]}`);
  const footer = (
    <CancelOrSubmit icon={Save} disabled={!canSave} onCancel={close}>
      Save the folder
    </CancelOrSubmit>
  );
  return (
    <Dialog
      title={CALLER_TITLES[kind]}
      description={`For ${baseName(enginePath)}`}
      width={820}
      footer={footer}
      onSubmit={save}
      onClose={close}
    >
      {failure && (
        <EmptyState icon={TriangleAlert} tone="warning" title="It cannot be written for this engine">
          {failure.message}
        </EmptyState>
      )}
      {!caller && !failure && <EmptyState title="Reading the engine’s record" />}
      {caller && file && (
        <>
          <Stack gap={6} className={styles.listing}>
            <Row>
              <Tabs
                label="Files"
                tabs={caller.files.map(({ name }) => ({ id: name, label: baseName(name) }))}
                value={file.name}
                onChange={setPicked}
              />
            </Row>
            <CodeBlock key={file.name} label={baseName(file.name)}>
              {file.text}
            </CodeBlock>
          </Stack>
          {caller.notes.length > 0 && (
            <Callout>
              {caller.notes.map((note) => (
                <p key={note}>{note}</p>
              ))}
            </Callout>
          )}
          <PathField
            label={`Save to a new or empty folder${caller.engineCopy ? ', with a copy of the engine' : ''}`}
            value={folder}
            request={{ mode: 'folder', title: 'Choose an empty folder', extensions: [] }}
            onChange={setFolder}
          />
          <JobView job={job} hasCancel={false} />
        </>
      )}
    </Dialog>
  );
}
