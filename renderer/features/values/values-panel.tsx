import { Activity, ArrowUpDown, GitCompareArrows, Play, Table2 } from 'lucide-react';
import { useMemo } from 'react';
import type { Against } from '../../../app/session/api/values.ts';
import { runCommand } from '../../commands/registry.ts';
import { Button, IconButton } from '../../components/button.tsx';
import { Callout } from '../../components/callout.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { Checkbox } from '../../components/fields.tsx';
import { JobView } from '../../components/job-view.tsx';
import { Properties, Row, Spacer, Stack } from '../../components/layout.tsx';
import { MenuButton } from '../../components/menu.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { useGraphMarks } from '../../graph/graph-api.ts';
import { isRunning, useJob, useJobs } from '../../stores/jobs.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { showPanel } from '../../stores/panels.ts';
import { describeComputer, useValues, type Values } from '../../stores/values.ts';
import { DataLine } from '../data/data-line.tsx';
import { exportedEngine, runModel } from './actions.ts';
import { Culprits } from './culprits.tsx';
import { DepthPlot } from './depth-plot.tsx';
import { measureOf } from './measures.ts';
import { showMeasure, useMeasure } from './overlay.ts';
import { RangeSummary, Stops, Verdict } from './summaries.tsx';
import styles from './values.module.css';

const MEASURES = [
  { id: 'error', label: 'Error' },
  { id: 'added', label: 'Added error' },
  { id: 'range', label: 'Range' },
] as const;

export function ValuesPanel({ model }: { readonly model: ModelView }) {
  const job = useJob('values.run');
  const values = useValues((state) => state.values);
  const against = job?.params.against ?? null;
  const hasEngine = useJobs(() => exportedEngine() !== null);
  const comparisons = [
    { label: 'Its FP16 form', run: () => runCommand('values.compareFp16') },
    ...(model.document.edited
      ? [{ label: 'The file as opened', run: () => runCommand('values.compareOriginal') }]
      : []),
    { label: 'Another model…', run: () => runCommand('values.compare') },
    ...(hasEngine ? [{ label: 'The exported engine', run: () => runCommand('values.compareExported') }] : []),
    { label: 'An engine file…', run: () => runCommand('values.compareEngine') },
  ];
  return (
    <>
      <Stack className={styles.block}>
        <DataLine />
        <JobView job={job} />
        {!isRunning(job) && (
          <Row wrap gap={6}>
            <Button
              aria-label="Run the model"
              variant={values ? 'default' : 'primary'}
              icon={Play}
              onClick={() => void runModel()}
            >
              Run
            </Button>
            <MenuButton label="Compare with" icon={GitCompareArrows} items={comparisons}>
              Compare with
            </MenuButton>
          </Row>
        )}
        {job?.result && !values && (
          <Callout
            tone="warning"
            title="The last run no longer holds"
            actions={
              <Button size="small" onClick={() => void runModel(against)}>
                Run it again
              </Button>
            }
          >
            Its data{against && 'path' in against && ', or the file that it compared with,'} has changed
            since.
          </Callout>
        )}
      </Stack>
      {values && <Result key={job?.id} model={model} values={values} against={against} />}
      {!values && !job?.result && !isRunning(job) && (
        <EmptyState icon={Activity} title="Why is the answer wrong?">
          Run the model to see the values of every tensor, and which would overflow FP16. Compare it with
          another to find the node where an error starts. The run needs no GPU.
        </EmptyState>
      )}
    </>
  );
}

interface ResultProps {
  readonly model: ModelView;
  readonly values: Values;
  readonly against: Against | null;
}

function Result({ model, values, against }: ResultProps) {
  const { comparison, inputs } = values;
  const { id, overlay } = useMeasure();
  const isOnGraph = useGraphMarks((marks) => overlay !== null && marks.overlay === overlay);
  const measure = useMemo(() => measureOf(values, id), [values, id]);
  return (
    <>
      <Stack role="status" aria-label="Result" className={styles.block}>
        {comparison && (
          <>
            <Row gap={2} className={styles.sides}>
              <Properties
                rows={[
                  ['Reference', comparison.reference],
                  ['Compared', comparison.other],
                ]}
              />
              {against?.kind === 'model' && (
                <IconButton
                  icon={ArrowUpDown}
                  size="small"
                  label="Swap the two"
                  onClick={() => void runModel({ ...against, isReference: !against.isReference })}
                />
              )}
            </Row>
            <Verdict model={model} comparison={comparison} samples={inputs.samples} />
          </>
        )}
        <Stops model={model} values={values} />
        {!comparison && <RangeSummary model={model} values={values} />}
        <p className={styles.source}>
          Computed by {describeComputer(values)}, on {values.inputs.description}. {inputs.notes.join(' ')}
        </p>
      </Stack>
      <Stack gap={6} className={styles.block}>
        {comparison ? (
          <Row>
            <Tabs label="What is plotted" tabs={MEASURES} value={id} onChange={showMeasure} />
          </Row>
        ) : (
          <strong>{measure.title}</strong>
        )}
        <DepthPlot model={model} order={values.order} measure={measure} />
        <Row wrap gap={4}>
          <Checkbox
            label="Colour the graph"
            checked={isOnGraph}
            onChange={(on) => showMeasure(on ? id : null)}
          />
          <Spacer />
          <IconButton
            size="small"
            icon={Table2}
            label="List all tensors"
            onClick={() => showPanel('bottom', 'tensors')}
          />
        </Row>
      </Stack>
      {comparison && <Culprits model={model} comparison={comparison} />}
    </>
  );
}
