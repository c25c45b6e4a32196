/** Keeps the picture up to date. Verdicts, shapes and the selection change colours and words, never places. */
import { memoize } from '../../../app/base/per-owner.ts';
import type { ShapeTable } from '../../../app/model/shapes/types/contract.ts';
import type { CheckResult } from '../../../app/tasks/check/result/contract.ts';
import { shownStatus, useCheck } from '../../stores/check.ts';
import type { Selection } from '../../stores/selection-kinds.ts';
import { useSelection } from '../../stores/selection.ts';
import { inferredType, useShapes } from '../../stores/shapes.ts';
import { useTheme } from '../../theme/theme.ts';
import { useGraphMarks, type Highlight, type Overlay } from '../graph-api.ts';
import { readPalette } from '../paint/palette.ts';
import { cardOf } from '../scene/cards.ts';
import { edgeLabelsOf } from '../scene/edge-labels.ts';
import { boxesOfNodes, emphasisOfBoxes, emphasisOfSelection } from '../scene/emphasis.ts';
import type { Drawing } from '../scene/scene.ts';
import { tintsOf } from '../scene/tints.ts';
import { camera } from './camera.ts';
import { liveDrawing, useStage } from './stage.ts';

/** Remembers the result for the last arguments. */
function lastResult<Args extends unknown[], Result>(
  compute: (...args: Args) => Result,
): (...args: Args) => Result {
  let last: { args: Args; result: Result } | null = null;
  return (...args) => {
    if (!last || args.some((arg, index) => arg !== last!.args[index]))
      last = { args, result: compute(...args) };
    return last.result;
  };
}

const paletteFor = lastResult((_theme: string) => readPalette());
const cardsFor = lastResult(({ scene }: Drawing) => memoize((box: number) => cardOf(scene, box)));
const labelsFor = lastResult((drawing: Drawing, table: ShapeTable | null) =>
  edgeLabelsOf(drawing, (tensor) => inferredType(table, tensor)),
);
const tintsFor = lastResult((drawing: Drawing, result: CheckResult | null, overlay: Overlay | null) =>
  tintsOf(
    drawing,
    (node) => shownStatus(result, node),
    overlay,
    new Set(result?.blockers.flatMap(({ node, tensors }) => (node === null ? tensors : []))),
  ),
);
const selectedFor = lastResult(
  (drawing: Drawing, selection: Selection | null) => selection && emphasisOfSelection(drawing, selection),
);
const highlightedFor = lastResult(
  (drawing: Drawing, highlight: Highlight | null) =>
    highlight && emphasisOfBoxes(drawing, boxesOfNodes(drawing.scene, highlight.nodes)),
);

function updatePicture(): void {
  const drawing = liveDrawing();
  if (!drawing) return;
  const { highlight, overlay } = useGraphMarks.getState();
  const parts = {
    drawing,
    palette: paletteFor(useTheme.getState().theme),
    card: cardsFor(drawing),
    label: labelsFor(drawing, useShapes.getState().table),
    tints: tintsFor(drawing, useCheck.getState().result, overlay),
    selected: selectedFor(drawing, useSelection.getState().selection),
    highlighted: highlightedFor(drawing, highlight),
  };
  const { picture } = useStage.getState();
  if (picture && Object.entries(parts).every(([name, part]) => Reflect.get(picture, name) === part)) return;
  useStage.setState({ picture: { ...drawing, ...parts } });
  camera.repaint();
}

export function followMarks(): void {
  for (const store of [useStage, useTheme, useShapes, useCheck, useSelection, useGraphMarks]) {
    store.subscribe(updatePicture);
  }
}
