import { useState } from 'react';
import { fromAtom, type SizeSymbol } from '../../../app/shapes/expr/expr.ts';
import { LinkButton } from '../../components/button.tsx';
import type { ModelView } from '../../stores/model-view.ts';
import { Dimension, NodeLink } from './shape.tsx';
import styles from './shapes.module.css';

const PAGE = 25;

function origin({ cause, upper, node }: SizeSymbol, model: ModelView): string {
  if (node < 0) return 'Each element of an input sequence has its own.';
  const { op } = model.graph.nodes[node]!;
  if (cause === 'unknown') return `Not inferred at this ${op}`;
  return upper === null ? `${op}, with no bound` : op;
}

/** Size symbols, each with its bound and the node that it comes from. */
export function SizeList({
  model,
  sizes,
}: {
  readonly model: ModelView;
  readonly sizes: readonly SizeSymbol[];
}) {
  const [shown, setShown] = useState(PAGE);
  return (
    <ul className={styles.list}>
      {sizes.slice(0, shown).map((size) => (
        <li key={size.name}>
          <div className={`mono ${styles.type}`}>
            <Dimension model={model} dim={fromAtom(size)} />
          </div>
          <div className={styles.line}>
            {size.node >= 0 && <NodeLink model={model} node={size.node} />}
            <span className={styles.aside}>{origin(size, model)}</span>
          </div>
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
