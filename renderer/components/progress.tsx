import { LoaderCircle } from 'lucide-react';
import styles from './progress.module.css';

export function Spinner({ size = 14 }: { readonly size?: number }) {
  return <LoaderCircle size={size} className={styles.spinner} aria-hidden />;
}

interface ProgressBarProps {
  readonly label: string;
  /** From 0 to 1; null when the amount of work is not known. */
  readonly value: number | null;
}

export function ProgressBar({ label, value }: ProgressBarProps) {
  const percent = value === null ? undefined : Math.round(Math.min(Math.max(value, 0), 1) * 100);
  return (
    <div role="progressbar" aria-label={label} aria-valuenow={percent} className={styles.track}>
      {percent === undefined ? (
        <div key="unknown" className={styles.sweep} />
      ) : (
        <div key="known" className={styles.fill} style={{ width: `${percent}%` }} />
      )}
    </div>
  );
}
