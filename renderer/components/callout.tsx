import type { ReactNode } from 'react';
import styles from './callout.module.css';
import { ToneIcon, type Tone } from './status.tsx';

interface CalloutProps {
  readonly tone?: Tone;
  readonly title?: ReactNode;
  readonly actions?: ReactNode;
  readonly children?: ReactNode;
}

export function Callout({ tone = 'neutral', title, actions, children }: CalloutProps) {
  return (
    <div data-tone={tone} className={styles.callout}>
      <ToneIcon tone={tone} />
      <div className={styles.body}>
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
        {actions && <div className={styles.actions}>{actions}</div>}
      </div>
    </div>
  );
}

/** A strip across the window, under the header. */
export function Banner({ tone = 'info', actions, children }: Omit<CalloutProps, 'title'>) {
  return (
    <div role={tone === 'error' ? 'alert' : 'status'} data-tone={tone} className={styles.banner}>
      <ToneIcon tone={tone} />
      <div className={styles.body}>
        <div>{children}</div>
      </div>
      {actions}
    </div>
  );
}
