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

export const normalizationRules: Rules = {
  ...each('GroupNormalization InstanceNormalization LRN LpNormalization MeanVarianceNormalization', (op) =>
    op.like(),
  ),
  BatchNormalization: (op) => [op.like(), op.like(3), op.like(4), op.like(3), op.like(4)],
  LayerNormalization: (op) =>
    op.node.outputs.length > 1 ? [op.like(), statistics(op), statistics(op)] : op.like(),
  RMSNormalization: (op) => op.like(0, op.dtype(1)),
  // ONNX Runtime puts this operator of its own in the standard domain.
  SimplifiedLayerNormalization: (op) => [op.like(0, op.dtype(1)), statistics(op)],
};
