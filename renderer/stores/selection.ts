import type { NodeId, TensorId } from '../../app/model/onnx/model-index.ts';
import { carrySelection } from './carry-selection.ts';
import { revisionPart, useDocument } from './document.ts';
import type { Selection } from './selection-kinds.ts';

export type { Selection };

interface SelectionStore {
  readonly selection: Selection | null;
  /** Goes up whenever the graph should bring the selection into view. */
  readonly reveal: number;
  readonly back: readonly Selection[];
  readonly forward: readonly Selection[];
}

const HISTORY_LENGTH = 100;

export const useSelection = revisionPart<SelectionStore>({
  selection: null,
  reveal: 0,
  back: [],
  forward: [],
});

function isSame(a: Selection | null, b: Selection | null): boolean {
  if (!a || !b) return a === b;
  if (a.kind === 'group') return b.kind === 'group' && a.nodes === b.nodes;
  return a.kind === b.kind && a.id === b.id;
}

/** The graph passes `reveal: false` for a click on what is already in view. */
export function select(next: Selection | null, { reveal = true } = {}): void {
  useSelection.setState((state) => {
    const revealed = { reveal: state.reveal + Number(reveal && next !== null) };
    if (isSame(state.selection, next)) return revealed;
    const back = state.selection ? [...state.back, state.selection].slice(-HISTORY_LENGTH) : state.back;
    return { ...revealed, selection: next, back, forward: [] };
  });
}

export const selectNode = (id: NodeId): void => select({ kind: 'node', id });
export const selectTensor = (id: TensorId): void => select({ kind: 'tensor', id });

export function travel(direction: 'back' | 'forward'): void {
  const opposite = direction === 'back' ? 'forward' : 'back';
  const state = useSelection.getState();
  const selection = state[direction].at(-1);
  if (!selection) return;
  useSelection.setState({
    selection,
    reveal: state.reveal + 1,
    [direction]: state[direction].slice(0, -1),
    [opposite]: state.selection ? [...state[opposite], state.selection] : state[opposite],
  });
}

/** A new revision starts with nothing selected, so the selection is looked for in it by name. */
export function followSelection(): void {
  let last: Selection | null = null;
  useDocument.subscribe(({ model }, { model: previous }) => {
    if (last && model && model !== previous && model.document.id === previous?.document.id)
      useSelection.setState({ selection: carrySelection(last, previous, model) });
  });
  useSelection.subscribe(({ selection }) => (last = selection));
}
