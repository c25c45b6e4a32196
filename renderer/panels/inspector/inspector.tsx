import { ArrowLeft, ArrowRight } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { IconButton } from '../../components/button.tsx';
import { ErrorBoundary } from '../../components/error-boundary.tsx';
import { Spacer } from '../../components/layout.tsx';
import type { ModelView } from '../../stores/model-view.ts';
import { travel, useSelection, type Selection } from '../../stores/selection.ts';
import { GroupDetails } from './group-details.tsx';
import styles from './inspector.module.css';
import { ScopeEnds } from './scope-ends.tsx';
import { NodeDetails } from './node-details.tsx';
import { TensorDetails } from './tensor-details.tsx';

const TITLES = { node: 'Node', tensor: 'Tensor', group: 'Selection' } as const;

export function Inspector({ model }: { readonly model: ModelView }) {
  const selection = useSelection((state) => state.selection);
  const canGoBack = useSelection(({ back }) => back.length > 0);
  const canGoForward = useSelection(({ forward }) => forward.length > 0);
  const body = useRef<HTMLDivElement>(null);
  const hadFocus = useRef(false);

  // Following a link removes that link, and the keyboard would be left with nothing in focus.
  useEffect(() => {
    body.current!.scrollTop = 0;
    if (selection && hadFocus.current && document.activeElement === document.body) body.current!.focus();
  }, [selection]);

  return (
    <>
      <div className={styles.bar}>
        <h2>{selection ? TITLES[selection.kind] : 'Inputs and outputs'}</h2>
        <Spacer />
        <IconButton
          size="small"
          icon={ArrowLeft}
          label="Back"
          shortcut="Alt+Left"
          disabled={!canGoBack}
          onClick={() => travel('back')}
        />
        <IconButton
          size="small"
          icon={ArrowRight}
          label="Forward"
          shortcut="Alt+Right"
          disabled={!canGoForward}
          onClick={() => travel('forward')}
        />
      </div>
      <div
        ref={body}
        tabIndex={0}
        data-autofocus
        className={styles.body}
        onFocus={() => (hadFocus.current = true)}
        onBlur={(event) => (hadFocus.current = event.relatedTarget === null)}
      >
        <ErrorBoundary subject="The selection" resetKey={selection}>
          <Details model={model} selection={selection} />
        </ErrorBoundary>
      </div>
    </>
  );
}

function Details({ model, selection }: { model: ModelView; selection: Selection | null }) {
  if (!selection) return <ScopeEnds model={model} />;
  if (selection.kind === 'group')
    return <GroupDetails model={model} title={selection.title} nodes={selection.nodes} />;
  const { kind, id } = selection;
  return kind === 'node' ? (
    <NodeDetails key={id} model={model} node={id} />
  ) : (
    <TensorDetails key={id} model={model} tensor={id} />
  );
}
