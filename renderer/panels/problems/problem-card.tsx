import { ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { formatNumber } from '../../text/format.ts';
import styles from './problems.module.css';

interface ProblemCardProps {
  readonly icon: ReactNode;
  readonly title: string;
  readonly subtitle?: string;
  readonly count: number;
  /** It follows this until the user folds or unfolds it. */
  readonly suggestOpen: boolean;
  readonly children: ReactNode;
}

interface ProblemRowProps extends Pick<ProblemCardProps, 'icon' | 'title' | 'children'> {
  readonly subtitle: ReactNode;
  readonly selected: boolean;
  readonly onSelect: () => void;
}

/** A problem with nothing to unfold. `children` is a `Row` of actions. */
export function ProblemRow({ icon, title, subtitle, selected, onSelect, children }: ProblemRowProps) {
  return (
    <li className={styles.card}>
      <button type="button" aria-current={selected} className={styles.cardTitle} onClick={onSelect}>
        {icon}
        <span>
          <strong>{title}</strong> <small>{subtitle}</small>
        </span>
      </button>
      <div className={styles.rowActions}>{children}</div>
    </li>
  );
}

export function ProblemCard({ icon, title, subtitle, count, suggestOpen, children }: ProblemCardProps) {
  const [chosen, setChosen] = useState<boolean | null>(null);
  // Once open it stays so: a card that folded by itself would move the next row from under the pointer.
  if (suggestOpen && chosen === null) setChosen(true);
  const open = chosen ?? false;
  return (
    <li className={styles.card}>
      <button
        type="button"
        aria-expanded={open}
        className={styles.cardTitle}
        onClick={() => setChosen(!open)}
      >
        {icon}
        <span>
          <strong>{title}</strong> {subtitle && <small>{subtitle}</small>}
        </span>{' '}
        {count > 0 && <span className={styles.count}>{formatNumber(count)}</span>}
        <ChevronRight size={14} aria-hidden />
      </button>
      {open && <div className={styles.cardBody}>{children}</div>}
    </li>
  );
}
