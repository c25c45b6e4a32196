import { Hammer } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { libraryName } from '../../../app/runtime/tensorrt/installations/installation.ts';
import type { CheckResult, TrialInput } from '../../../app/tasks/check/result/contract.ts';
import { runCommand } from '../../commands/registry.ts';
import { Button } from '../../components/button.tsx';
import { Disclosure, Properties, Row, Stack } from '../../components/layout.tsx';
import { ProgressBar, Spinner } from '../../components/progress.tsx';
import { StatusIcon } from '../../components/status.tsx';
import { contributions } from '../../features/registry.ts';
import { Slot } from '../../features/slot.tsx';
import { useCheck } from '../../stores/check.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { formatDuration } from '../../text/format.ts';
import { buildSummary, parseSummary, type StageSummary } from '../../text/verdict.ts';
import { StatusBar, StatusTally, tallyStatuses } from '../status-tally.tsx';
import styles from './problems.module.css';

export function VerdictCard({ model, result }: { readonly model: ModelView; readonly result: CheckResult }) {
  const tally = useMemo(() => tallyStatuses(result, result.nodeStates.keys()), [result]);
  const parse = parseSummary(result);
  const progress = useCheck((check) => check.progress);
  const build = buildSummary(result, progress);
  const { tensorrt } = result;
  const answeredBy = (milliseconds: number) =>
    tensorrt ? `${libraryName(tensorrt)} · ${formatDuration(milliseconds)}` : '';
  const wasTried = result.build.outcome !== 'not-tried';
  const tryButton = (
    <Button size="small" icon={Hammer} onClick={() => runCommand('check.tryBuild')}>
      {wasTried ? 'Try again' : 'Try a build'}
    </Button>
  );
  return (
    <div className={styles.verdict}>
      <Stage summary={parse} source={answeredBy(result.parse.milliseconds)} />
      {tensorrt && (
        <Stage
          summary={build}
          source={
            wasTried ? answeredBy(result.build.milliseconds) : 'The builder can refuse what the parser takes.'
          }
          action={!progress && tryButton}
        >
          {!build.running && result.build.profile.length > 0 && <Profile inputs={result.build.profile} />}
        </Stage>
      )}
      {tensorrt && tally.length > 1 && (
        <Stack gap={5}>
          <StatusBar tally={tally} />
          <StatusTally tally={tally} named />
        </Stack>
      )}
      <VerdictActions model={model} />
    </div>
  );
}

export function VerdictActions({ model }: { readonly model: ModelView }) {
  return (
    <Row wrap gap={6}>
      <Slot parts={contributions('verdictActions')} props={{ model }} />
    </Row>
  );
}

interface StageProps {
  readonly summary: StageSummary;
  readonly source: string;
  readonly action?: ReactNode;
  readonly children?: ReactNode;
}

function Stage({ summary: { status, running, headline, reason }, source, action, children }: StageProps) {
  return (
    <div className={styles.stage}>
      {running ? <Spinner size={16} /> : <StatusIcon status={status} size={16} />}
      <strong>{headline}</strong>
      {running ? (
        <Button size="small" onClick={() => runCommand('check.cancel')}>
          Cancel
        </Button>
      ) : (
        action
      )}
      <div>
        {running ? <Progress /> : <small>{source}</small>}
        {reason && <p>{reason}</p>}
        {children}
      </div>
    </div>
  );
}

function Progress() {
  const progress = useCheck((check) => check.progress);
  return (
    <>
      <small className="truncate">{progress?.text}</small>
      <ProgressBar label={progress?.text ?? 'Working'} value={progress?.fraction ?? null} />
    </>
  );
}

function Profile({ inputs }: { readonly inputs: readonly TrialInput[] }) {
  const describe = ({ kind, min, opt, max }: TrialInput) => {
    const join = (numbers: readonly number[]) => numbers.join(kind === 'shape' ? '×' : ', ');
    return `${kind === 'values' ? 'values ' : ''}${join(min)} to ${join(max)}, tuned for ${join(opt)}`;
  };
  return (
    <Disclosure
      title={inputs.some(({ source }) => source === 'trial') ? 'With trial sizes' : 'With your sizes'}
    >
      <Properties rows={inputs.map((input) => [input.name, describe(input)])} />
    </Disclosure>
  );
}
