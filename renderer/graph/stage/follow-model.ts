/** Lays the graph out again whenever the model, the scope or the folding changes. */
import { toFailure } from '../../../app/base/errors.ts';
import { MAIN_SCOPE, type NodeId, type ScopeId } from '../../../app/model/onnx/model-index.ts';
import type { ModelGraph } from '../../../app/session/api/view.ts';
import { LayoutThread } from '../../layout/layout-thread.ts';
import { matchNodes, scopeKey } from '../../stores/carry-selection.ts';
import { useDocument } from '../../stores/document.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { usePreferences } from '../../stores/preferences.ts';
import type { SceneOptions } from '../scene/boxes.ts';
import { buildScene, layoutInputOf, type Drawing } from '../scene/scene.ts';
import { camera, type Viewport } from './camera.ts';
import { samePlace, startOf } from './keep-place.ts';
import { isSameOptions, useStage, wantedOptions } from './stage.ts';

interface Job {
  readonly graph: ModelGraph;
  readonly options: SceneOptions;
}

/** The scopes that were left, so that going back is immediate and arrives at the same place. */
const visited = new Map<ScopeId, { drawing: Drawing; viewport: Viewport }>();
let job: Job | null = null;

export function followModel(): void {
  const thread = new LayoutThread();
  let isQueued = false;
  // Several stores may change in one turn.
  const queue = () => {
    if (isQueued) return;
    isQueued = true;
    queueMicrotask(() => {
      isQueued = false;
      redraw(thread).catch((error) =>
        useStage.setState({ isBusy: false, failure: toFailure(error).message }),
      );
    });
  };
  useDocument.subscribe(({ model }, { model: previous }) => {
    if (model === previous) return;
    adopt(model, previous);
    queue();
  });
  useStage.subscribe(queue);
  usePreferences.subscribe(queue);
}

function adopt(model: ModelView | null, previous: ModelView | null): void {
  job = null;
  visited.clear();
  if (!model || model.document.id !== previous?.document.id) return;
  const key = scopeKey(previous.graph, useStage.getState().scope);
  const scope = Math.max(
    MAIN_SCOPE,
    model.graph.scopes.findIndex((_, other) => scopeKey(model.graph, other) === key),
  );
  const calls = matchNodes([...useStage.getState().callers.values()], previous.graph, model.graph);
  const callers = new Map<ScopeId, NodeId>();
  for (const call of calls.values()) {
    const { callee } = model.graph.nodes[call]!;
    if (callee !== undefined) callers.set(callee, call);
  }
  useStage.setState({ scope, callers, steady: null });
}

async function redraw(thread: LayoutThread): Promise<void> {
  const graph = useDocument.getState().model?.graph;
  const options = wantedOptions();
  if (!graph || (job?.graph === graph && isSameOptions(job.options, options))) return;
  const current = (job = { graph, options });
  const earlier = visited.get(options.scope);
  if (earlier && isSameOptions(earlier.drawing.scene.options, options) && drawnScope() !== options.scope) {
    return show(earlier.drawing, earlier.viewport);
  }
  useStage.setState({ isBusy: true, failure: null });
  const scene = buildScene(graph, options);
  const layout = await thread.layOut(layoutInputOf(scene));
  await camera.sized();
  if (layout && job === current) show({ scene, layout }, null);
}

function drawnScope(): ScopeId | undefined {
  return useStage.getState().drawing?.scene.options.scope;
}

function show(drawing: Drawing, remembered: Viewport | null): void {
  const { drawing: before, steady } = useStage.getState();
  const seen = camera.projection;
  if (before?.scene.graph === drawing.scene.graph) {
    visited.set(before.scene.options.scope, { drawing: before, viewport: camera.destination });
  }
  camera.setGraph(drawing.layout.bounds);
  camera.moveTo(remembered ?? (before && samePlace(before, seen, drawing, steady)) ?? startOf(drawing));
  useStage.setState({ drawing, steady: null, isBusy: false, failure: null });
}
