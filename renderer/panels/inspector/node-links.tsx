import { useId, useState } from 'react';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { Section } from '../../components/layout.tsx';
import { VirtualList } from '../../components/virtual-list.tsx';
import type { ModelView } from '../../stores/model-view.ts';
import { selectNode } from '../../stores/selection.ts';
import { formatNumber } from '../../text/format.ts';
import { NODE_ROW_HEIGHT, NodeRow } from '../node-list.tsx';
import panels from '../panels.module.css';

interface NodeLinksProps {
  readonly model: ModelView;
  readonly title: string;
  readonly nodes: readonly NodeId[];
}

/** Selecting a node replaces this list, so here the arrow keys only move and Enter selects. */
export function NodeLinks({ model, title, nodes }: NodeLinksProps) {
  const id = useId();
  const [active, setActive] = useState(-1);
  if (nodes.length === 0) return null;
  return (
    <Section title={title} aside={nodes.length > 1 && formatNumber(nodes.length)}>
      <div className={panels.bleed}>
        <VirtualList
          id={id}
          label={title}
          count={nodes.length}
          rowHeight={NODE_ROW_HEIGHT}
          maxRows={10}
          active={active < nodes.length ? active : -1}
          onActive={setActive}
          onOpen={(index) => selectNode(nodes[index]!)}
        >
          {(index) => <NodeRow model={model} node={nodes[index]!} />}
        </VirtualList>
      </div>
    </Section>
  );
}
