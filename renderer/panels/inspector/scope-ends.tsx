import { Keys } from '../../components/code.tsx';
import { useStage } from '../../graph/stage/stage.ts';
import { useCheck } from '../../stores/check.ts';
import type { ModelView } from '../../stores/model-view.ts';
import styles from './inspector.module.css';
import { TensorList } from './tensor-list.tsx';

/** The inspector while nothing is selected: the ends of the graph, body or function on screen. */
export function ScopeEnds({ model }: { readonly model: ModelView }) {
  const isBlocked = useCheck(({ result }) => Boolean(result?.blockers.length));
  const scope = useStage((stage) => stage.scope);
  // The graph follows a new revision a moment later, and until then its scope may be one that is gone.
  const { inputs, outputs } = model.graph.scopes[scope] ?? model.graph.scopes[0]!;
  return (
    <>
      <TensorList model={model} title="Inputs" tensors={inputs} />
      <TensorList model={model} title="Outputs" tensors={outputs} />
      <div className={styles.hints}>
        <p>Select a node to see its status and its tensors.</p>
        {isBlocked && (
          <>
            <Keys shortcut="N" /> Next blocker
          </>
        )}
        <Keys shortcut="Mod+F" /> Search
        <Keys shortcut="Mod+K" /> All commands
      </div>
    </>
  );
}
