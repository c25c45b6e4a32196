import { AppError } from '../../../app/base/errors.ts';
import type { Model } from '../../../app/model/onnx/model.ts';
import { declaredInputs } from '../../../app/runtime/profiles/declared-inputs.ts';
import {
  dimensionNames,
  rangeFromDimensions,
  rangeOfDimension,
  unknownDimensions,
} from '../../../app/runtime/profiles/named-dimensions.ts';
import { parseShapeFlags } from '../../../app/runtime/profiles/shape-flags.ts';
import { unknownDimensionMessage } from '../../../app/runtime/profiles/validate-profile.ts';

/** The shape of each input that `--dim` speaks of. A range counts as its opt, so that a build's flags can be reused. */
export function shapesFromDimensions(model: Model, flags: readonly string[]): [string, readonly number[]][] {
  const [given = []] = parseShapeFlags(flags.map((value) => ({ flag: 'dim', value }))).profiles;
  const inputs = declaredInputs(model);
  const [unknown] = unknownDimensions(inputs, given);
  if (unknown !== undefined) throw new AppError('bad-option', unknownDimensionMessage(unknown, inputs));
  return inputs.flatMap((input) => {
    const names = dimensionNames([input]);
    const missing = names.filter((name) => !rangeOfDimension(given, name));
    if (missing.length === names.length) return [];
    const shape = rangeFromDimensions(input, given)?.opt;
    if (!shape)
      throw new AppError('bad-option', `The input ${input.name} also needs --dim ${missing[0]}=SIZE.`);
    if (shape.length !== input.shape.length || shape.some((size) => size < 0))
      throw new AppError(
        'bad-option',
        `--dim gives ${input.name} the shape ${shape.join('x')}, which it cannot have.`,
      );
    return [[input.name, shape]];
  });
}
