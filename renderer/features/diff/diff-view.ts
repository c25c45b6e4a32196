/** A diff as the open model's graph can show it: its own nodes are marked, and those it lacks are counted beside them. */
import { groupBy } from '../../../app/base/group-by.ts';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import type { ChangeKind, ModelChange, ModelDiff } from '../../../app/tasks/diff/contract.ts';
import type { Overlay, OverlayMark } from '../../graph/graph-api.ts';
import { revisionPart } from '../../stores/document.ts';

export interface DiffView {
  readonly diff: ModelDiff;
  /** Which of the two models is open. */
  readonly open: 'before' | 'after';
  readonly changesAt: ReadonlyMap<NodeId, readonly ModelChange[]>;
  readonly overlay: Overlay;
}

export const KIND_COLOURS: Readonly<Record<ChangeKind, string>> = {
  added: 'var(--added)',
  removed: 'var(--removed)',
  changed: 'var(--accent)',
};

/** More names than this make a badge wider than its node. */
const MOST_ON_BADGE = 2;

/** The diff that the inspector tells of. */
export const useShownDiff = revisionPart<{ view: DiffView | null }>({ view: null });

/** The open model's node that a change is, or that it stands at. */
export function placeOf(change: ModelChange, open: DiffView['open']): NodeId | null {
  return change[open] ?? change.near;
}

export function makeDiffView(
  diff: ModelDiff,
  open: DiffView['open'],
  title: string,
  onClose?: () => void,
): DiffView {
  const placed = diff.changes.filter((change) => placeOf(change, open) !== null);
  const changesAt = groupBy(placed, (change) => placeOf(change, open)!);
  const marks = new Map([...changesAt].map(([node, changes]) => [node, markOf(changes, open)]));
  const colours = new Set([...marks.values()].map(({ color }) => color));
  const legend = [
    { color: KIND_COLOURS.changed, label: 'changed' },
    { color: KIND_COLOURS.added, label: open === 'after' ? 'added' : 'nodes are added here' },
    {
      color: KIND_COLOURS.removed,
      label: open === 'after' ? 'nodes were removed here' : 'removed or replaced',
    },
  ].filter(({ color }) => colours.has(color));
  return { diff, open, changesAt, overlay: { title, marks, legend, onClose } };
}

function markOf(changes: readonly ModelChange[], open: DiffView['open']): OverlayMark {
  const own = changes.find((change) => change[open] !== null);
  const others = changes.filter((change) => change !== own);
  // The graph draws a Constant as a part of its reader.
  const absent =
    own || others.some(({ op }) => op !== 'Constant') ? others.filter(({ op }) => op !== 'Constant') : others;
  const ops =
    absent.length > MOST_ON_BADGE ? `${absent.length} nodes` : absent.map(({ op }) => op).join(', ');
  const beside = `${open === 'before' ? '+' : '−'} ${ops}`;
  if (!own) return { color: KIND_COLOURS[absent[0]!.kind], badge: beside };
  const color = KIND_COLOURS[own.kind];
  if (own.kind === 'changed')
    return { color, badge: absent.length ? `${own.details[0]!.aspect} ${beside}` : own.details[0]!.aspect };
  return { color, badge: absent.length ? `${open === 'before' ? '→' : 'was'} ${ops}` : own.kind };
}
