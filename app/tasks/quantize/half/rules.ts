/** The first choice: which nodes can compute in 16 bits, judging by their operators, weights and ranges. */
import { formatNumber } from '../../../base/counts.ts';
import { memoize } from '../../../base/per-owner.ts';
import { obstacleToRaising } from '../../../model/edit/raise-opset.ts';
import { constantOf } from '../../../model/onnx/constants.ts';
import { isInteger } from '../../../model/onnx/data-type.ts';
import {
  MAIN_SCOPE,
  nodesWithin,
  type NodeEntry,
  type NodeId,
  type TensorId,
} from '../../../model/onnx/model-index.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import { LARGEST_FP16 } from '../../../runtime/measure/statistics.ts';
import type { Flow } from './flow.ts';
import { multipliesEightBits } from './fp32-scales.ts';
import { findOpenRanges, LARGEST_CONSTANT, SMALLEST_NORMAL_FP16, type Openness } from './open-ranges.ts';
import { opsetNeeded, roleOf, type HalfType } from './operators.ts';
import { NOT_COMPUTED, type Ranges } from './ranges.ts';
import type { WeightRange } from './weights.ts';

export interface Evidence {
  readonly weights: ReadonlyMap<TensorId, WeightRange>;
  readonly ranges: Ranges;
  /** The largest magnitude that a tensor in FP16 may have been seen with. */
  readonly limit: number;
}

/** A layer that reads squares keeps this much more room, since they grow faster than the input does. */
const ROOM_FOR_SQUARES = 16;
/** After the last layer, larger values are usually coordinates, of which FP16 would keep no fraction. */
const LARGEST_IN_TAIL = 256;
/** A smaller scale has fewer than 5 bits left in FP16. */
const SMALLEST_SCALE = 2 ** -20;

const ROUNDS = /^(Round|Floor|Ceil)$/;
const SCALES = /^(Add|Sub|Mul|Div|Neg|Min|Max|Clip|Where)$/;

const OPEN: Readonly<Record<Openness, string>> = {
  count: 'It computes with positions or sizes, which 16 bits do not hold exactly.',
  sum: 'It computes with sums, squares or a tiny constant, which need the range or the digits of FP32.',
  total: 'It computes with a sum over a dynamic dimension, which grows with the size of the input.',
  fill: 'It computes with a constant that is too large for 16 bits, such as the fill of an attention mask.',
};

const figure = (value: number) =>
  value >= 1 && value < 1e9 ? formatNumber(Math.round(value)) : value.toPrecision(2);

/** Why the format forbids it, whoever asks. */
export function obstacleFinder(flow: Flow, dtype: HalfType): (entry: NodeEntry) => string | null {
  const obstacleTo = memoize((opset: number) => obstacleToRaising(flow.index, opset));
  return (entry) => {
    if (!roleOf(entry.node)) return `${entry.node.op} always stays in FP32.`;
    if (!flow.roleOf(entry))
      return flow.isSingle(entry.outputs[0]!)
        ? 'The type of one of its tensors is not known.'
        : 'It reads FP32, and gives another type.';
    const opset = opsetNeeded(entry.node, dtype);
    const obstacle = obstacleTo(opset);
    return obstacle && `In 16 bits it needs opset ${opset}, and ${obstacle}.`;
  };
}

/** Each node that must stay in FP32, with the reason. */
export function keptByRules(
  flow: Flow,
  dtype: HalfType,
  { weights, ranges, limit }: Evidence,
): Map<NodeId, string> {
  const { index } = flow;
  const { types } = inferShapes(index);
  const open = findOpenRanges(index, weights);
  const obstacleOf = obstacleFinder(flow, dtype);
  const rangeOf = (id: TensorId) => ranges.get(index.tensors[id]!.name);
  const beforeLayer = flow.leadingTo(
    (entry) => entry.scope !== MAIN_SCOPE || entry.bodies.length > 0 || flow.roleOf(entry) === 'layer',
    () => true,
  );
  const beforeRounding = flow.leadingTo(
    ({ node, inputs, outputs }) =>
      flow.isSingle(inputs[0]!) &&
      (ROUNDS.test(node.op) || (node.op === 'Cast' && isInteger(types[outputs[0]!]?.dtype ?? 'undefined'))),
    ({ node }) => SCALES.test(node.op),
  );
  const beforeSuppression = flow.leadingTo(suppressorFinder(flow), (entry) => flow.roleOf(entry) !== 'layer');
  /** Written by a layer, or from what one wrote. The rest is the preparation of inputs, masks and positions. */
  const fed = new Set(index.scopes.slice(1).flatMap(({ inputs }) => inputs));

  const ofWeights = (entry: NodeEntry, id: TensorId): string | null => {
    const { largest, areLevels } = weights.get(id)!;
    const isLayer = flow.roleOf(entry) === 'layer';
    if (areLevels && isLayer) return 'Its weights are quantisation levels, whose sums need FP32.';
    if (entry.node.op === 'Clip' && largest > 1) return null;
    if (dtype === 'bfloat16') return null;
    if (flow.roleOf(entry) === 'quantiser' && id === entry.inputs[1])
      return readNumbers(constantOf(index, id)!).some((scale) => Math.abs(scale) < SMALLEST_SCALE)
        ? 'Its scale is too small for FP16.'
        : null;
    if (largest > LARGEST_CONSTANT)
      return `It reads a constant of ${figure(largest)}, which is too large for FP16.`;
    const isAdded = entry.node.op === 'Add' || entry.inputs.indexOf(id) > 1;
    return largest > 0 && largest < SMALLEST_NORMAL_FP16 && (!isAdded || open.has(id))
      ? `It reads a constant of ${figure(largest)}, which is too small for FP16.`
      : null;
  };

  const ofValues = (entry: NodeEntry, id: TensorId): string | null => {
    const [range, openness, role] = [rangeOf(id), open.get(id), flow.roleOf(entry)];
    const side = entry.outputs.includes(id) ? 'Its result' : 'Its input';
    if (openness === 'fill') return OPEN.fill;
    if (openness === 'total' && dtype === 'float16') return OPEN.total;
    if (range === NOT_COMPUTED) return 'No sample reaches it, so its range is not known.';
    if (dtype === 'float16' && range !== undefined) {
      if (range === Infinity) return `${side} holds infinities.`;
      if (range > LARGEST_FP16) return `${side} reaches ${figure(range)}, and FP16 ends at 65,504.`;
      if (range > limit)
        return `${side} reaches ${figure(range)} on these inputs. Others could take it past 65,504, where FP16 ends.`;
      if (range > 0 && range < SMALLEST_NORMAL_FP16)
        return `${side} is at most ${figure(range)}, which is too small for FP16.`;
    }
    if (role === 'arithmetic' && !beforeLayer.has(entry) && side === 'Its result' && range! > LARGEST_IN_TAIL)
      return `It comes after the last layer, and its result reaches ${figure(range!)}, where 16 bits are coarse.`;
    const hasRoom = dtype === 'bfloat16' || range! <= limit / ROOM_FOR_SQUARES;
    return openness && !(role === 'layer' && fed.has(id) && hasRoom) ? OPEN[openness] : null;
  };

  const reasonFor = (entry: NodeEntry): string | null => {
    const obstacle = obstacleOf(entry);
    if (obstacle) return obstacle;
    const { op } = entry.node;
    const data = flow.dataOf(entry);
    if (op.startsWith('Cast') && types[entry.inputs[0]!]!.dtype?.endsWith('float16'))
      return 'The model itself goes back to FP32 here.';
    for (const id of [...entry.outputs.filter((output) => flow.isSingle(output)), ...data]) {
      const reason = weights.has(id) ? ofWeights(entry, id) : ofValues(entry, id);
      if (reason) return reason;
    }
    if (beforeRounding.has(entry))
      return 'Its result is rounded to whole numbers, so a small error could become a whole step.';
    if (beforeSuppression.has(entry))
      return 'It prepares or compares the boxes of a suppression, whose overlaps need the digits of FP32.';
    if (dtype === 'float16' && multipliesEightBits(index, entry))
      return 'It multiplies 8-bit values. Their sums are scaled in FP32, since TensorRT can lose digits or give NaN otherwise.';
    const sources = flow.sourcesOf(entry);
    if (op === 'Sub' && sources.some((source) => source?.node.op === 'ReduceMean'))
      return 'It takes away a mean, which needs the digits of FP32.';
    if (flow.roleOf(entry) === 'arithmetic' && hasLayers && !data.some((id) => fed.has(id)))
      return 'It comes before the first layer, where FP32 costs little.';
    // The bias has a scale far below the others, and is no part of the pattern that TensorRT fuses.
    const quantiser = entry.inputs
      .slice(0, 2)
      .map((id) => flow.producerOf(id))
      .find((each) => each?.node.op === 'DequantizeLinear' && kept.has(each.id));
    return quantiser
      ? 'Its DequantizeLinear stays in FP32, and a Cast between them would stop their fusion.'
      : null;
  };

  const hasLayers = flow.order.some((entry) => flow.roleOf(entry) === 'layer');
  const kept = new Map<NodeId, string>();
  for (const entry of flow.order) {
    const reason = reasonFor(entry);
    if (reason) kept.set(entry.id, reason);
    const prepares = entry.inputs.some((id) => open.has(id) && !fed.has(id) && !weights.has(id));
    const feeds =
      entry.bodies.length > 0 ||
      (flow.roleOf(entry) === 'layer' && !prepares) ||
      entry.inputs.some((id) => fed.has(id));
    if (feeds && !/^(Shape|Size)$/.test(entry.node.op))
      for (const id of entry.outputs) if (id >= 0) fed.add(id);
  }
  return kept;
}

/**
 * Tells NonMaxSuppression, and the nodes of a loop that does its work: one that compares floats and has no layer.
 * Boxes are moved far apart by class, so a rounding that is small beside a coordinate can be as large as a box.
 */
function suppressorFinder(flow: Flow): (entry: NodeEntry) => boolean {
  const compares = ({ node, inputs }: NodeEntry) =>
    /^(Greater|Less)/.test(node.op) && flow.isSingle(inputs[0]!);
  const inLoops = new Set(
    flow.order.flatMap((entry) => {
      const inner = entry.node.op === 'Loop' ? nodesWithin(flow.index, entry) : [];
      return inner.some(compares) && !inner.some((each) => flow.roleOf(each) === 'layer') ? inner : [];
    }),
  );
  return (entry) => /^(NonMaxSuppression|EfficientNMS_TRT)$/.test(entry.node.op) || inLoops.has(entry);
}
