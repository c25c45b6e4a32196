import { Unplug } from 'lucide-react';
import { runCommand } from '../commands/registry.ts';
import { Button } from '../components/button.tsx';
import { EmptyState } from '../components/empty-state.tsx';
import { EnginePage } from '../features/export/engine-file.tsx';
import { contributions } from '../features/registry.ts';
import { Slot } from '../features/slot.tsx';
import { DropTarget } from '../files/drop-target.tsx';
import { useConnection } from '../host/client.ts';
import { useDocument } from '../stores/document.ts';
import { useSession } from '../stores/session.ts';
import { baseName } from '../text/paths.ts';
import { FailedOpen } from '../welcome/failed-open.tsx';
import { Welcome } from '../welcome/welcome.tsx';
import { Header } from './header.tsx';
import { Dialogs, Toasts } from './overlays.tsx';
import styles from './shell.module.css';
import { Workbench } from './workbench.tsx';

export function App() {
  const model = useDocument((document) => document.model);
  return (
    <div className={styles.window}>
      <Header />
      <Slot parts={contributions('banners')} props={{}} />
      {model ? (
        <Workbench model={model} />
      ) : (
        <main data-region className={styles.page}>
          <WithoutModel />
        </main>
      )}
      <DropTarget />
      <Dialogs />
      <Toasts />
    </div>
  );
}

function WithoutModel() {
  const connection = useConnection(({ status }) => status);
  const hasStarted = useSession(({ info }) => info !== null);
  const state = useDocument((document) => document.state);

  if (connection === 'refused' || connection === 'lost') {
    const title = connection === 'lost' ? 'The connection to trtscope was lost' : 'trtscope does not answer';
    return (
      <EmptyState icon={Unplug} tone="error" title={title}>
        Trying again… Check that <code>trtscope serve</code> is running, and that this is the address that it
        printed: the token in it changes with every start.
      </EmptyState>
    );
  }
  if (state.status === 'failed')
    return state.fault?.isEngine ? <EnginePage path={state.path} /> : <FailedOpen state={state} />;
  if (state.status === 'empty') return hasStarted && <Welcome />;
  const name = state.status === 'open' ? state.document.name : baseName(state.path);
  return (
    <div role="status" className={styles.opening}>
      <EmptyState
        title={`Opening ${name}`}
        actions={<Button onClick={() => runCommand('file.close')}>Cancel</Button>}
      />
    </div>
  );
}
