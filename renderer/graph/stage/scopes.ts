/** Entering and leaving bodies and functions. */
import { MAIN_SCOPE, type NodeId, type ScopeId } from '../../../app/model/onnx/model-index.ts';
import type { ModelGraph, NodeView } from '../../../app/session/api/view.ts';
import { useDocument } from '../../stores/document.ts';
import { select, selectNode, useSelection } from '../../stores/selection.ts';
import { useStage } from './stage.ts';

export interface Crumb {
  readonly scope: ScopeId;
  /** The node in the crumb before that holds or calls it. Null for the main graph and an uncalled function. */
  readonly via: NodeId | null;
}

export function scopesBelow({ bodies = [], callee }: NodeView): ScopeId[] {
  return callee === undefined ? [...bodies] : [callee, ...bodies];
}

export function scopeTitle(graph: ModelGraph, scope: ScopeId): string {
  return graph.scopes[scope]!.path.at(-1) ?? 'Main graph';
}

/** From the main graph down. */
export function trailTo(graph: ModelGraph, scope: ScopeId, callers: ReadonlyMap<ScopeId, NodeId>): Crumb[] {
  const trail: Crumb[] = [];
  // A function may call itself.
  for (let at = scope; at !== MAIN_SCOPE && !trail.some((crumb) => crumb.scope === at);) {
    const via =
      graph.scopes[at]!.owner ?? callers.get(at) ?? graph.nodes.findIndex(({ callee }) => callee === at);
    trail.unshift({ scope: at, via: via < 0 ? null : via });
    at = graph.nodes[via]?.scope ?? MAIN_SCOPE;
  }
  return [{ scope: MAIN_SCOPE, via: null }, ...trail];
}

/** The node goes into the history, so that Back leads out again. */
export function enterScope(scope: ScopeId, via: NodeId): void {
  select({ kind: 'node', id: via }, { reveal: false });
  select(null);
  useStage.setState(({ callers }) => ({ scope, callers: new Map(callers).set(scope, via) }));
}

/** Any link from a call to what is inside it enters the function through that call. Going back enters nothing. */
export function followCallers(): void {
  useSelection.subscribe(({ selection, forward }, { selection: left, forward: earlier }) => {
    const graph = useDocument.getState().model?.graph;
    if (!graph || !selection || left?.kind !== 'node' || forward.length > earlier.length) return;
    const call = graph.nodes[left.id];
    const reached =
      selection.kind === 'tensor'
        ? graph.tensors[selection.id]
        : graph.nodes[selection.kind === 'node' ? selection.id : selection.nodes[0]!];
    if (call?.callee === undefined || reached?.scope === call.scope) return;
    useStage.setState({ callers: new Map(useStage.getState().callers).set(call.callee, left.id) });
  });
}

/** Goes up to a crumb of the trail, onto the node through which it was left. */
export function returnTo(trail: readonly Crumb[], index: number): void {
  const via = trail[index + 1]!.via;
  if (via === null) useStage.setState({ scope: trail[index]!.scope });
  else selectNode(via);
}
