import { ArrowUpDown, FileDiff, X } from 'lucide-react';
import { useMemo, useState } from 'react';
import type { ChangeKind, ModelDiff } from '../../../app/tasks/diff/contract.ts';
import {
  CHANGE_KINDS,
  countKinds,
  describeNotCompared,
  summariseDiff,
} from '../../../app/tasks/diff/summary.ts';
import { Button, IconButton, LinkButton } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { SearchInput, Select } from '../../components/fields.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Properties, Row, Stack } from '../../components/layout.tsx';
import { useGraphMarks } from '../../graph/graph-api.ts';
import panels from '../../panels/panels.module.css';
import { forgetJob, isRunning, type Job, useJob } from '../../stores/jobs.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { showError } from '../../stores/toasts.ts';
import { formatNumber } from '../../text/format.ts';
import { baseName, folderOf } from '../../text/paths.ts';
import { chooseAndDiff, diffWith, diffWithFile } from './actions.ts';
import { ChangeList, showDiff, useDiffOnGraph } from './change-list.tsx';
import { makeDiffView } from './diff-view.ts';
import styles from './diff.module.css';

const KIND_LABELS = { changed: 'Changed', added: 'Added', removed: 'Removed' };

export function DiffPanel({ model }: { readonly model: ModelView }) {
  const job = useJob('diff.run');
  if (job?.result) return <Result key={job.id} model={model} job={job} diff={job.result} />;
  const actions = (
    <Stack gap={6}>
      <Button variant="primary" onClick={() => chooseAndDiff().catch(showError)}>
        Choose another model…
      </Button>
      {model.document.edited && <Button onClick={diffWithFile}>Show my changes to the file</Button>}
    </Stack>
  );
  return (
    <>
      <JobView job={job} className={styles.block} />
      {!isRunning(job) && (
        <EmptyState icon={FileDiff} title="What changed between two models?" actions={actions}>
          Added, removed and changed nodes, weights, inputs and outputs are listed and marked on the graph. A
          new name alone is no change.
        </EmptyState>
      )}
    </>
  );
}

interface ResultProps {
  readonly model: ModelView;
  readonly job: Job<'diff.run'>;
  readonly diff: ModelDiff;
}

function Result({ model, job, diff }: ResultProps) {
  const { path, open } = job.params;
  const own = model.document.edited ? 'The working copy' : model.document.name;
  const other =
    baseName(path) === own ? `${baseName(folderOf(path).replace(/[\\/]$/, ''))}/${own}` : baseName(path);
  const [before, after] = open === 'before' ? [own, other] : [other, own];
  const title = `${before} → ${after}`;
  const view = useMemo(() => makeDiffView(diff, open, title), [diff, open, title]);
  useDiffOnGraph(view);
  const isHidden = useGraphMarks(({ overlay }) => overlay !== view.overlay) && view.overlay.marks.size > 0;

  const [kind, setKind] = useState<ChangeKind | 'all'>('all');
  const [query, setQuery] = useState('');
  const changes = useMemo(() => {
    const wanted = query.trim().toLowerCase();
    return diff.changes.filter(
      (change) =>
        (kind === 'all' || change.kind === kind) &&
        [change.name, change.op, ...change.details.map(({ text }) => text)].some((text) =>
          text.toLowerCase().includes(wanted),
        ),
    );
  }, [diff, kind, query]);
  const counts = countKinds(diff.changes);
  const kinds = CHANGE_KINDS.filter((each) => counts[each] > 0).map((value) => ({
    value,
    label: `${KIND_LABELS[value]} (${formatNumber(counts[value])})`,
  }));

  return (
    <>
      <Stack className={styles.block} role="status" aria-label="Diff">
        <Row gap={2} className={styles.sides}>
          <Properties
            rows={[
              ['Before', before],
              ['After', after],
            ]}
          />
          <IconButton
            icon={ArrowUpDown}
            size="small"
            label="Swap the two"
            onClick={() => diffWith(path, open === 'before' ? 'after' : 'before')}
          />
          <IconButton icon={X} size="small" label="Close the diff" onClick={() => forgetJob(job)} />
        </Row>
        <p>
          {summariseDiff(diff)}{' '}
          {isHidden && <LinkButton onClick={() => showDiff(view)}>Show on the graph</LinkButton>}
        </p>
        {diff.notCompared && <Callout tone="warning">{describeNotCompared(diff.notCompared)}</Callout>}
      </Stack>
      {diff.changes.length > 0 && (
        <>
          <div className={panels.toolbar}>
            <SearchInput
              aria-label="Filter the changes"
              placeholder="Filter"
              value={query}
              onChange={setQuery}
            />
            <Select<typeof kind>
              aria-label="Kind of change"
              value={kind}
              options={[{ value: 'all', label: 'All' }, ...kinds]}
              onChange={setKind}
            />
          </div>
          {changes.length === 0 && <p className={panels.note}>No change fits the filter.</p>}
          <div className={panels.fillList}>
            {changes.length > 0 && <ChangeList view={view} changes={changes} />}
          </div>
        </>
      )}
    </>
  );
}
