import { Network } from 'lucide-react';
import { useMemo, useState } from 'react';
import { groupBy } from '../../../app/base/group-by.ts';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import type { ModelGraph } from '../../../app/session/api/view.ts';
import type { CheckResult } from '../../../app/tasks/check/result/contract.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import { Stack } from '../../components/layout.tsx';
import { STATUS_LOOKS, StatusIcon, type Status } from '../../components/status.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { VirtualList } from '../../components/virtual-list.tsx';
import { useCheck } from '../../stores/check.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { select, useSelection } from '../../stores/selection.ts';
import { formatCount } from '../../text/format.ts';
import panels from '../panels.module.css';
import { NoVerdict } from '../problems/problems-panel.tsx';
import { VerdictActions } from '../problems/verdict-card.tsx';

type Source = 'regions' | 'parser';

interface Entry {
  readonly status: Status;
  readonly title: string;
  readonly nodes: readonly NodeId[];
}

const NOTES: Readonly<Record<Source, string>> = {
  regions: 'Connected top-level nodes of one status.',
  parser:
    'As the parser listed them. Unproven means only that it did not vouch for these nodes, not that it refused them.',
};

const WORST_FIRST = ['unsupported', 'unchecked', 'supported'];

function entriesOf(result: CheckResult, source: Source): Entry[] {
  if (source === 'parser') {
    return result.parserSubgraphs.map(({ supported, nodes }, index) => ({
      status: supported ? 'supported' : 'unchecked',
      title: `Subgraph ${index}: ${supported ? 'supported' : 'unproven'}`,
      nodes,
    }));
  }
  const seen = { supported: 0, unsupported: 0, unchecked: 0 };
  return result.subgraphs
    .toSorted((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status))
    .map(({ status, nodes }) => ({
      status,
      title: `${STATUS_LOOKS[status].label} subgraph ${++seen[status]}`,
      nodes,
    }));
}

/** Its most frequent operators. */
function mainOps(graph: ModelGraph, nodes: readonly NodeId[]): string {
  return [...groupBy(nodes, (id) => graph.nodes[id]!.op)]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, 6)
    .map(([op]) => op)
    .join(', ');
}

export function SubgraphsPanel({ model }: { readonly model: ModelView }) {
  const result = useCheck((check) => check.result);
  const selection = useSelection((state) => state.selection);
  const [source, setSource] = useState<Source>('regions');
  const entries = useMemo(() => (result ? entriesOf(result, source) : []), [result, source]);
  if (!result || result.progress?.stage === 'parse') return <NoVerdict />;
  if (!result.tensorrt) {
    return (
      <EmptyState icon={Network} title="No subgraphs">
        They come from TensorRT, and there is none to ask.
      </EmptyState>
    );
  }

  const active = entries.findIndex(({ nodes }) =>
    selection?.kind === 'group'
      ? selection.nodes === nodes
      : selection?.kind === 'node' && nodes.includes(selection.id),
  );
  const tabs = [
    { id: 'regions', label: `By status (${result.subgraphs.length})` },
    { id: 'parser', label: `The parser’s list (${result.parserSubgraphs.length})` },
  ] as const;
  return (
    <>
      <Stack style={{ padding: 8 }}>
        <Tabs label="Which subgraphs" tabs={tabs} value={source} onChange={setSource} />
        <VerdictActions model={model} />
      </Stack>
      <p className={panels.note}>{NOTES[source]}</p>
      {entries.length === 0 ? (
        <EmptyState
          icon={Network}
          title={source === 'parser' ? 'The parser listed none' : 'The graph has no nodes'}
        />
      ) : (
        <div className={panels.fillList}>
          <VirtualList
            key={source}
            id="subgraphs"
            label="Subgraphs"
            count={entries.length}
            rowHeight={44}
            active={active}
            onActive={(index) =>
              select({ kind: 'group', title: entries[index]!.title, nodes: entries[index]!.nodes })
            }
          >
            {(index) => {
              const { status, title, nodes } = entries[index]!;
              return (
                <>
                  <StatusIcon status={status} />
                  <span className={panels.twoLines}>
                    <span className="truncate">{title}</span>{' '}
                    <small className="truncate">{mainOps(model.graph, nodes)}</small>
                  </span>{' '}
                  <span className={panels.aside}>{formatCount(nodes.length, 'node')}</span>
                </>
              );
            }}
          </VirtualList>
        </div>
      )}
    </>
  );
}
