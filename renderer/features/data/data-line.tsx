import { Database } from 'lucide-react';
import { LinkButton } from '../../components/button.tsx';
import { showDialog } from '../../stores/dialogs.ts';
import { DataDialog } from './data-dialog.tsx';
import styles from './data.module.css';
import { useData } from './store.ts';

export function showDataDialog(): void {
  showDialog((close) => <DataDialog onClose={close} />);
}

/** Says which inputs a run, a proof or a build will use, and leads to the one place where they are chosen. */
export function DataLine({ lead = 'On' }: { readonly lead?: string }) {
  const status = useData((state) => state.status);
  if (!status) return null;
  const { choice, description, reason } = status;
  return (
    <p role="group" aria-label="Data" className={styles.line} data-faulty={reason ? '' : undefined}>
      <Database size={13} aria-hidden />
      <span>
        {reason ?? `${lead} ${description ?? 'made-up inputs'}.`}{' '}
        <LinkButton onClick={showDataDialog}>{choice ? 'Change the data…' : 'Choose real data…'}</LinkButton>
      </span>
    </p>
  );
}

export function DataStatusItem() {
  const status = useData((state) => state.status);
  if (!status) return null;
  const { description, reason } = status;
  return (
    <button
      type="button"
      className={styles.statusItem}
      data-faulty={reason ? '' : undefined}
      title={reason ?? 'The inputs for runs, proofs and builds'}
      onClick={showDataDialog}
    >
      <Database size={12} aria-hidden />
      <span className="truncate">
        {reason ? 'The data cannot be used' : (description ?? 'Made-up inputs')}
      </span>
    </button>
  );
}
