import { useMemo } from 'react';
import { groupBy } from '../../../app/base/group-by.ts';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import type { ModelGraph, NodeView, ModelSummary } from '../../../app/session/api/view.ts';
import { Callout } from '../../components/callout.tsx';
import { CodeBlock } from '../../components/code.tsx';
import { Disclosure, Properties, Section, Spacer } from '../../components/layout.tsx';
import { VirtualList } from '../../components/virtual-list.tsx';
import { useCall } from '../../host/use-call.ts';
import { useCheck } from '../../stores/check.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { select, useSelection } from '../../stores/selection.ts';
import { formatBytes, formatNumber } from '../../text/format.ts';
import { folderOf } from '../../text/paths.ts';
import panels from '../panels.module.css';
import { StatusTally, tallyStatuses } from '../status-tally.tsx';

const MOST_FILES = 5;
const LONG_VALUE = 80;

function nodesByOperator({ nodes }: ModelGraph): [string, NodeId[]][] {
  const operatorOf = ({ op, domain }: NodeView) => (domain ? `${op} (${domain})` : op);
  return [...groupBy(nodes.keys(), (id) => operatorOf(nodes[id]!))];
}

export function ModelPanel({ model }: { readonly model: ModelView }) {
  const { value: summary, failure } = useCall('view.summary', { revision: model.revision });
  const { document, graph } = model;
  const count = (kind: string) => graph.scopes.filter((scope) => scope.kind === kind).length;
  const files = summary?.externalFiles ?? [];
  return (
    <>
      <Section title="File">
        {failure && <Callout tone="error">{failure.message}</Callout>}
        <Properties
          rows={[
            ['Name', document.name],
            ['Folder', document.isCopy ? 'A temporary copy of the dropped file' : folderOf(document.path)],
            ['Size', formatBytes(document.bytes)],
            ['Producer', summary?.producer],
            ['Graph', summary?.graphName],
            ['IR version', summary?.irVersion],
            [
              'Opsets',
              summary?.opsets.map(({ domain, version }, index) => (
                <p key={index}>
                  {domain || 'ai.onnx'} {version}
                </p>
              )),
            ],
            ['Nodes', formatNumber(graph.nodes.length)],
            ['Bodies', count('body') > 0 && formatNumber(count('body'))],
            ['Functions', count('function') > 0 && formatNumber(count('function'))],
            [
              'Parameters',
              summary && `${formatNumber(summary.parameters)} (${formatBytes(summary.weightBytes)})`,
            ],
            [
              'Weights in',
              files.length > MOST_FILES ? `${formatNumber(files.length)} external files` : files.join(', '),
            ],
          ]}
        />
      </Section>
      {graph.nodes.length > 0 && <Operators model={model} />}
      {summary && <Metadata summary={summary} />}
    </>
  );
}

/** Those with a blocker first, then by count. */
function Operators({ model }: { readonly model: ModelView }) {
  const result = useCheck((check) => check.result);
  const selection = useSelection((state) => state.selection);
  const groups = useMemo(() => nodesByOperator(model.graph), [model]);
  const operators = useMemo(() => {
    const rows = groups.map(([name, nodes]) => ({ name, nodes, tally: tallyStatuses(result, nodes) }));
    const isBlocked = ({ tally }: (typeof rows)[number]) => Number(tally[0]![0] === 'unsupported');
    return rows.sort((a, b) => isBlocked(b) - isBlocked(a) || b.nodes.length - a.nodes.length);
  }, [groups, result]);
  return (
    <Section title="Operators" aside={formatNumber(operators.length)}>
      <div className={panels.bleed}>
        <VirtualList
          id="operators"
          label="Operators"
          count={operators.length}
          rowHeight={26}
          maxRows={200}
          active={operators.findIndex(
            ({ nodes }) => selection?.kind === 'group' && selection.nodes === nodes,
          )}
          onActive={(index) =>
            select({ kind: 'group', title: operators[index]!.name, nodes: operators[index]!.nodes })
          }
        >
          {(index) => (
            <>
              <span className="truncate" title={operators[index]!.name}>
                {operators[index]!.name}
              </span>
              <Spacer />
              <StatusTally tally={operators[index]!.tally} />
            </>
          )}
        </VirtualList>
      </div>
    </Section>
  );
}

function Metadata({ summary: { doc, metadata } }: { readonly summary: ModelSummary }) {
  if (!doc && metadata.length === 0) return null;
  const entries = doc ? [{ key: 'Description', value: doc }, ...metadata] : metadata;
  return (
    <Section title="Metadata">
      <Properties
        rows={entries.flatMap(({ key, value }) => (value.length > LONG_VALUE ? [] : [[key, value] as const]))}
      />
      {entries.map(
        ({ key, value }, index) =>
          value.length > LONG_VALUE && (
            <Disclosure key={index} title={key}>
              <CodeBlock label={key}>{value}</CodeBlock>
            </Disclosure>
          ),
      )}
    </Section>
  );
}
