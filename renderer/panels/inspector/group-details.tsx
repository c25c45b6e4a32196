import { useMemo } from 'react';
import type { NodeId, TensorId } from '../../../app/model/onnx/model-index.ts';
import { Row } from '../../components/layout.tsx';
import { contributions } from '../../features/registry.ts';
import { Slot } from '../../features/slot.tsx';
import { useCheck } from '../../stores/check.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { StatusBar, StatusTally, tallyStatuses } from '../status-tally.tsx';
import { NodeLinks } from './node-links.tsx';
import { Subject } from './subject.tsx';
import { TensorList } from './tensor-list.tsx';

/** The tensors that cross the edge of a set of nodes, weights aside. */
function boundary(model: ModelView, nodes: readonly NodeId[]): { inputs: TensorId[]; outputs: TensorId[] } {
  const { graph, producers } = model;
  const inside = new Set(nodes);
  const graphOutputs = new Set(graph.scopes.flatMap((scope) => scope.outputs));
  const read = nodes.flatMap((id) => [...graph.nodes[id]!.inputs, ...(graph.nodes[id]!.captures ?? [])]);
  const isReadOutside = (tensor: TensorId) => model.readersOf(tensor).some((reader) => !inside.has(reader));
  return {
    inputs: [...new Set(read)].filter(
      (id) => id >= 0 && !graph.tensors[id]!.constant && !inside.has(producers[id]!),
    ),
    outputs: nodes
      .flatMap((id) => graph.nodes[id]!.outputs)
      .filter((id) => id >= 0 && (graphOutputs.has(id) || isReadOutside(id))),
  };
}

interface GroupDetailsProps {
  readonly model: ModelView;
  readonly title: string;
  readonly nodes: readonly NodeId[];
}

export function GroupDetails({ model, title, nodes }: GroupDetailsProps) {
  const result = useCheck((check) => check.result);
  const tally = useMemo(() => tallyStatuses(result, nodes), [result, nodes]);
  const { inputs, outputs } = useMemo(() => boundary(model, nodes), [model, nodes]);
  return (
    <>
      <Subject title={title}>
        <StatusBar tally={tally} />
        <StatusTally tally={tally} named />
        <Row wrap gap={6}>
          <Slot parts={contributions('groupActions')} props={{ model, nodes }} />
        </Row>
      </Subject>
      <NodeLinks model={model} title="Nodes" nodes={nodes} />
      <TensorList model={model} title="Coming in" tensors={inputs} />
      <TensorList model={model} title="Going out" tensors={outputs} />
    </>
  );
}
