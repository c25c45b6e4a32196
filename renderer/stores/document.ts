/**
 * The open document. All that the screen knows of it is in one store, as parts that the features declare.
 * Another document gets new parts, and so does another revision, so nothing has to be reset.
 */
import { create } from 'zustand';
import type { DiskChange, DocumentState, SessionEvents } from '../../app/session/api/session.ts';
import { on } from '../host/client.ts';
import { makeModelView, type ModelView } from './model-view.ts';

/** The state of each part that has been changed, by its initial state. */
type Parts = ReadonlyMap<object, object>;

const useParts = create<Record<'document' | 'revision', Parts>>(() => ({
  document: new Map(),
  revision: new Map(),
}));

/** Used as a zustand store is. */
interface Part<State> {
  <Selected = State>(select?: (state: State) => Selected): Selected;
  getState(): State;
  setState(change: Partial<State> | ((state: State) => Partial<State>)): void;
  subscribe(listener: (state: State, previous: State) => void): () => void;
}

function part<State extends object>(owner: 'document' | 'revision', initial: State): Part<State> {
  const getState = () => (useParts.getState()[owner].get(initial) ?? initial) as State;
  const usePart = <Selected>(select?: (state: State) => Selected) =>
    useParts(() => (select ? select(getState()) : getState())) as Selected;
  const setState: Part<State>['setState'] = (change) => {
    const next = { ...getState(), ...(typeof change === 'function' ? change(getState()) : change) };
    useParts.setState((parts) => ({ [owner]: new Map(parts[owner]).set(initial, next) }));
  };
  const subscribe: Part<State>['subscribe'] = (listener) => {
    let seen = getState();
    return useParts.subscribe(() => {
      const previous = seen;
      seen = getState();
      if (seen !== previous) listener(seen, previous);
    });
  };
  return Object.assign(usePart, { getState, setState, subscribe });
}

/** State that lasts through edits and reloads, such as a filter. */
export const documentPart = <State extends object>(initial: State) => part('document', initial);

/** State that holds for one revision, as anything with a node id in it does. */
export const revisionPart = <State extends object>(initial: State) => part('revision', initial);

interface DocumentStore {
  readonly state: DocumentState;
  readonly model: ModelView | null;
  readonly diskChange: DiskChange | null;
  readonly unsaved: SessionEvents['document.unsavedFound'];
}

const NO_DOCUMENT: DocumentStore = {
  state: { status: 'empty' },
  model: null,
  diskChange: null,
  unsaved: null,
};

export const useDocument = documentPart(NO_DOCUMENT);

/** Calls `listener` with each new revision. `signal` is aborted when that one goes. */
export function onModel(listener: (model: ModelView | null, signal: AbortSignal) => void): void {
  let lifetime = new AbortController();
  useDocument.subscribe(({ model }, previous) => {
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
  on('document.changed', show);
  on('document.diskChanged', (diskChange) => useDocument.setState({ diskChange }));
  on('document.unsavedFound', (unsaved) => useDocument.setState({ unsaved }));
}

function show(state: DocumentState): void {
  const before = useDocument.getState();
  const shown = before.model?.document;
  const isSame = state.status === 'open' && state.document.id === shown?.id;
  // After a lost connection, the session says again what the page may still know.
  if (isSame && state.document.revision === shown.revision) return;
  const model = state.status === 'open' ? makeModelView(state.document, state.graph) : null;
  useParts.setState(({ document }) => ({
    document: new Map(isSame ? document : []).set(NO_DOCUMENT, {
      ...(isSame ? before : NO_DOCUMENT),
      state,
      model,
    }),
    revision: new Map(),
  }));
}
