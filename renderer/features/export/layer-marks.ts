/** Colours the ONNX graph by what the engine made of it. */
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import type { EngineLayer, LayerOverhead } from '../../../app/runtime/tensorrt/engine/engine.ts';
import { formatMilliseconds } from '../../../app/tasks/run/run-text.ts';
import type { Overlay, OverlayMark } from '../../graph/graph-api.ts';
import { precisionColor } from '../precision/colors.ts';

export type LayerView = 'time' | 'precision' | 'fusion' | 'overhead';

export const OVERHEADS: Readonly<Record<LayerOverhead, { label: string; color: string; meaning: string }>> = {
  'unfused-qdq': {
    label: 'Unfused Q/DQ',
    color: 'var(--heat-3)',
    meaning: 'TensorRT could not merge this quantisation into a layer that computes, so it runs on its own.',
  },
  reformat: {
    label: 'Reformat',
    color: 'var(--heat-1)',
    meaning: 'It only changes a tensor’s type or layout for this node.',
  },
};

/** Blues and violets, since green, amber and red mean a verdict. */
const SHARES = [
  { least: 0.1, color: '#c026a9', label: '10% or more' },
  { least: 0.03, color: '#8b5cf6', label: '3 to 10%' },
  { least: 0.01, color: '#3b82f6', label: '1 to 3%' },
  { least: 0, color: '#8aa2c0', label: 'Under 1%' },
];
const PALETTE = ['#3b82f6', '#c026a9', '#0e9aa7', '#8b5cf6', '#8aa2c0'];

export function totalTime(layers: readonly EngineLayer[]): number {
  return layers.reduce((sum, layer) => sum + (layer.milliseconds ?? 0), 0);
}

export function slowestFirst(layers: readonly EngineLayer[]): EngineLayer[] {
  return layers.toSorted((a, b) => (b.milliseconds ?? 0) - (a.milliseconds ?? 0));
}

/** A node that is spread over several layers shows the slowest of them. */
function markNodes(layers: readonly EngineLayer[], mark: (layer: EngineLayer) => OverlayMark | null) {
  const marks = new Map<NodeId, OverlayMark>();
  for (const layer of slowestFirst(layers)) {
    const made = mark(layer);
    for (const node of layer.nodes) if (made && !marks.has(node)) marks.set(node, made);
  }
  return marks;
}

export function layerOverlay(all: readonly EngineLayer[], view: LayerView): Overlay {
  if (view === 'overhead') {
    const marks = markNodes(all, ({ overhead, milliseconds }) => {
      const badge = milliseconds === null ? undefined : formatMilliseconds(milliseconds);
      return overhead && { color: OVERHEADS[overhead].color, badge };
    });
    return { title: 'Layers that only convert', marks, legend: Object.values(OVERHEADS) };
  }
  // A reformat names the nodes that it serves, but says nothing of how they compute.
  const layers = all.filter(({ overhead }) => overhead !== 'reformat');
  if (view === 'time') {
    const total = totalTime(all) || 1;
    const marks = markNodes(layers, ({ milliseconds }) => {
      if (milliseconds === null) return null;
      return {
        color: SHARES.find(({ least }) => milliseconds / total >= least)!.color,
        badge: formatMilliseconds(milliseconds),
      };
    });
    return { title: 'Time of each node’s layer', marks, legend: SHARES };
  }
  if (view === 'precision') {
    const marks = markNodes(layers, ({ precision }) =>
      precision ? { color: precisionColor(precision), badge: precision } : null,
    );
    const used = new Set([...marks.values()].map(({ badge }) => badge!));
    return {
      title: 'Precision',
      marks,
      legend: [...used].sort().map((label) => ({ label, color: precisionColor(label) })),
    };
  }
  const alone = PALETTE.at(-1)!;
  const fused = new Map<EngineLayer, OverlayMark>();
  for (const [number, layer] of all.entries()) {
    if (layer.nodes.length < 2 || layer.overhead) continue;
    fused.set(layer, { color: PALETTE[fused.size % (PALETTE.length - 1)]!, badge: `layer ${number}` });
  }
  const marks = markNodes(layers, (layer) => fused.get(layer) ?? { color: alone });
  const legend = [
    { color: PALETTE[0]!, label: 'Fused, by layer number' },
    { color: alone, label: 'A layer of its own' },
  ];
  return { title: 'Fusion', marks, legend };
}
