import { Scissors } from 'lucide-react';
import { useState } from 'react';
import { formatError } from '../../../app/runtime/measure/format-error.ts';
import type { ComparisonView } from '../../../app/session/api/values.ts';
import { Button, LinkButton } from '../../components/button.tsx';
import { CodeBlock } from '../../components/code.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Row, Section, Stack } from '../../components/layout.tsx';
import { Name } from '../../panels/node-list.tsx';
import { isRunning, useJob } from '../../stores/jobs.ts';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import { selectNode, useSelection } from '../../stores/selection.ts';
import { showError } from '../../stores/toasts.ts';
import { formatNumber } from '../../text/format.ts';
import { reproduce } from './actions.ts';
import styles from './values.module.css';

const FIRST_SHOWN = 5;

interface CulpritsProps {
  readonly model: ModelView;
  readonly comparison: ComparisonView;
}

export function Culprits({ model, comparison: { culprits, verdict } }: CulpritsProps) {
  const [showsAll, setShowsAll] = useState(false);
  const selected = useSelection(({ selection }) => (selection?.kind === 'node' ? selection.id : null));
  if (culprits.length === 0) return null;
  const shown = showsAll ? culprits : culprits.slice(0, FIRST_SHOWN);
  const title = verdict === 'matches' ? 'The nodes that add the most error' : 'Culprits';
  return (
    <Section title={title} aside="Added error">
      <ol aria-label={title} className={styles.culprits}>
        {shown.map(({ path, addedError, explanation }, at) => {
          const node = path.at(-1)!;
          return (
            <li key={at} data-selected={node === selected || undefined}>
              <button type="button" onClick={() => selectNode(node)}>
                <Row gap={6}>
                  <span className="muted">{at + 1}</span>
                  <Name>{path.map((id) => nodeName(model.graph, id)).join(' › ')}</Name>
                  <strong>{formatError(addedError)}</strong>
                </Row>
                <span>{explanation}</span>
              </button>
              {(at === 0 || node === selected) && <Reproduce model={model} culprit={at} />}
            </li>
          );
        })}
      </ol>
      {shown.length < culprits.length && (
        <LinkButton onClick={() => setShowsAll(true)}>
          Show {formatNumber(culprits.length - shown.length)} more
        </LinkButton>
      )}
    </Section>
  );
}

function Reproduce({ model, culprit }: { readonly model: ModelView; readonly culprit: number }) {
  const latest = useJob('values.reproduce');
  const job = latest?.params.revision === model.revision && latest.params.culprit === culprit ? latest : null;
  if (job?.result) {
    const { folder, command, error } = job.result;
    return (
      <Stack role="status" gap={6}>
        <strong>The small model is saved</strong>
        <p>
          <span className="mono">{folder}</span> has this node of both sides, and its inputs.{' '}
          {error === null ? 'The two could not be compared.' : `Their error is ${formatError(error)}.`} In
          that folder, run:
        </p>
        <CodeBlock label="the command">{command}</CodeBlock>
      </Stack>
    );
  }
  return (
    <>
      <JobView job={job} />
      {!isRunning(job) && (
        <Row>
          <Button size="small" icon={Scissors} onClick={() => reproduce(culprit).catch(showError)}>
            Save as a small model…
          </Button>
        </Row>
      )}
    </>
  );
}
