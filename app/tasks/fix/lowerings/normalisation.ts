import { sequence } from '../../../model/edit/sizes.ts';
import { op, type Value } from '../../../model/edit/value.ts';
import { float } from '../../../model/onnx/make.ts';

const LAYER_NORMALIZATION_OPSET = 17;

export interface Normalised {
  readonly y: Value;
  readonly mean: Value;
  readonly inverseDeviation: Value;
}

export interface NormalisationOptions {
  /** The first of the axes that are normalised together. */
  readonly axis: number;
  readonly epsilon: number;
  readonly scale: Value;
  readonly bias?: Value;
}

function axesFrom(x: Value, axis: number): number[] {
  const first = axis < 0 ? axis : axis - x.rank;
  return sequence(-first, first);
}

function inverseRoot(variance: Value, epsilon: number): Value {
  return variance.add(epsilon).map('Sqrt').map('Reciprocal');
}

/** The result comes from the operator itself where the opset has it, since TensorRT has a kernel for that. */
export function layerNormalisation(
  x: Value,
  opset: number,
  { axis, epsilon, scale, bias }: NormalisationOptions,
): Normalised {
  const axes = axesFrom(x, axis);
  const wide = x.cast('float32');
  const mean = wide.reduce('Mean', axes, true);
  const centred = wide.sub(mean);
  const inverseDeviation = inverseRoot(centred.mul(centred).reduce('Mean', axes, true), epsilon);
  const y =
    opset >= LAYER_NORMALIZATION_OPSET
      ? op('LayerNormalization', [x, scale, bias], { axis, epsilon: float(epsilon) })
      : centred
          .mul(inverseDeviation)
          .cast(x.dtype)
          .mul(scale)
          .add(bias ?? 0);
  return { y, mean, inverseDeviation };
}

export function rmsNormalisation(
  x: Value,
  { axis, epsilon, scale }: NormalisationOptions,
): Omit<Normalised, 'mean'> {
  const wide = x.cast('float32');
  const inverseDeviation = inverseRoot(wide.mul(wide).reduce('Mean', axesFrom(x, axis), true), epsilon);
  return { y: wide.mul(inverseDeviation).cast(scale.dtype).mul(scale), inverseDeviation };
}
