/** What is written in a box, and how large that makes it. The page, the canvas and an export all draw this. */
import type { ScopeId, TensorId } from '../../../app/model/onnx/model-index.ts';
import type { NodeView, TensorView } from '../../../app/session/api/view.ts';
import { formatCount } from '../../text/format.ts';
import type { Boxes } from './boxes.ts';
import { familyOf, isStandard, type Family } from './families.ts';
import { inputName } from './input-names.ts';
import { fitText, textWidth } from './text-fit.ts';

export interface Card {
  readonly look: Family | 'group' | 'terminal' | 'outer';
  readonly title: string;
  readonly rows: readonly CardRow[];
}

/** A click on a row selects its tensor, or enters its scope. */
export interface CardRow {
  readonly label: string;
  readonly text: string;
  readonly tensor?: TensorId;
  readonly scope?: ScopeId;
}

/** In pixels. `ui/card.module.css` has the same. */
export const CARD = {
  header: 24,
  quietHeader: 18,
  row: 14,
  rowMargin: 3,
  padding: 7,
  labelGap: 8,
  radius: 6,
};
export const FONT_SIZE = { title: 12, quietTitle: 10.5, row: 10 };

const WIDEST_TITLE = 230;
const WIDEST_TEXT = 116;
const NARROWEST = 48;
const MOST_ROWS = 6;
const TITLE_ROOM: Partial<Record<Card['look'], number>> = { terminal: 12, outer: 12, shape: -2 };
const NO_ROWS: readonly CardRow[] = [];

export function cardOf(scene: Boxes, index: number): Card {
  const box = scene.boxes[index]!;
  const fit = (title: string) => fitText(title, FONT_SIZE.title, WIDEST_TITLE);
  if (box.kind === 'node') {
    const node = scene.graph.nodes[box.node]!;
    const rows = rowsOf(scene, node);
    if (!box.isShapeArithmetic) return { look: familyOf(node), title: fit(node.op), rows };
    // One line is enough: the label below it shows the sizes that it computes.
    const title = [node.op, ...rows.map(({ text }) => text)].join(' ');
    return { look: 'shape', title: fitText(title, FONT_SIZE.quietTitle, WIDEST_TEXT), rows: NO_ROWS };
  }
  if (box.kind === 'group') {
    const rows = [{ label: formatCount(box.group.size, 'node'), text: '+' }];
    return { look: 'group', title: fit(box.group.label), rows };
  }
  const title = fit(scene.graph.tensors[box.tensor]!.name);
  if (box.kind === 'missing') return { look: 'outer', title, rows: [{ label: 'never written', text: '' }] };
  return { look: box.kind === 'outer' ? 'outer' : 'terminal', title, rows: NO_ROWS };
}

export function headerHeight({ look }: Card): number {
  return look === 'shape' ? CARD.quietHeader : CARD.header;
}

/** An input or an output with nothing written inside has round ends. */
export function isPill({ look, rows }: Card): boolean {
  return (look === 'terminal' || look === 'outer') && rows.length === 0;
}

export function titleSize({ look }: Card): number {
  return look === 'shape' ? FONT_SIZE.quietTitle : FONT_SIZE.title;
}

export function cardHeight(card: Card): number {
  return headerHeight(card) + (card.rows.length && card.rows.length * CARD.row + 2 * CARD.rowMargin);
}

/** Even, so that a card centred on a whole pixel has sharp sides. */
export function cardWidth(card: Card): number {
  let width = textWidth(card.title, titleSize(card)) + (TITLE_ROOM[card.look] ?? 4);
  for (const { label, text } of card.rows) {
    width = Math.max(width, textWidth(label, FONT_SIZE.row) + CARD.labelGap + textWidth(text, FONT_SIZE.row));
  }
  return Math.max(NARROWEST, 2 * Math.ceil(width / 2 + CARD.padding));
}

/** The row at this distance below the card's top. */
export function rowAtOffset(card: Card, offset: number): CardRow | undefined {
  return card.rows[Math.floor((offset - headerHeight(card) - CARD.rowMargin) / CARD.row)];
}

function rowsOf({ graph, boxOfTensor, originals }: Boxes, node: NodeView): readonly CardRow[] {
  const rows: CardRow[] = [];
  const fit = (text: string) => fitText(text, FONT_SIZE.row, WIDEST_TEXT);
  const addScope = (label: string, scope: ScopeId) =>
    rows.push({ label: fit(label), text: `${formatCount(graph.scopes[scope]!.nodeCount, 'node')} ›`, scope });
  if (node.callee !== undefined) addScope('function', node.callee);
  for (const scope of node.bodies ?? [])
    addScope(graph.scopes[scope]!.path.at(-1)!.split('.').at(-1)!, scope);

  node.inputs.forEach((input, position) => {
    if (input < 0 || boxOfTensor[input]! >= 0) return;
    const tensor = originals.get(input) ?? input;
    const label = inputName(isStandard(node) ? node.op : '', position);
    rows.push({ label, text: fit(constantText(graph.tensors[tensor]!)), tensor });
  });
  if (rows.length <= MOST_ROWS) return rows;
  return [...rows.slice(0, MOST_ROWS - 1), { label: `${rows.length - MOST_ROWS + 1} more`, text: '' }];
}

function constantText({ constant, value, shape }: TensorView): string {
  if (!constant) return 'computed';
  // Exporters write "to the end" as the largest int64.
  if (value !== undefined) return value.length < 19 ? value : value.replace(/922337203685477\d{4}/g, '∞');
  return shape ? `⟨${shape.join('×')}⟩` : 'constant';
}
