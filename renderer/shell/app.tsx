import { Row, Spacer } from '../components/layout.tsx';
import { contributions } from '../features/registry.ts';
import { Slot } from '../features/slot.tsx';
import { useDocument } from '../stores/document.ts';
import { Dialogs, Toasts } from './overlays.tsx';
import styles from './shell.module.css';
import { Workbench } from './workbench.tsx';

export function App() {
  const model = useDocument((document) => document.model);
  return (
    <div className={styles.window}>
      <Row>
        <Slot parts={contributions('headerStart')} props={{}} />
        <Spacer />
        <Slot parts={contributions('headerEnd')} props={{}} />
      </Row>
      <Slot parts={contributions('banners')} props={{}} />
      {model && <Workbench model={model} />}
      <Dialogs />
      <Toasts />
    </div>
  );
}
