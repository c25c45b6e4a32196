import type { NodeId } from '../../app/model/onnx/model-index.ts';
import type { CheckResult } from '../../app/tasks/check/result/contract.ts';
import { STATUS_LOOKS, StatusIcon, type Status } from '../components/status.tsx';
import { shownStatus } from '../stores/check.ts';
import { formatNumber } from '../text/format.ts';
import styles from './panels.module.css';

export type Tally = readonly (readonly [Status, number])[];

/** Worst first, without the statuses that no node has. */
export function tallyStatuses(result: CheckResult | null, nodes: Iterable<NodeId>): Tally {
  const counts: Record<Status, number> = { unsupported: 0, unchecked: 0, supported: 0, pending: 0 };
  for (const node of nodes) counts[shownStatus(result, node)]++;
  return (Object.entries(counts) as [Status, number][]).filter(([, count]) => count > 0);
}

export function StatusTally({ tally, named }: { readonly tally: Tally; readonly named?: boolean }) {
  return (
    <span className={styles.tally}>
      {tally.map(([status, count]) => (
        <span key={status}>
          <StatusIcon status={status} size={12} />
          {formatNumber(count)}
          {named && <span className="muted">{status === 'pending' ? 'without a verdict' : status}</span>}
        </span>
      ))}
    </span>
  );
}

export function StatusBar({ tally }: { readonly tally: Tally }) {
  return (
    <div aria-hidden className={styles.statusBar}>
      {tally.map(([status, count]) => (
        <span key={status} data-tone={STATUS_LOOKS[status].tone} style={{ flex: count }} />
      ))}
    </div>
  );
}
