/** The error that each group causes when it alone is quantised, and the order in which groups are worth having. */
import { makeTensor } from '../../../model/onnx/make.ts';
import type { Tensor } from '../../../model/onnx/model.ts';
import { groupBy } from '../../../base/group-by.ts';
import { packTensors } from '../../../runtime/runner/packed-tensors.ts';
import type { Trial } from '../calibration/requests.ts';
import { firstChannel, weightsFrom, type Layer } from '../layers/layer.ts';
import { layersBefore } from './neighbours.ts';
import type { Group } from './placement.ts';
import { roundWeights } from './round-weights.ts';
import type { Scheme } from './scheme.ts';
import { correctedBias } from './write-pairs.ts';

/** A GPU does about this many multiplications in the time in which it reads and writes one element again. */
const WORK_OF_A_REFORMAT = 500;
/** What is left of a group's gain when all its neighbours compute in floats. */
const LEAST_GAIN = 0.05;

export const axisOf = ({ isConvolution }: Pick<Group, 'isConvolution'>) => (isConvolution ? 1 : -1);

/** The multiplications for one sample. */
export function workOf({ activations }: Scheme, { input, layers }: Group): number {
  const { elements } = activations.get(input)!;
  return layers.reduce(
    (sum, { outputs, groups, taps, stride }) => sum + (elements * outputs * taps) / groups / stride,
    0,
  );
}

/** The trial keeps the model's own tensors, so smoothing becomes a step for each channel. */
export function trialOf(scheme: Scheme, group: Group): Trial {
  const { index, activations, format } = scheme;
  const tensors: Tensor[] = [];
  const vector = (values: Float32Array) =>
    tensors.push(makeTensor('', 'float32', [values.length], values)) - 1;
  const own = scheme.uses.filter(({ needs }) => needs[0] === group);
  const rounded = [...groupBy(own, ({ tensor }) => tensor)].map(([tensor, uses]) => {
    const { scale, smoothing, means } = activations.get(tensor)!;
    return {
      tensor: index.tensors[tensor]!.name,
      axis: axisOf(group),
      readers: uses.map(({ reader }) => reader.node.name),
      steps: vector(means.map((_, channel) => scale * (smoothing?.factors[channel] ?? 1))),
    } as const;
  });
  const layers = group.layers.map((layer) => {
    const { rows, drift } = weightsInEffect(scheme, layer);
    const offsets = vector(drift.map((moved) => (correctedBias(scheme, layer) ? -moved : 0)));
    return {
      node: layer.name,
      axis: axisOf(group),
      weights: tensors.push(weightsFrom(layer, rows)) - 1,
      offsets,
    } as const;
  });
  return { ...packTensors(tensors), format: format.dtype as Trial['format'], rounded, layers };
}

function weightsInEffect({ activations, format }: Scheme, layer: Layer) {
  const { smoothing } = activations.get(layer.input)!;
  const { levels, scales, drift } = roundWeights(layer, activations.get(layer.input)!, format);
  for (let output = 0, at = 0; output < layer.outputs; output++) {
    const first = firstChannel(layer, output);
    for (let channel = first; channel < first + layer.inputs; channel++) {
      const step = scales[output]! / (smoothing?.factors[channel] ?? 1);
      for (const end = at + layer.taps; at < end; at++) levels[at]! *= step;
    }
  }
  return { rows: levels, drift };
}

/**
 * Those first that save the most time for their error. Between a quantised convolution and a float one, TensorRT
 * adds a reformat, and the two layers around a GELU gain only together. So a group goes sooner when its neighbours
 * have gone, and what is left out lies in few stretches.
 */
export function byWorth(
  scheme: Scheme,
  groups: readonly Group[],
  errors: ReadonlyMap<Group, number>,
): Group[] {
  const borders = bordersOf(scheme);
  const gone = new Set<Group>();
  const harm = (group: Group) => {
    const moved = group.isConvolution
      ? scheme.activations.get(group.input)!.elements * WORK_OF_A_REFORMAT
      : 0;
    const gain = workOf(scheme, group) + moved / 2;
    const reformats = (borders.get(group) ?? []).reduce(
      (sum, { other, work }) => sum + (gone.has(other) ? -work : work),
      0,
    );
    return errors.get(group)! ** 2 / Math.max(gain + reformats, gain * LEAST_GAIN);
  };
  while (gone.size < groups.length) {
    const left = groups.filter((group) => !gone.has(group)).map((group) => ({ group, harm: harm(group) }));
    gone.add(left.reduce((worst, next) => (next.harm > worst.harm ? next : worst)).group);
  }
  return [...gone].reverse();
}

function bordersOf(scheme: Scheme): Map<Group, { other: Group; work: number }[]> {
  const { index, groups, activations, gelus } = scheme;
  const convolutions = groups.filter(({ isConvolution }) => isConvolution);
  const groupOf = new Map(
    convolutions.flatMap((group) => group.layers.map(({ entry }) => [entry, group] as const)),
  );
  const borders = convolutions.flatMap((group) => {
    const before = new Set(layersBefore(index, group.input).flatMap((entry) => groupOf.get(entry) ?? []));
    const work = (activations.get(group.input)!.elements * WORK_OF_A_REFORMAT) / before.size;
    return [...before].flatMap((other) => [
      { group, other, work },
      { group: other, other: group, work },
    ]);
  });
  const partners = gelus.flatMap(({ needs: [writer], reader }) =>
    reader
      ? [
          { group: writer, other: reader, work: workOf(scheme, writer) },
          { group: reader, other: writer, work: workOf(scheme, reader) },
        ]
      : [],
  );
  return groupBy([...borders, ...partners], ({ group }) => group);
}
