import type { Finding, LogFinding } from '../../../../app/tasks/doctor/log/finding.ts';
import { Callout } from '../../../components/callout.tsx';
import { Stack } from '../../../components/layout.tsx';
import styles from '../tensorrt.module.css';

export function FindingCard({ finding }: { readonly finding: Finding | LogFinding }) {
  return (
    <Callout tone={finding.severity} title={finding.title}>
      <Stack gap={6}>
        {'evidence' in finding && (
          <code className={styles.evidence}>
            <span className="muted">Line {finding.logLine}</span> {finding.evidence}
          </code>
        )}
        <p>{finding.explanation}</p>
        <p>
          <strong>What to do.</strong> {finding.advice}
        </p>
      </Stack>
    </Callout>
  );
}
