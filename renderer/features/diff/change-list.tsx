/** The parts that show a diff, for two files and for the preview of a fix alike. */
import { useEffect, useId, useState } from 'react';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import type { ModelChange } from '../../../app/tasks/diff/contract.ts';
import { changeTitle } from '../../../app/tasks/diff/summary.ts';
import { Section, Stack } from '../../components/layout.tsx';
import { VirtualList } from '../../components/virtual-list.tsx';
import { setOverlay, useGraphMarks } from '../../graph/graph-api.ts';
import { Name, NODE_ROW_HEIGHT } from '../../panels/node-list.tsx';
import panels from '../../panels/panels.module.css';
import { selectNode, useSelection } from '../../stores/selection.ts';
import { formatCount } from '../../text/format.ts';
import { type DiffView, KIND_COLOURS, placeOf, useShownDiff } from './diff-view.ts';
import styles from './diff.module.css';

const SIGNS = { added: '+', removed: '−', changed: '~' };
/** A function that is inlined may bring hundreds. */
const MOST_IN_INSPECTOR = 30;

export function showDiff(view: DiffView): void {
  useShownDiff.setState({ view });
  setOverlay(view.overlay.marks.size ? view.overlay : null);
}

/** Shows the diff on the graph and in the inspector for as long as the caller is drawn. */
export function useDiffOnGraph(view: DiffView | null): void {
  useEffect(() => {
    if (!view) return undefined;
    showDiff(view);
    return () => {
      if (useShownDiff.getState().view === view) useShownDiff.setState({ view: null });
      if (useGraphMarks.getState().overlay === view.overlay) setOverlay(null);
    };
  }, [view]);
}

function Sign({ kind }: Pick<ModelChange, 'kind'>) {
  return (
    <span role="img" aria-label={kind} className={styles.sign} style={{ color: KIND_COLOURS[kind] }}>
      {SIGNS[kind]}
    </span>
  );
}

function ChangeDetails({ change }: { readonly change: ModelChange }) {
  return (
    <div className={styles.details}>
      <Sign kind={change.kind} />
      <div>
        <strong>{changeTitle(change)}</strong>
        {change.scope.length > 0 && <span className="muted"> in {change.scope.join(' > ')}</span>}
        {change.details.map(({ text }, at) => (
          <p key={at}>{text}</p>
        ))}
      </div>
    </div>
  );
}

interface ListProps {
  readonly view: DiffView;
  readonly changes: readonly ModelChange[];
  /** Without one it fills its column. */
  readonly maxRows?: number;
}

/** A row selects its node. A change that has none is told in full under the list. */
export function ChangeList({ view, changes, maxRows }: ListProps) {
  const [picked, setPicked] = useState<ModelChange | null>(null);
  const selected = useSelection(({ selection }) => (selection?.kind === 'node' ? selection.id : null));
  const isAtSelection = (change: ModelChange) => placeOf(change, view.open) === selected;
  const isPlaceless = picked !== null && placeOf(picked, view.open) === null;
  const isPickedActive = picked && (isPlaceless || isAtSelection(picked));
  const active = isPickedActive
    ? changes.indexOf(picked)
    : selected === null
      ? -1
      : changes.findIndex(isAtSelection);
  const pick = (change: ModelChange) => {
    setPicked(change);
    const node = placeOf(change, view.open);
    if (node !== null) selectNode(node);
  };
  return (
    <>
      <VirtualList
        id={useId()}
        label="Changes"
        count={changes.length}
        rowHeight={NODE_ROW_HEIGHT}
        maxRows={maxRows}
        active={active}
        resetKey={changes}
        onActive={(index) => pick(changes[index]!)}
      >
        {(index) => {
          const change = changes[index]!;
          const { kind, subject, name, op, details } = change;
          const texts = details.map(({ text }) => text).join(' ');
          const isNode = subject === 'node';
          return (
            <>
              <Sign kind={kind} />
              <span className={panels.twoLines}>
                {isNode ? <Name>{name}</Name> : <span className="truncate">{changeTitle(change)}</span>}{' '}
                <small className="truncate" title={texts}>
                  {isNode ? (kind === 'changed' ? `${op} · ${texts}` : op) : texts}
                </small>
              </span>
            </>
          );
        }}
      </VirtualList>
      {isPlaceless && active >= 0 && (
        <div className={styles.picked}>
          <ChangeDetails change={picked} />
        </div>
      )}
    </>
  );
}

export function ChangesSection({ node }: { readonly node: NodeId }) {
  const view = useShownDiff((state) => state.view);
  const changes = view?.changesAt.get(node);
  if (!view || !changes) return null;
  const ordered = changes.toSorted((a, b) => Number(b[view.open] !== null) - Number(a[view.open] !== null));
  return (
    <Section title="Changes here">
      <Stack>
        {ordered.slice(0, MOST_IN_INSPECTOR).map((change, at) => (
          <ChangeDetails key={at} change={change} />
        ))}
      </Stack>
      {changes.length > MOST_IN_INSPECTOR && (
        <p className="muted">And {formatCount(changes.length - MOST_IN_INSPECTOR, 'other')}.</p>
      )}
    </Section>
  );
}
