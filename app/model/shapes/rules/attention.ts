import { floorDiv } from '../expr/algebra.ts';
import { add, mul, type Expr } from '../expr/expr.ts';
import type { InferredType } from '../types/inferred-type.ts';
import type { OperatorCall, Rules } from '../types/operator-call.ts';

export type Heads = [batch: Expr, heads: Expr, length: Expr, width: Expr];

/** An input in four dimensions, whether or not its heads are packed into the last of three. */
export function headsOf(op: OperatorCall, position: number, countAttribute: string): Heads {
  const dims = op.dims(position, 3, 4);
  if (dims.length === 4) return dims as Heads;
  const count = op.int(countAttribute);
  return [dims[0]!, count, dims[1]!, floorDiv(dims[2]!, count)];
}

function attention(op: OperatorCall): InferredType[] {
  const query = () => headsOf(op, 0, 'q_num_heads');
  const withPast = (position: number) => {
    const heads = headsOf(op, position, 'kv_num_heads');
    return op.has(position + 3) ? heads.with(2, add(op.dim(position + 3, 2), heads[2])) : heads;
  };
  const output = op.tensor(op.dtype(), () => {
    const [batch, heads, length] = query();
    const [, , , width] = headsOf(op, 2, 'kv_num_heads');
    return op.dims().length === 4 ? [batch, heads, length, width] : [batch, length, mul(heads, width)];
  });
  return [
    output,
    op.tensor(op.dtype(1), () => withPast(1)),
    op.tensor(op.dtype(2), () => withPast(2)),
    op.tensor(op.dtype(), () => query().with(3, withPast(1)[2]!)),
  ];
}

function linearAttention(op: OperatorCall): InferredType[] {
  const [batch, queryHeads, length, keyWidth] = headsOf(op, 0, 'q_num_heads');
  const ownValueHeads = op.int('v_num_heads', 0);
  const [, valueHeads, , valueWidth] = headsOf(op, 2, ownValueHeads ? 'v_num_heads' : 'kv_num_heads');
  const stateType = op.has(3) ? op.dtype(3) : op.dtype();
  return [
    { dtype: op.dtype(), shape: [batch, length, mul(ownValueHeads || queryHeads, valueWidth)] },
    { dtype: stateType, shape: [batch, valueHeads, keyWidth, valueWidth] },
    { dtype: stateType, shape: [batch, length, valueHeads, keyWidth, valueWidth] },
  ];
}

export const attentionRules: Rules = {
  Attention: attention,
  LinearAttention: linearAttention,
  RotaryEmbedding: (op) => op.like(),
};
