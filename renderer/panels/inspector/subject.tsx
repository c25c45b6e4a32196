import type { ReactNode } from 'react';
import { CopyButton } from '../../components/code.tsx';
import { Row } from '../../components/layout.tsx';
import styles from './inspector.module.css';

interface SubjectProps {
  readonly title: string;
  readonly badge?: ReactNode;
  /** The name in the file, to be read and copied. */
  readonly name?: string;
  readonly children?: ReactNode;
}

/** The top of the inspector: what is selected. */
export function Subject({ title, badge, name, children }: SubjectProps) {
  return (
    <div className={styles.subject}>
      <Row>
        <h3>{title}</h3>
        {badge}
      </Row>
      {name && (
        <div className={styles.fullName}>
          <code>{name}</code>
          <CopyButton text={name} label="Copy the name" />
        </div>
      )}
      {children}
    </div>
  );
}
