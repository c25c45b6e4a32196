import { create } from 'zustand';
import { toFailure } from '../../app/base/errors.ts';
import type { DocumentState, SessionEvents } from '../../app/session/api/session.ts';
import { call, isSuperseded, on } from '../host/client.ts';
import { makeModelView, type ModelView } from './model-view.ts';

interface DocumentStore {
  readonly state: DocumentState;
  /** Null until the graph arrives. During a reload or an edit it is still the previous revision's. */
  readonly model: ModelView | null;
  readonly diskChange: SessionEvents['document.diskChanged']['change'] | null;
}

export const useDocument = create<DocumentStore>(() => ({
  state: { status: 'empty' },
  model: null,
  diskChange: null,
}));

/** Calls `listener` with the open revision, if any, and each new one. `signal` is aborted when that one goes. */
export function onModel(listener: (model: ModelView | null, signal: AbortSignal) => void): () => void {
  let lifetime = new AbortController();
  if (hasModel()) listener(useDocument.getState().model, lifetime.signal);
  return useDocument.subscribe(({ model }, previous) => {
    if (model === previous.model) return;
    lifetime.abort();
    lifetime = new AbortController();
    listener(model, lifetime.signal);
  });
}

export function hasModel(): boolean {
  return useDocument.getState().model !== null;
}

export function followDocument(): void {
  on('document.changed', (state) => void show(state));
  on('document.diskChanged', ({ change }) => useDocument.setState({ diskChange: change }));
}

async function show(state: DocumentState): Promise<void> {
  const { model, diskChange } = useDocument.getState();
  const path = state.status === 'open' ? state.document.path : state.status === 'opening' ? state.path : null;
  const isEdit = state.status === 'open' && state.document.cause === 'edit';
  useDocument.setState({
    state,
    model: model?.document.path === path ? model : null,
    diskChange: isEdit ? diskChange : null,
  });
  if (state.status !== 'open') return;

  const isCurrent = () => useDocument.getState().state === state;
  try {
    const graph = await call('view.graph', { revision: state.document.revision });
    if (isCurrent()) useDocument.setState({ model: makeModelView(state.document, graph) });
  } catch (error) {
    if (!isCurrent() || isSuperseded(error)) return;
    const failure = toFailure(error);
    useDocument.setState({
      state: { status: 'failed', path: state.document.path, failure, fault: null },
      model: null,
    });
  }
}
