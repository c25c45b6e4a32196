/** What a fix would change: in its card, and as a diff on the graph and in the inspector. */
import { useEffect, useMemo } from 'react';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { tallyOperators } from '../../../app/tasks/diff/summary.ts';
import type { Offer } from '../../../app/tasks/fix/contract.ts';
import { FailureNote } from '../../components/failure-note.tsx';
import { Disclosure, Properties } from '../../components/layout.tsx';
import { fitNodes } from '../../graph/graph-api.ts';
import { useCall } from '../../host/use-call.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { formatCount } from '../../text/format.ts';
import { ChangeList, useDiffOnGraph } from '../diff/change-list.tsx';
import { makeDiffView } from '../diff/diff-view.ts';
import styles from './fix.module.css';

const SHOWN_ROWS = 6;

interface Props {
  readonly model: ModelView;
  readonly offer: Offer;
  readonly onClose: () => void;
}

/** Marks the nodes on the graph for as long as it is drawn. */
export function Changes({ model, offer: { id, title, blockers, preview }, onClose }: Props) {
  const { value: diff, failure } = useCall('fix.diff', { revision: model.revision, fix: id, blockers });
  const view = useMemo(() => diff && makeDiffView(diff, 'before', title, onClose), [diff, title, onClose]);
  useDiffOnGraph(view);
  useEffect(() => {
    if (view?.changesAt.size) fitNodes([...view.changesAt.keys()]);
  }, [view]);

  const { becomes, removed, interfaceChanges } = preview;
  const opOf = (node: NodeId) => model.graph.nodes[node]!.op;
  const replaced = becomes.filter(({ ops }) => ops.length > 0);
  const gone = [...becomes.filter(({ ops }) => ops.length === 0).map(({ node }) => node), ...removed];
  return (
    <>
      <Properties
        rows={[
          ['Replaces', tallyOperators(replaced.map(({ node }) => opOf(node)))],
          ['With', tallyOperators(replaced.flatMap(({ ops }) => ops))],
          ['Removes', tallyOperators(gone.map(opOf))],
        ]}
      />
      {interfaceChanges.map((sentence) => (
        <p key={sentence} className={styles.interface}>
          {sentence}
        </p>
      ))}
      {failure && <FailureNote message={failure.message} />}
      {view && (
        <Disclosure title={formatCount(view.diff.changes.length, 'change')}>
          <ChangeList view={view} changes={view.diff.changes} maxRows={SHOWN_ROWS} />
        </Disclosure>
      )}
    </>
  );
}
