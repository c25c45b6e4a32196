import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { setOverlay, useGraphMarks, type Overlay, type OverlayMark } from '../../graph/graph-api.ts';
import { revisionPart, useDocument } from '../../stores/document.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { describeComputer, useValues, type Values } from '../../stores/values.ts';
import { measureOf, type MeasureId } from './measures.ts';

/** From this band on, a node has its figure as a badge. */
const FIRST_BADGED_BAND = 3;

export const useMeasure = revisionPart<{ id: MeasureId; overlay: Overlay | null }>({
  id: 'range',
  overlay: null,
});

function overlayOf({ producers }: ModelView, values: Values, id: MeasureId): Overlay {
  const measure = measureOf(values, id);
  const byBand = measure.bands.map((): [NodeId, number][] => []);
  producers.forEach((node, tensor) => {
    const figure = node < 0 ? null : measure.of(tensor);
    if (figure !== null) byBand[measure.bandOf(tensor, figure)]!.push([node, figure]);
  });
  // The worst come first, so a node with several outputs, and a folded group, take their colour.
  const marks = new Map<NodeId, OverlayMark>();
  for (const [band, { color }] of [...measure.bands.entries()].reverse()) {
    const plain = { color };
    for (const [node, figure] of byBand[band]!) {
      if (!marks.has(node))
        marks.set(node, band < FIRST_BADGED_BAND ? plain : { color, badge: measure.format(figure) });
    }
  }
  return {
    title: measure.title,
    note: `By ${id === 'range' ? 'the CPU' : describeComputer(values)}, on ${values.inputs.description}`,
    marks,
    legend: measure.bands.toReversed(),
    ranking: measure.bands.map(({ color }) => color),
  };
}

/** Null takes the colours off the graph, unless another feature's have replaced them. */
export function showMeasure(id: MeasureId | null): void {
  const [{ model }, { values }] = [useDocument.getState(), useValues.getState()];
  if (id && model && values) {
    const overlay = overlayOf(model, values, id);
    useMeasure.setState({ id, overlay });
    setOverlay(overlay);
  } else if (useGraphMarks.getState().overlay === useMeasure.getState().overlay) setOverlay(null);
}
