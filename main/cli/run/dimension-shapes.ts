import { AppError } from '../../../app/base/errors.ts';
import type { Model } from '../../../app/model/onnx/model.ts';
import { fitsShape, modelInputs, wrongShape } from '../../../app/runtime/data/model-inputs.ts';
import { declaredInputs } from '../../../app/runtime/profiles/declared-inputs.ts';
import {
  dimensionNames,
  rangeFromDimensions,
  rangeOfDimension,
  unknownDimensions,
} from '../../../app/runtime/profiles/named-dimensions.ts';
import { parseShapeFlags, parseShapeList } from '../../../app/runtime/profiles/shape-flags.ts';
import {
  findByName,
  unknownDimensionMessage,
  unknownInputMessage,
} from '../../../app/runtime/profiles/validate-profile.ts';

/** The sizes of made-up inputs. */
export function givenShapes(
  model: Model,
  { shapes, dim = [] }: { shapes?: string; dim?: readonly string[] },
): Map<string, readonly number[]> {
  const inputs = modelInputs(model);
  const entries = (shapes === undefined ? [] : parseShapeList(shapes)).flatMap((given) => {
    const named = inputs.filter(({ name }) => findByName([given], name));
    if (named.length === 0) throw new AppError('bad-option', unknownInputMessage(given.name, inputs));
    const misfit = named.find(({ shape }) => !fitsShape(shape, given.dims));
    if (misfit) throw wrongShape('--shapes', misfit, given.dims);
    return named.map(({ name }) => [name, given.dims] as const);
  });
  return new Map([...shapesFromDimensions(model, dim), ...entries]);
}

/** The shape of each input that `--dim` speaks of. A range counts as its opt, so that a build's flags can be reused. */
function shapesFromDimensions(model: Model, flags: readonly string[]): [string, readonly number[]][] {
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
