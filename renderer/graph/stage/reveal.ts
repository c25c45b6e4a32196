/** Carries out requests to bring something into view. */
import { MAIN_SCOPE, type NodeId, type ScopeId, type TensorId } from '../../../app/model/onnx/model-index.ts';
import { boundsOfVertex, boundsOfVertices, contains, inflate } from '../../layout/queries.ts';
import { useDocument } from '../../stores/document.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { setPreference } from '../../stores/preferences.ts';
import { useSelection } from '../../stores/selection.ts';
import { fitNodes, useGraphMarks, type ViewRequest } from '../graph-api.ts';
import { VISIBLE_FROM } from '../paint/picture.ts';
import { boxesOfNodes, boxesOfSelection } from '../scene/emphasis.ts';
import { lineage, nameGroupsOf } from '../scene/name-groups.ts';
import type { Drawing } from '../scene/scene.ts';
import { camera } from './camera.ts';
import { HIDE_SHAPES, isSameOptions, liveDrawing, useStage, wantedOptions } from './stage.ts';

export function followRequests(): void {
  useGraphMarks.subscribe(carryOut);
  useStage.subscribe(({ drawing }, previous) => drawing !== previous.drawing && carryOut());
  useSelection.subscribe(({ reveal }, previous) => reveal !== previous.reveal && revealSelection());
}

export function revealSelection(): void {
  const { selection } = useSelection.getState();
  if (selection?.kind === 'group') fitNodes(selection.nodes);
  else if (selection) useGraphMarks.setState({ request: selection });
}

/** Moves as little as it can: not at all for what can be read already, and not sideways for what is just above or below. */
export function showVertex({ layout }: Drawing, vertex: number): void {
  const bounds = boundsOfVertex(layout, vertex);
  const { clearArea, destination } = camera;
  const isReadable = destination.zoom >= VISIBLE_FROM.details;
  if (isReadable && contains(clearArea, bounds)) return;
  const centred = camera.placing(
    layout.x[vertex]!,
    (bounds.top + bounds.bottom) / 2,
    isReadable ? destination.zoom : 1,
  );
  // Centring one node of a graph that fits across would push the rest of it out of the view.
  const fitsAcross = clearArea.left <= layout.bounds.left + 1 && clearArea.right >= layout.bounds.right - 1;
  const isNear =
    isReadable && contains(inflate(clearArea, 0, (clearArea.bottom - clearArea.top) / 2), bounds);
  camera.glideTo(isNear || (isReadable && fitsAcross) ? { ...centred, x: destination.x } : centred);
}

/** A panel that opens must not push the selected box out of sight. */
export function resizeView(width: number, height: number): void {
  const { picture } = useStage.getState();
  const [box, ...others] = picture?.selected?.boxes ?? [];
  const isInSight = () =>
    box !== undefined &&
    others.length === 0 &&
    contains(camera.projection.area, boundsOfVertex(picture!.layout, box));
  const wasInSight = isInSight();
  camera.resize(width, height);
  if (wasInSight && !isInSight() && camera.view.zoom >= VISIBLE_FROM.details) showVertex(picture!, box!);
}

/** Each step that needs a new layout leaves the request waiting for it. */
function carryOut(): void {
  const { request } = useGraphMarks.getState();
  const { model } = useDocument.getState();
  if (!request || !model) return;
  const { scope, node } = locate(model, request);
  const { folded } = useStage.getState();
  const around =
    node === null || folded.size === 0 ? [] : lineage(nameGroupsOf(model.graph, scope).innermost(node));
  const inTheWay = new Set(around.map(({ key }) => key).filter((key) => folded.has(key)));
  useStage.setState({
    scope,
    folded: inTheWay.size > 0 ? new Set([...folded].filter((key) => !inTheWay.has(key))) : folded,
  });

  const drawing = liveDrawing();
  if (!drawing || !isSameOptions(drawing.scene.options, wantedOptions())) return;
  if (node !== null && drawing.scene.isHidden[node]) return setPreference(HIDE_SHAPES, false);
  useGraphMarks.setState({ request: null });

  const { scene, layout } = drawing;
  const boxes =
    request.kind === 'nodes'
      ? boxesOfNodes(scene, request.nodes)
      : [...boxesOfSelection(scene, request), ...boxesOfNodes(scene, node === null ? [] : [node])].slice(
          0,
          1,
        );
  if (boxes.length === 1) showVertex(drawing, boxes[0]!);
  else if (boxes.length > 1) camera.glideTo(camera.fitting(boundsOfVertices(layout, boxes)));
}

/** The scope to show, and the node that must not be folded away. */
function locate(model: ModelView, request: ViewRequest): { scope: ScopeId; node: NodeId | null } {
  const scopeOf = (node: NodeId) => model.graph.nodes[node]?.scope ?? MAIN_SCOPE;
  const current = useStage.getState().scope;
  if (request.kind === 'nodes') {
    const [first] = request.nodes;
    const stays = first === undefined || request.nodes.some((node) => scopeOf(node) === current);
    return { scope: stays ? current : scopeOf(first), node: request.nodes.length === 1 ? first! : null };
  }
  const node = request.kind === 'node' ? request.id : nodeShowing(model, request.id);
  return {
    scope: node === null ? (model.graph.tensors[request.id]?.scope ?? MAIN_SCOPE) : scopeOf(node),
    node,
  };
}

/** A constant is written inside its readers. An input has a box of its own. */
function nodeShowing(model: ModelView, tensor: TensorId): NodeId | null {
  const producer = model.producers[tensor] ?? -1;
  if (model.graph.tensors[tensor]?.constant)
    return model.readersOf(tensor)[0] ?? (producer < 0 ? null : producer);
  return producer < 0 ? null : producer;
}
