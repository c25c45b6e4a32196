import type { ReactNode } from 'react';
import { releaseName } from '../../../../app/runtime/tensorrt/installations/installation.ts';
import type { InstallationReport, MachineReport } from '../../../../app/tasks/doctor/contract.ts';
import {
  installationRows,
  machineRows,
  standingOf,
  type Row as FactRow,
} from '../../../../app/tasks/doctor/report-rows.ts';
import { Button } from '../../../components/button.tsx';
import { Callout } from '../../../components/callout.tsx';
import { EmptyState } from '../../../components/empty-state.tsx';
import { Properties, Row, Spacer, Stack } from '../../../components/layout.tsx';
import { Badge } from '../../../components/status.tsx';
import { call } from '../../../host/client.ts';
import type { Answer } from '../../../host/use-call.ts';
import { showError } from '../../../stores/toasts.ts';
import { formatCount } from '../../../text/format.ts';
import { useTensorRT } from '../store.ts';
import styles from '../tensorrt.module.css';
import { FindingCard } from './finding-card.tsx';

interface CardProps {
  readonly title: string;
  readonly aside?: ReactNode;
  readonly rows: readonly FactRow[];
  readonly findings: MachineReport['findings'];
}

function Card({ title, aside, rows, findings }: CardProps) {
  return (
    <section aria-label={title} className={styles.card}>
      <Row>
        <h3>{title}</h3>
        {aside}
      </Row>
      <Properties rows={rows} />
      {findings.map((finding) => (
        <FindingCard key={finding.title + finding.explanation} finding={finding} />
      ))}
    </section>
  );
}

function InstallationState({
  installation,
  report,
}: {
  readonly installation: InstallationReport;
  readonly report: MachineReport;
}) {
  const { id, parses } = installation;
  const { tone, label } = standingOf(installation, report);
  const inUse = useTensorRT(({ toolchain }) => toolchain?.installation?.id === id);
  return (
    <>
      <Badge tone={tone}>{label}</Badge>
      {inUse && <Badge tone="info">In use</Badge>}
      <Spacer />
      {parses && !inUse && (
        <Button size="small" onClick={() => call('tensorrt.choose', { id }).catch(showError)}>
          Use
        </Button>
      )}
    </>
  );
}

export function MachineView({
  answer: { value: report, failure },
}: {
  readonly answer: Answer<MachineReport>;
}) {
  if (failure) return <Callout tone="error">{failure.message}</Callout>;
  if (!report) {
    return (
      <EmptyState title="Examining this machine…">
        Each installation is loaded, and parses a small model.
      </EmptyState>
    );
  }
  const about = (id: string | null) => report.findings.filter(({ installation }) => installation === id);
  const count = report.findings.length;
  const summary = (
    <Badge tone={count > 0 ? 'warning' : 'success'}>
      {count > 0 ? formatCount(count, 'finding') : 'Nothing is wrong'}
    </Badge>
  );
  return (
    <Stack gap={10}>
      <Card title="This machine" aside={summary} rows={machineRows(report)} findings={about(null)} />
      {report.installations
        .toSorted((a, b) => Number(b.isDefault) - Number(a.isDefault))
        .map((each) => (
          <Card
            key={each.id}
            title={releaseName(each)}
            aside={<InstallationState installation={each} report={report} />}
            rows={installationRows(each)}
            findings={about(each.id)}
          />
        ))}
    </Stack>
  );
}
