/** Zeros in place of weights that cannot be read, so that the nodes behind them are still checked. */
import { AppError } from '../../base/errors.ts';
import { byteSize, isFloat } from '../../model/onnx/data-type.ts';
import { makeTensor, rawTensor } from '../../model/onnx/make.ts';
import type { Model, TensorStorage } from '../../model/onnx/model.ts';
import { mapTensors } from '../../model/onnx/walk.ts';
import type { SuppliedWeight } from '../../runtime/tensorrt/library/parse.ts';

/** For all that go into the model's own bytes, which are copied several times and may not pass 2 GiB. */
const MOST_EMBEDDED_BYTES = 2 ** 30;
/** For each that is supplied: the longest array of Node 20. */
const MOST_SUPPLIED_BYTES = 2 ** 32;

/** `canSupply` is whether the parser has `loadInitializer`. Throws `weights-too-large` before anything that large is made. */
export function withStandInWeights(
  given: Model,
  unreadable: ReadonlySet<TensorStorage>,
  canSupply: boolean,
): { model: Model; weights: SuppliedWeight[] } {
  const weights: SuppliedWeight[] = [];
  if (unreadable.size === 0) return { model: given, weights };
  const { nodes, initializers } = given.graph;
  const suppliable = new Set(canSupply ? initializers : []);
  const scales = new Set(
    nodes.flatMap(({ op, inputs }) => (op.endsWith('uantizeLinear') ? inputs.slice(1, 2) : [])),
  );
  let embeddedBytes = 0;
  const model = mapTensors(given, (tensor) => {
    if (!unreadable.has(tensor.storage)) return tensor;
    const { name, dtype } = tensor;
    const dims = tensor.dims.map((dim) => Math.max(dim, 0));
    const bytes = byteSize(dtype, dims);
    // A scale of zero would be refused.
    const isScale = scales.has(name) && isFloat(dtype);
    if (
      !isScale &&
      suppliable.has(tensor) &&
      tensor.storage.kind === 'external' &&
      bytes <= MOST_SUPPLIED_BYTES
    ) {
      weights.push({ name, zeros: bytes });
      return tensor;
    }
    if ((embeddedBytes += bytes) > MOST_EMBEDDED_BYTES) {
      throw new AppError(
        'weights-too-large',
        'The weights that cannot be read are too large to replace with zeros, so the model was not parsed.',
      );
    }
    return isScale ? makeTensor(name, dtype, dims, 1) : rawTensor(name, dtype, dims, new Uint8Array(bytes));
  });
  return { model, weights };
}
