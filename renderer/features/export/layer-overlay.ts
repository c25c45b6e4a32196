import type { EngineLayer } from '../../../app/runtime/tensorrt/engine/engine.ts';
import { setOverlay, useGraphMarks, type Overlay } from '../../graph/graph-api.ts';
import { revisionPart, useDocument } from '../../stores/document.ts';
import { layerOverlay, type LayerView } from './layer-marks.ts';
import { getBuilt, useBuilt, type Built } from './store.ts';

const useShown = revisionPart<{ view: LayerView; overlay: Overlay | null }>({ view: 'time', overlay: null });

/** Node ids hold for one revision, and those of a piece are not the graph's. */
function layersOnScreen(built: Built | null, revision: number | undefined): readonly EngineLayer[] | null {
  if (built?.run?.status !== 'ran' || built.cut) return null;
  return built.revision === revision ? built.run.layers : null;
}

/** The layers of the last engine that ran, while its model is the one on screen. */
export function useLayers(): readonly EngineLayer[] | null {
  return layersOnScreen(
    useBuilt(),
    useDocument(({ model }) => model?.revision),
  );
}

/** Null once the overlay is closed, or another feature's has replaced it. */
export function useLayerView(): LayerView | null {
  const { view, overlay } = useShown();
  return useGraphMarks((marks) => overlay !== null && marks.overlay === overlay) ? view : null;
}

export function showLayerOverlay(view: LayerView): void {
  const layers = layersOnScreen(getBuilt(), useDocument.getState().model?.revision);
  if (!layers) return;
  const overlay = layerOverlay(layers, view);
  useShown.setState({ view, overlay });
  setOverlay(overlay);
}

export function hideLayerOverlay(): void {
  const { overlay } = useGraphMarks.getState();
  if (overlay && overlay === useShown.getState().overlay) setOverlay(null);
}
