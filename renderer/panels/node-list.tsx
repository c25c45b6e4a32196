import { useId } from 'react';
import type { NodeId } from '../../app/model/onnx/model-index.ts';
import { LinkButton } from '../components/button.tsx';
import { StatusIcon } from '../components/status.tsx';
import { VirtualList } from '../components/virtual-list.tsx';
import { shownStatus, useCheck } from '../stores/check.ts';
import { nodeName, type ModelView } from '../stores/model-view.ts';
import { selectNode, useSelection } from '../stores/selection.ts';
import styles from './panels.module.css';

export const NODE_ROW_HEIGHT = 38;

/** Names share their start (`/encoder/layer.0/…`), so a long one gives up its start and keeps its end. */
export function Name({ children }: { readonly children: string }) {
  return (
    <span title={children} className={styles.name}>
      <bdi>{children}</bdi>
    </span>
  );
}

export function NameLink({ name, onClick }: { readonly name: string; readonly onClick: () => void }) {
  return (
    <LinkButton className={styles.nameLink} onClick={onClick}>
      <Name>{name}</Name>
    </LinkButton>
  );
}

export function NodeRow({ model, node }: { readonly model: ModelView; readonly node: NodeId }) {
  const status = useCheck(({ result }) => shownStatus(result, node));
  const name = nodeName(model.graph, node);
  const { op } = model.graph.nodes[node]!;
  // Like nodes differ in their name scope, so that gets a line of its own.
  const split = name.lastIndexOf('/', name.length - 2) + 1;
  const [scope, leaf] = split > 1 ? [name.slice(0, split - 1), name.slice(split)] : ['', name];
  return (
    <>
      <StatusIcon status={status} />
      <span className={styles.twoLines}>
        <span title={name} className="truncate">
          {scope && !leaf.includes(op) ? `${op} · ${leaf}` : leaf}
        </span>{' '}
        <small>{scope ? <Name>{scope}</Name> : op}</small>
      </span>
    </>
  );
}

interface NodeListProps {
  readonly model: ModelView;
  readonly label: string;
  readonly nodes: readonly NodeId[];
  readonly maxRows?: number;
}

/** For a panel that stays while the selection changes: the arrow keys select as they go. */
export function NodeList({ model, label, nodes, maxRows = 8 }: NodeListProps) {
  const selected = useSelection(({ selection }) => (selection?.kind === 'node' ? selection.id : -1));
  return (
    <div className={styles.bleed}>
      <VirtualList
        id={useId()}
        label={label}
        count={nodes.length}
        rowHeight={NODE_ROW_HEIGHT}
        maxRows={maxRows}
        active={nodes.indexOf(selected)}
        onActive={(index) => selectNode(nodes[index]!)}
      >
        {(index) => <NodeRow model={model} node={nodes[index]!} />}
      </VirtualList>
    </div>
  );
}
