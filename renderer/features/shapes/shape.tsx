import { Fragment } from 'react';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { sizesOf, type Expr, type SizeSymbol } from '../../../app/model/shapes/expr/expr.ts';
import { formatDim } from '../../../app/model/shapes/expr/format.ts';
import { LinkButton } from '../../components/button.tsx';
import { NameLink } from '../../panels/node-list.tsx';
import { nodeName, type ModelView } from '../../stores/model-view.ts';
import { selectNode } from '../../stores/selection.ts';
import styles from './shapes.module.css';

interface ModelProps {
  readonly model: ModelView;
}

/** A shape that breaks only between its dimensions. Each size symbol is a link to the node that it comes from. */
export function Shape({ model, shape }: ModelProps & { readonly shape: readonly Expr[] }) {
  return (
    <span className="mono">
      {shape.length === 0 && '[]'}
      {shape.map((dim, axis) => (
        <Fragment key={axis}>
          <span className={styles.dim}>
            {axis === 0 && '['}
            <Dimension model={model} dim={dim} />
            {axis === shape.length - 1 ? ']' : ','}
          </span>
          {axis < shape.length - 1 && ' '}
        </Fragment>
      ))}
    </span>
  );
}

export function Dimension({ model, dim }: ModelProps & { readonly dim: Expr }) {
  const sizes = sizesWithin(dim).filter(({ node }) => node >= 0);
  if (sizes.length === 0) return formatDim(dim);
  return formatDim(dim)
    .split(/\b(n\d*)\b/)
    .map((text, at) => {
      const size = sizes.find(({ name }) => name === text);
      if (!size) return text;
      return (
        <LinkButton
          key={at}
          title={`Comes from ${nodeName(model.graph, size.node)}`}
          onClick={() => selectNode(size.node)}
        >
          {text}
        </LinkButton>
      );
    });
}

/** The sizes that a dimension is written in, and those in their bounds. */
export function sizesWithin(dim: Expr): SizeSymbol[] {
  return sizesOf(dim).flatMap((size) => [size, ...sizesOf(size.upper ?? 0)]);
}

export function NodeLink({ model, node }: ModelProps & { readonly node: NodeId }) {
  return <NameLink name={nodeName(model.graph, node)} onClick={() => selectNode(node)} />;
}
