import type { Expr } from '../expr/expr.ts';
import type { InferredType } from '../types/inferred-type.ts';
import { each, type OperatorCall, type Rules } from '../types/operator-call.ts';

/** The whole sequence of states, the last state, and for an LSTM the last cell. */
export function recurrent(op: OperatorCall): InferredType[] {
  const dtype = op.dtype();
  const directions = op.text('direction') === 'bidirectional' ? 2 : 1;
  const hidden = op.int('hidden_size', 0) || op.dim(2, -1);
  op.matchWeights("the input's features and the weights' features", [0, 2], [1, 2]);
  const batchAxis = op.int('layout', 0) ? 0 : 1;
  op.matchWeights("the input's batch and the initial state's batch", [0, batchAxis], [5, batchAxis]);
  const [first, second] = [op.dim(0, 0), op.dim(0, 1)];
  const [states, last]: [Expr[], Expr[]] = op.int('layout', 0)
    ? [
        [first, second, directions, hidden],
        [first, directions, hidden],
      ]
    : [
        [first, directions, second, hidden],
        [directions, second, hidden],
      ];
  return [states, last, last].map((shape) => ({ dtype, shape }));
}

export const recurrentRules: Rules = each('GRU LSTM RNN', recurrent);
