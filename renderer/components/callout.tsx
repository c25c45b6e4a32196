import type { ReactNode } from 'react';
import styles from './callout.module.css';
import { Row, Stack } from './layout.tsx';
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
      <Stack gap={3} className={styles.body}>
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
        {actions && (
          <Row gap={6} wrap className={styles.actions}>
            {actions}
          </Row>
        )}
      </Stack>
    </div>
  );
}

/** A strip across the window, under the header. */
export function Banner({ tone = 'info', actions, children }: Omit<CalloutProps, 'title'>) {
  return (
    <div role={tone === 'error' ? 'alert' : 'status'} data-tone={tone} className={styles.banner}>
      <ToneIcon tone={tone} />
      <Stack gap={3} className={styles.body}>
        <div>{children}</div>
      </Stack>
      {actions}
    </div>
  );
}
