import { differ } from '../expr/order.ts';
import type { InferredType } from '../types/inferred-type.ts';
import { each, type OperatorCall, type Rules } from '../types/operator-call.ts';

/** The mean or the deviation: one value for each slice that is normalised. */
export function statistics(op: OperatorCall): InferredType {
  return op.tensor(op.typeAttribute('stash_type') ?? 'float32', () => {
    const dims = op.dims();
    const first = op.axis(op.int('axis', -1), dims.length);
    return dims.map((dim, axis) => (axis < first ? dim : 1));
  });
}

function scaledByChannel(op: OperatorCall): InferredType {
  op.matchWeights("the input's channels and the number of its scales", [0, 1], [1, 0]);
  return op.like();
}

/** A single scale stands for every feature. */
function scaledByFeature(op: OperatorCall): InferredType {
  const [input, scales] = [op.input(0).shape, op.input(1).shape];
  if (
    input?.length &&
    scales?.length &&
    differ(scales.at(-1)!, 1) &&
    (scales.length > 1 || op.int('axis', -1) === -1)
  )
    op.unify(input.at(-1)!, scales.at(-1)!, "the input's features and the number of its scales");
  return op.like();
}

export const normalizationRules: Rules = {
  ...each('GroupNormalization LRN LpNormalization MeanVarianceNormalization', (op) => op.like()),
  InstanceNormalization: scaledByChannel,
  BatchNormalization: (op) => [scaledByChannel(op), op.like(3), op.like(4), op.like(3), op.like(4)],
  LayerNormalization: (op) =>
    op.node.outputs.length > 1 ? [scaledByFeature(op), statistics(op), statistics(op)] : scaledByFeature(op),
  RMSNormalization: (op) => op.like(0, op.dtype(1)),
  // ONNX Runtime puts this operator of its own in the standard domain.
  SimplifiedLayerNormalization: (op) => [op.like(0, op.dtype(1)), statistics(op)],
};
