import { useState } from 'react';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { fromAtom, type SizeSymbol } from '../../../app/model/shapes/expr/expr.ts';
import { LinkButton } from '../../components/button.tsx';
import type { ModelView } from '../../stores/model-view.ts';
import { Dimension, NodeLink } from './shape.tsx';
import styles from './shapes.module.css';

const PAGE = 25;

function origin({ cause, upper, node }: SizeSymbol): string {
  if (node < 0) return 'Each element of an input sequence has its own';
  if (cause === 'unknown') return 'Could not be inferred';
  return upper === null ? 'Set by the data, with no bound' : 'Set by the data';
}

interface SizeListProps {
  readonly model: ModelView;
  readonly sizes: readonly SizeSymbol[];
  /** The node that is on show, which needs no link to itself. */
  readonly shownNode?: NodeId;
}

/** Size symbols, each with its bound and the node that it comes from. */
export function SizeList({ model, sizes, shownNode }: SizeListProps) {
  const [shown, setShown] = useState(PAGE);
  return (
    <ul className={styles.list}>
      {sizes.slice(0, shown).map((size) => (
        <li key={size.name}>
          <div className={styles.line}>
            <span className={`mono ${styles.type}`}>
              <Dimension model={model} dim={fromAtom(size)} />
            </span>
            <span className={styles.note}>{origin(size)}</span>
          </div>
          {size.node >= 0 && size.node !== shownNode && <NodeLink model={model} node={size.node} />}
        </li>
      ))}
      {sizes.length > shown && (
        <li>
          <LinkButton onClick={() => setShown(shown + PAGE)}>Show more</LinkButton>
        </li>
      )}
    </ul>
  );
}
