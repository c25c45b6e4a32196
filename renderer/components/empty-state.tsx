import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import styles from './empty-state.module.css';
import { Stack } from './layout.tsx';
import { Spinner } from './progress.tsx';
import type { Tone } from './status.tsx';

interface EmptyStateProps {
  /** Without one it shows a spinner. */
  readonly icon?: LucideIcon;
  readonly tone?: Tone;
  readonly title: string;
  readonly actions?: ReactNode;
  readonly children?: ReactNode;
}

export function EmptyState({ icon: Icon, tone = 'neutral', title, actions, children }: EmptyStateProps) {
  return (
    <Stack gap={4} className={styles.empty}>
      <div data-tone={tone} className={styles.icon}>
        {Icon ? <Icon size={18} aria-hidden /> : <Spinner size={18} />}
      </div>
      <strong>{title}</strong>
      {children && <div className={styles.text}>{children}</div>}
      {actions && <div className={styles.actions}>{actions}</div>}
    </Stack>
  );
}
