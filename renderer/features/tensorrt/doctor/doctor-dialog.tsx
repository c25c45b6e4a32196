import { useState } from 'react';
import { CopyButton } from '../../../components/code.tsx';
import { Dialog } from '../../../components/dialog.tsx';
import { Row, Spacer, Stack } from '../../../components/layout.tsx';
import { Tabs } from '../../../components/tabs.tsx';
import { useCall } from '../../../host/use-call.ts';
import styles from '../tensorrt.module.css';
import { LogView } from './log-view.tsx';
import { MachineView } from './machine-view.tsx';

const TABS = [
  { id: 'machine', label: 'This machine' },
  { id: 'log', label: 'Explain a log' },
] as const;

export type DoctorTab = (typeof TABS)[number]['id'];

/** A dialog and not a side panel, since it is needed most when no model can be checked. */
export function DoctorDialog({
  first,
  onClose,
}: {
  readonly first: DoctorTab;
  readonly onClose: () => void;
}) {
  const [tab, setTab] = useState(first);
  const examination = useCall('doctor.examine', tab === 'machine' || first === 'machine' ? {} : null);
  return (
    <Dialog title="Doctor" width={760} onClose={onClose}>
      <Stack gap={12} className={styles.doctor}>
        <Row>
          <Tabs label="What to examine" tabs={TABS} value={tab} onChange={setTab} />
          <Spacer />
          {tab === 'machine' && examination.value && (
            <CopyButton
              label="Copy the report as JSON"
              text={() => JSON.stringify(examination.value, null, 2)}
            />
          )}
        </Row>
        {tab === 'machine' ? <MachineView answer={examination} /> : <LogView />}
      </Stack>
    </Dialog>
  );
}
