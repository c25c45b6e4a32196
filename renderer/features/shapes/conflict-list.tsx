import type { ShapeConflict } from '../../../app/model/shapes/types/contract.ts';
import { Callout } from '../../components/callout.tsx';
import type { ModelView } from '../../stores/model-view.ts';
import { formatCount } from '../../text/format.ts';
import { NodeLink } from './shape.tsx';

/** A wrong size tends to break every layer in the same way, and the first few tell the story. */
const MOST_SHOWN = 3;

interface ConflictListProps {
  readonly model: ModelView;
  readonly title: string;
  readonly conflicts: readonly ShapeConflict[];
  readonly linked?: boolean;
}

export function ConflictList({ model, title, conflicts, linked = true }: ConflictListProps) {
  if (conflicts.length === 0) return null;
  return (
    <Callout tone="warning" title={title}>
      {conflicts.slice(0, MOST_SHOWN).map(({ node, kind, message }) => (
        <p key={`${node} ${kind}`}>
          {linked && <NodeLink model={model} node={node} />} {message}
        </p>
      ))}
      {conflicts.length > MOST_SHOWN && <p>And {formatCount(conflicts.length - MOST_SHOWN, 'more node')}.</p>}
    </Callout>
  );
}
