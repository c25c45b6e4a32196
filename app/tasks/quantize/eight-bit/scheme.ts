/** Calibrates every place that could be quantised. Any choice of groups can then be written from the result. */
import type { ModelIndex, TensorId } from '../../../model/onnx/model-index.ts';
import type { Calibrator, Observation } from '../calibration/calibrator.ts';
import { roundingShift } from '../calibration/channel-tally.ts';
import { chooseClip } from '../calibration/clips.ts';
import { storableScales, type Format } from '../layers/formats.ts';
import { CALIBRATION_DEFAULTS, type Calibration } from '../result/contract.ts';
import { isNarrow, pickedFrom } from './neighbours.ts';
import type { Group, Placement } from './placement.ts';
import { findFold, profileWeights, smoothingFactors, type Fold } from './smoothing.ts';

export interface Smoothing {
  readonly factors: Float32Array;
  /** Null where a new Mul divides by the factors. */
  readonly fold: Fold | null;
}

export interface Activation {
  readonly scale: number;
  readonly smoothing: Smoothing | null;
  /** Of each channel, before any smoothing. */
  readonly means: Float32Array;
  /** How far the rounding moves those means. */
  readonly shifts: Float32Array;
  /** In one sample. */
  readonly elements: number;
}

/** It has only the groups and uses whose tensors ONNX Runtime computed. */
export interface Scheme extends Pick<Placement, 'groups' | 'uses' | 'gelus'> {
  readonly index: ModelIndex;
  readonly format: Format;
  readonly activations: ReadonlyMap<TensorId, Activation>;
  readonly correctsBias: boolean;
}

export interface Subject {
  readonly index: ModelIndex;
  readonly placement: Placement;
  readonly format: Format;
  readonly calibration: Calibration;
}

/** Smoothing costs the weights some accuracy, and a new Mul may cost time. So it must cut the squared error this much. */
const LEAST_GAIN = { folded: 1.2, withMul: 2 };
/** FP16's smallest normal number. The inverse of a smaller scale may not fit into FP16. */
const SMALLEST_SCALE = 2 ** -14;

/** The calibrator has had `samples` samples. */
export async function readScheme(subject: Subject, calibrator: Calibrator, samples: number): Promise<Scheme> {
  const { index, placement, format, calibration } = subject;
  const groupOf = new Map(placement.groups.map((group) => [group.input, group]));
  const found = new Map<TensorId, Observation & { clip: number; smoothing: Smoothing | null }>();
  const types = new Map(
    placement.uses.map(({ tensor, needs }) => [tensor, needs[0]!.layers[0]!.weights.dtype]),
  );
  for (const tensor of types.keys()) {
    const observation = await calibrator.take(index.tensors[tensor]!.name, samples);
    if (!observation?.tally.count) continue;
    found.set(tensor, { ...observation, ...fitActivation(subject, observation, groupOf.get(tensor)) });
  }
  const activations = new Map<TensorId, Activation>();
  for (const [tensor, { tally, elements, smoothing }] of found) {
    const clip = Math.max(
      ...(placement.sharing.get(tensor) ?? [tensor]).map((id) => found.get(id)?.clip ?? 0),
    );
    const [scale] = storableScales([Math.max(clip / format.top, SMALLEST_SCALE)], types.get(tensor)!);
    const means = Float32Array.from(tally.sums, (sum) => sum / tally.count);
    const shifts = means.map((_, at) =>
      format.dtype === 'int8' ? roundingShift(tally, at, scale! * (smoothing?.factors[at] ?? 1)) : 0,
    );
    activations.set(tensor, { scale: scale!, smoothing, means, shifts, elements });
  }
  return {
    index,
    format,
    activations,
    groups: placement.groups.filter(({ input }) => found.has(input)),
    uses: placement.uses.filter(
      ({ tensor, needs }) => found.has(tensor) && needs.every(({ input }) => found.has(input)),
    ),
    gelus: placement.gelus.filter(
      ({ needs: [writer], reader }) => found.has(writer.input) && (!reader || found.has(reader.input)),
    ),
    correctsBias: calibration.biasCorrection ?? true,
  };
}

function fitActivation(
  { index, placement, format, calibration }: Subject,
  { tally }: Observation,
  group: Group | undefined,
): { clip: number; smoothing: Smoothing | null } {
  const profile = group && profileWeights(group.layers);
  const isOnlyForLayers =
    !!group && placement.uses.every(({ tensor, role }) => tensor !== group.input || role === 'layer');
  // A skip connection also carries the channels that these layers ignore.
  const costs = isOnlyForLayers ? profile!.squares : null;
  const plain = chooseClip({ tally, factors: null, costs }, format, calibration);
  const unsmoothed = { clip: plain.clip, smoothing: null };
  // FP8 is as fine for small values as for large ones.
  const exponent = calibration.smoothing ?? (format.dtype === 'int8' ? CALIBRATION_DEFAULTS.smoothing : 0);
  if (!isOnlyForLayers || exponent === 0 || placement.sharing.has(group.input)) return unsmoothed;
  const fold = findFold(index, group);
  // A Mul would keep a convolution or a pool before it from writing 8 bits.
  const sources = pickedFrom(index, group.input);
  const followsPool = placement.uses.some(
    ({ role, reader }) => role === 'pool' && sources.has(reader.outputs[0]!),
  );
  // After a GELU, it would rule out the kernel that makes 8 bits pay.
  const followsGelu =
    calibration.smoothing === undefined &&
    group.layers.every(isNarrow) &&
    placement.gelus.some(({ reader }) => reader === group);
  const mayMultiply = !(group.isConvolution || followsPool || followsGelu);
  const factors = (fold || mayMultiply) && smoothingFactors(tally, profile!, exponent);
  if (!factors) return unsmoothed;
  const { clip, loss } = chooseClip({ tally, factors, costs }, format, calibration);
  const pays =
    calibration.smoothing !== undefined ||
    loss * (fold ? LEAST_GAIN.folded : LEAST_GAIN.withMul) < plain.loss;
  return pays ? { clip, smoothing: { factors, fold } } : unsmoothed;
}
