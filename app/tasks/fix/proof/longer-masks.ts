/**
 * A mask with one flag for each row of a batch has only one or two on the usual inputs. That cannot select some rows
 * and leave others, and still keep enough for a deviation or a TopK.
 */
import { elementCount } from '../../../model/onnx/data-type.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { forOperator } from '../../../model/onnx/operator-key.ts';
import { atomOf } from '../../../model/shapes/expr/expr.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import { MASK_INPUTS } from './evidence.ts';
import { named } from './translation.ts';

const ENOUGH_FLAGS = 16;
/** The usual size may be the least that the model takes, and a mask drops about half. */
const GROWTH = 4;

/** Larger sizes than those of `feed`, by name, for the batches that are the only open size of such a mask. */
export function longerMasks(model: Model, feed: readonly Tensor[]): Map<string, number> {
  const index = indexModel(model);
  const { types, dimensions } = inferShapes(index);
  const sizes = new Map<string, number>();
  for (const { node, inputs } of index.nodes) {
    const shape = types[inputs[forOperator(MASK_INPUTS, node) ?? -1] ?? -1]?.shape ?? [];
    const [open, ...others] = shape.filter((dim) => typeof dim !== 'number');
    const atom = open && others.length === 0 ? atomOf(open) : null;
    const perRow = elementCount(shape.filter((dim) => typeof dim === 'number'));
    if (atom?.kind !== 'dimension' || perRow >= ENOUGH_FLAGS) continue;
    const place = dimensions.find(({ name }) => name === atom.name)?.places[0];
    if (place?.position !== 0) continue;
    const usual = named(feed, index.tensors[place.tensor]!.name)!.dims[0]!;
    sizes.set(atom.name, Math.max(GROWTH * usual, Math.ceil(ENOUGH_FLAGS / perRow)));
  }
  return sizes;
}
