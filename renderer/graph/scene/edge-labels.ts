/** The shape that is written under a box, fitted into the room that the layout left. */
import { memoize } from '../../../app/base/per-owner.ts';
import type { TensorId } from '../../../app/model/onnx/model-index.ts';
import { formatExpr } from '../../../app/model/shapes/expr/format.ts';
import {
  formatElement,
  formatType,
  type InferredType,
} from '../../../app/model/shapes/types/inferred-type.ts';
import type { TensorView } from '../../../app/session/api/view.ts';
import { isLanePoint, placeOf } from '../../layout/queries.ts';
import { formatCount } from '../../text/format.ts';
import type { Drawing } from './scene.ts';
import { fitText, textWidth } from './text-fit.ts';

export interface EdgeLabel {
  readonly text: string;
  readonly left: number;
  readonly width: number;
}

export const LABEL_SIZE = 9.5;
const BESIDE_LINE = 7;
const WIDEST = 240;
const MOST_TYPES = 2;
/** Dimension names are cut to these lengths in turn, before the label as a whole is. */
const NAME_LENGTHS = [Infinity, 8, 5, 3];

export type EdgeLabels = (vertex: number) => EdgeLabel | null;

export function edgeLabelsOf(
  drawing: Drawing,
  typeOf: (tensor: TensorId) => InferredType | null,
): EdgeLabels {
  const textOf = (leaving: readonly TensorId[]) => {
    const texts = new Set(leaving.map((id) => typeLabel(typeOf(id), drawing.scene.graph.tensors[id]!)));
    return texts.size > MOST_TYPES
      ? formatCount(leaving.length, 'tensor')
      : [...texts].filter(Boolean).join('; ');
  };
  return memoize((vertex) => {
    const text = textOf(tensorsBelow(drawing, vertex));
    return text ? place(drawing, vertex, text) : null;
  });
}

function tensorsBelow({ scene, layout }: Drawing, vertex: number): readonly TensorId[] {
  const stub = vertex - layout.boxCount;
  if (stub >= 0) return layout.stubLeaves[stub] ? [] : [scene.edgeTensor[layout.stubEdge[stub]!]!];
  const box = scene.boxes[vertex]!;
  if (box.kind === 'node') return scene.graph.nodes[box.node]!.outputs.filter((id) => id >= 0);
  if (box.kind === 'group') return [...(scene.tensorsLeaving.get(vertex) ?? [])];
  return box.kind === 'output' ? [] : [box.tensor];
}

/** `batch×3×224×224`. The type is named unless it is float32, and sizes that are known are shown as such. */
function typeLabel(inferred: InferredType | null, declared: TensorView): string {
  if (inferred?.container) return formatType(inferred);
  const dtype = inferred?.dtype ?? declared.dtype ?? declared.type;
  const { values, shape } = inferred ?? {};
  if (dtype === 'int64' && shape && shape.length <= 1 && values?.some((value) => value !== null)) {
    const list = values.map(formatElement).join(', ');
    return `= ${shape.length === 0 ? list : `[${list}]`}`;
  }
  const dims = shape?.map((dim) => formatExpr(dim)) ?? declared.shape?.map((dim) => String(dim ?? '?'));
  const wrap = (dim: string) =>
    dims!.length > 1 && /[-+*/]/.test(dim.replace(/\(.*\)/, '')) ? `(${dim})` : dim;
  const size = dims && (dims.map(wrap).join('×') || 'scalar');
  return [dtype === 'float32' && size ? '' : dtype, size].filter(Boolean).join(' ');
}

/** To the right of the line where there is room, else across it. */
function place({ layout }: Drawing, vertex: number, full: string): EdgeLabel {
  const { x, order, row, width: widths } = layout;
  const at = placeOf(layout, vertex);
  const limit = (side: -1 | 1) => {
    const neighbour = order[at + side];
    if (neighbour === undefined || row[neighbour] !== row[vertex]) return x[vertex]! + side * WIDEST;
    if (isLanePoint(layout, neighbour)) return x[neighbour]! - side * 3;
    const between = x[vertex]! + x[neighbour]! + (side * (widths[vertex]! - widths[neighbour]!)) / 2;
    return between / 2 - side * 3;
  };
  const [least, most] = [limit(-1), limit(1)];
  const room = Math.min(WIDEST, most - least);
  let text = full;
  for (const length of NAME_LENGTHS) {
    // A function's name, and a type's, are left whole.
    text = full.replace(/\b(?!u?int\d|b?float\d|bool\b|scalar\b|tensors\b)[A-Za-z_]\w*\b(?!\()/g, (name) =>
      name.length > length + 1 ? `${name.slice(0, length)}…` : name,
    );
    if (textWidth(text, LABEL_SIZE) <= room) break;
  }
  text = fitText(text, LABEL_SIZE, room);
  const width = textWidth(text, LABEL_SIZE);
  const centre = x[vertex]!;
  if (centre + BESIDE_LINE + width <= most) return { text, width, left: centre + BESIDE_LINE };
  if (centre - BESIDE_LINE - width >= least) return { text, width, left: centre - BESIDE_LINE - width };
  return { text, width, left: Math.max(least, Math.min(most - width, centre - width / 2)) };
}
