import { Download, GitCompareArrows } from 'lucide-react';
import { useEffect } from 'react';
import { inReleaseOrder, whyUnusable } from '../../../../app/runtime/tensorrt/installations/installation.ts';
import { CHANGE_LABELS, sideName, summarise } from '../../../../app/tasks/compare/changes.ts';
import type { Comparison, Side } from '../../../../app/tasks/compare/contract.ts';
import { runCommand } from '../../../commands/registry.ts';
import { Button, LinkButton } from '../../../components/button.tsx';
import { Callout } from '../../../components/callout.tsx';
import { EmptyState } from '../../../components/empty-state.tsx';
import { JobView } from '../../../components/job-view.tsx';
import { Row, Spacer, Stack } from '../../../components/layout.tsx';
import { StatusIcon } from '../../../components/status.tsx';
import { VirtualList } from '../../../components/virtual-list.tsx';
import { setOverlay, useGraphMarks } from '../../../graph/graph-api.ts';
import { Name, NODE_ROW_HEIGHT } from '../../../panels/node-list.tsx';
import panels from '../../../panels/panels.module.css';
import { isRunning, useJob } from '../../../stores/jobs.ts';
import { nodeName, type ModelView } from '../../../stores/model-view.ts';
import { selectNode, useSelection } from '../../../stores/selection.ts';
import { formatNumber } from '../../../text/format.ts';
import { refreshList, useTensorRT } from '../store.ts';
import styles from '../tensorrt.module.css';
import { ChooseSides } from './choose-sides.tsx';
import { CHANGE_COLOURS, overlayOf } from './store.ts';

const VERDICTS = {
  parses: ['supported', 'Parses'],
  builds: ['supported', 'Builds'],
  blocked: ['unsupported', 'Blocked'],
  unchecked: ['unchecked', 'Unchecked'],
} as const;

function SideVerdict({ side, name }: { readonly side: Side; readonly name: string }) {
  if (side.failure)
    return (
      <Callout tone="warning" title={`${name} gave no answer`}>
        {side.failure}
      </Callout>
    );
  const [status, label] = VERDICTS[side.verdict];
  const { unsupported } = side.counts;
  return (
    <Row gap={6}>
      <StatusIcon status={status} />
      <span className="truncate" title={side.folder}>
        {name}
      </span>
      <Spacer />
      <span className={panels.aside}>
        {unsupported > 0 ? `${formatNumber(unsupported)} unsupported` : label}
      </span>
    </Row>
  );
}

function Results({ model, comparison }: { readonly model: ModelView; readonly comparison: Comparison }) {
  const { sides, differences } = comparison;
  const overlay = overlayOf(comparison);
  const isOnGraph = useGraphMarks((marks) => marks.overlay === overlay);
  const selected = useSelection(({ selection }) => (selection?.kind === 'node' ? selection.id : -1));
  const nodes = differences.filter(({ node }) => node !== null);
  return (
    <>
      <Stack className={styles.block} role="status" aria-label="Comparison">
        {sides.map((side, at) => (
          <SideVerdict key={at} side={side} name={sideName(side, sides)} />
        ))}
        <p>
          {summarise(sides, differences)}{' '}
          {overlay && !isOnGraph && (
            <LinkButton onClick={() => setOverlay(overlay)}>Show on the graph</LinkButton>
          )}
        </p>
        {differences
          .filter(({ node }) => node === null)
          .map(({ change, answers }, at) => (
            <Callout key={at} title={`${CHANGE_LABELS[change]}: the model as a whole`}>
              {answers.find((answer) => answer?.rule)?.summary}
            </Callout>
          ))}
      </Stack>
      {nodes.length > 0 && (
        <div className={panels.fillList} style={{ minHeight: 4 * NODE_ROW_HEIGHT }}>
          <VirtualList
            id="differences"
            label="Differences"
            count={nodes.length}
            rowHeight={NODE_ROW_HEIGHT}
            active={nodes.findIndex(({ node }) => node === selected)}
            onActive={(index) => selectNode(nodes[index]!.node!)}
          >
            {(index) => {
              const { node, change } = nodes[index]!;
              return (
                <>
                  <Name>{nodeName(model.graph, node!)}</Name>{' '}
                  <span className={panels.aside}>{model.graph.nodes[node!]!.op}</span>{' '}
                  <span className={styles.change} style={{ color: CHANGE_COLOURS[change] }}>
                    {CHANGE_LABELS[change]}
                  </span>
                </>
              );
            }}
          </VirtualList>
        </div>
      )}
    </>
  );
}

export function ComparePanel({ model }: { readonly model: ModelView }) {
  const { list, toolchain } = useTensorRT();
  const job = useJob('compare.run');
  useEffect(() => void refreshList(), []);
  if (!list) return <EmptyState title="Looking for installations…" />;
  const installations = list.filter((each) => !whyUnusable(each)).sort(inReleaseOrder);
  if (installations.length < 2) {
    const install = (
      <Button icon={Download} onClick={() => runCommand('tensorrt.install')}>
        Install another release…
      </Button>
    );
    return (
      <EmptyState icon={GitCompareArrows} title="A comparison needs two installations" actions={install}>
        With a second TensorRT, this shows node by node what an upgrade fixes or breaks.
      </EmptyState>
    );
  }
  return (
    <>
      <Stack className={styles.block}>
        <ChooseSides
          revision={model.document.revision}
          installations={installations}
          currentId={toolchain?.installation?.id}
        />
        <JobView job={job} />
      </Stack>
      {job?.result && <Results model={model} comparison={job.result} />}
      {!job?.result && !isRunning(job) && (
        <EmptyState icon={GitCompareArrows} title="What would an upgrade change?">
          Each installation checks this model, and the nodes on which they differ are listed and marked on the
          graph.
        </EmptyState>
      )}
    </>
  );
}
