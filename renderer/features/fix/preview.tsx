/** What a fix would change: on the graph, in its card, and in the inspector. */
import { groupBy } from '../../../app/base/group-by.ts';
import type { Preview } from '../../../app/model/edit/change.ts';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { Properties, Section } from '../../components/layout.tsx';
import type { Overlay, OverlayMark } from '../../graph/graph-api.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { formatCount, formatNumber } from '../../text/format.ts';
import styles from './fix.module.css';
import { useOffers } from './store.ts';

const REPLACED = 'var(--accent)';
const REMOVED: OverlayMark = { color: 'var(--unchecked)', badge: 'removed' };
/** More names than this make a badge wider than its node. */
const MOST_ON_BADGE = 2;
/** A function that is inlined may hold hundreds. */
const MOST_IN_INSPECTOR = 60;

function badgeOf(ops: readonly string[]): string {
  return `→ ${ops.length > MOST_ON_BADGE ? `${ops.length} new nodes` : ops.join(', ')}`;
}

export function previewMarks({ becomes, removed }: Preview): Pick<Overlay, 'marks' | 'legend'> {
  const marks = new Map<NodeId, OverlayMark>([
    ...becomes.map(
      ({ node, ops }) => [node, ops.length ? { color: REPLACED, badge: badgeOf(ops) } : REMOVED] as const,
    ),
    ...removed.map((node) => [node, REMOVED] as const),
  ]);
  const colors = new Set([...marks.values()].map(({ color }) => color));
  const legend = [
    { color: REPLACED, label: 'replaced by new nodes' },
    { color: REMOVED.color, label: 'removed' },
  ];
  return { marks, legend: legend.filter(({ color }) => colors.has(color)) };
}

/** `4 Mul, 2 Add, 1 Tanh`. */
function tally(ops: readonly string[]): string {
  return [...groupBy(ops, (op) => op)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([op, { length }]) => `${formatNumber(length)}\u00a0${op}`)
    .join(', ');
}

export function Changes({ model, preview }: { readonly model: ModelView; readonly preview: Preview }) {
  const { becomes, removed, interfaceChanges } = preview;
  const opOf = (node: NodeId) => model.graph.nodes[node]!.op;
  const replaced = becomes.filter(({ ops }) => ops.length > 0);
  const gone = [...becomes.filter(({ ops }) => ops.length === 0).map(({ node }) => node), ...removed];
  return (
    <>
      <Properties
        rows={[
          ['Replaces', tally(replaced.map(({ node }) => opOf(node)))],
          ['With', tally(replaced.flatMap(({ ops }) => ops))],
          ['Removes', tally(gone.map(opOf))],
        ]}
      />
      {replaced.length > 0 && (
        <p className={styles.small}>Select a marked node to see what takes its place.</p>
      )}
      {interfaceChanges.map((sentence) => (
        <p key={sentence} className={styles.interface}>
          {sentence}
        </p>
      ))}
    </>
  );
}

export function PreviewSection({ node }: { readonly node: NodeId }) {
  const preview = useOffers(({ review }) => review?.preview);
  const ops = preview?.removed.includes(node)
    ? []
    : preview?.becomes.find((change) => change.node === node)?.ops;
  if (!ops) return null;
  if (ops.length === 0) {
    return (
      <Section title="After the fix">
        <p className="muted">It is removed: it is computed ahead of time, or nothing needs it any more.</p>
      </Section>
    );
  }
  return (
    <Section title="After the fix" aside={formatCount(ops.length, 'new node')}>
      <ol aria-label="New nodes" className={styles.newNodes}>
        {ops.slice(0, MOST_IN_INSPECTOR).map((op, nth) => (
          <li key={nth}>{op}</li>
        ))}
      </ol>
      {ops.length > MOST_IN_INSPECTOR && (
        <p className="muted">And {formatCount(ops.length - MOST_IN_INSPECTOR, 'other')}.</p>
      )}
    </Section>
  );
}
