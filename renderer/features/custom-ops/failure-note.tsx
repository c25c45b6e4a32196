import { Callout } from '../../components/callout.tsx';
import styles from './custom-ops.module.css';

/** Inside a dialog, where a toast would lie behind it. The message may have several lines. */
export function FailureNote({ message }: { readonly message: string | null }) {
  if (!message) return null;
  return (
    <Callout tone="error">
      <span role="alert" className={styles.lines}>
        {message}
      </span>
    </Callout>
  );
}
