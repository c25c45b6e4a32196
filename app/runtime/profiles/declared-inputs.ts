/** Dimension names as the model's file has them, for use before TensorRT has parsed it. */
import { indexModel, inputsOf } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { unknownDimensions, type DeclaredInput } from './named-dimensions.ts';
import type { GivenProfile } from './profile.ts';

export function declaredInputs(model: Model): DeclaredInput[] {
  return inputsOf(indexModel(model)).map(({ name, declaredType }) => {
    const shape = (declaredType?.kind === 'tensor' && declaredType.shape) || [];
    return {
      name,
      shape: shape.map((dim) => (dim === '' || (typeof dim === 'number' && dim < 0) ? null : dim)),
    };
  });
}

/** The names in `profiles` that are neither a dimension of the model nor an input, which may be a shape tensor. */
export function dimensionsUnknownTo(model: Model, profiles: readonly GivenProfile[]): string[] {
  const inputs = declaredInputs(model);
  const names = new Set(unknownDimensions(inputs, profiles.flat()));
  return [...names].filter((name) => !inputs.some((input) => input.name === name));
}

/** A fix may add or open a dimension. Until it has, the range of that dimension is left out. */
export function profilesKnownTo(model: Model, profiles: readonly GivenProfile[]): GivenProfile[] {
  const unknown = dimensionsUnknownTo(model, profiles);
  return profiles.map((profile) =>
    profile.filter(({ name, isDimension }) => !isDimension || !unknown.includes(name)),
  );
}
