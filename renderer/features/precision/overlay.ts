import { groupBy } from '../../../app/base/group-by.ts';
import type { NodeId } from '../../../app/model/onnx/model-index.ts';
import { formatError } from '../../../app/runtime/measure/format-error.ts';
import type { NodeChoice } from '../../../app/session/api/precision.ts';
import { PRECISION_NAMES, type Precision } from '../../../app/tasks/quantize/result/contract.ts';
import type { Overlay, OverlayMark } from '../../graph/graph-api.ts';
import { formatCount } from '../../text/format.ts';
import { errorBands } from '../values/measures.ts';
import { precisionColor } from './colors.ts';
import type { Colouring, Shown } from './store.ts';

const BY_BITS = Object.keys(PRECISION_NAMES) as Precision[];

/** The most exact precision among them, and the greatest sensitivity. */
export function summarise(choices: readonly NodeChoice[]): Pick<NodeChoice, 'precision' | 'sensitivity'> {
  const measured = choices.flatMap(({ sensitivity }) => sensitivity ?? []);
  return {
    precision: BY_BITS.find((each) => choices.some(({ precision }) => precision === each)) ?? null,
    sensitivity: measured.length ? measured.reduce((a, b) => Math.max(a, b)) : null,
  };
}

/** The strongest colour comes first, so that a folded group takes it. */
function rankedMarks(marks: [NodeId, OverlayMark][], ranking: readonly string[]) {
  return new Map(marks.sort(([, a], [, b]) => ranking.indexOf(b.color) - ranking.indexOf(a.color)));
}

function precisionOverlay({ candidate, nodes, byNode }: Shown): Overlay {
  const counts = groupBy(nodes, ({ precision }) => precision);
  const used = BY_BITS.filter((precision) => counts.has(precision));
  const marks = [...byNode].flatMap(([id, choices]): [NodeId, OverlayMark][] => {
    const { precision } = summarise(choices);
    if (!precision) return [];
    // Only the exceptions have a badge.
    const isUsual = precision === candidate.precision || precision === 'fp16';
    return [
      [id, { color: precisionColor(precision), badge: isUsual ? undefined : PRECISION_NAMES[precision] }],
    ];
  });
  const [usual, others] = [candidate.precision, used.filter((each) => each !== candidate.precision)];
  const ranking = [...others.filter((each) => each !== 'fp32'), usual, 'fp32'].map(precisionColor);
  return {
    title: `Precision in the ${PRECISION_NAMES[usual]} model`,
    marks: rankedMarks(marks, ranking),
    legend: used.map((precision) => ({
      color: precisionColor(precision),
      label: `${PRECISION_NAMES[precision]}: ${formatCount(counts.get(precision)!.length, 'node')}`,
    })),
    ranking,
  };
}

function sensitivityOverlay({ candidate, byNode }: Shown): Overlay {
  const { bands, bandOf } = errorBands(candidate.maxError);
  const ranking = bands.map(({ color }) => color);
  const marks = [...byNode].flatMap(([id, choices]): [NodeId, OverlayMark][] => {
    const { sensitivity } = summarise(choices);
    if (sensitivity === null) return [];
    const band = bandOf(sensitivity);
    return [[id, { color: ranking[band]!, badge: band >= 2 ? formatError(sensitivity) : undefined }]];
  });
  const name = PRECISION_NAMES[candidate.precision];
  return {
    title: `Sensitivity to ${name}`,
    note: marks.length
      ? `The error of the outputs that a node causes in ${name}. A node without a colour was not measured.`
      : 'No node has been measured alone yet. The Precision panel can do that.',
    marks: rankedMarks(marks, ranking),
    legend: marks.length ? bands.toReversed() : [],
    ranking,
  };
}

export function overlayOf(shown: Shown, colouring: Colouring): Overlay {
  return colouring === 'precision' ? precisionOverlay(shown) : sensitivityOverlay(shown);
}
