import { max } from '../expr/algebra.ts';
import { same, type Expr } from '../expr/expr.ts';
import { formatExpr, formatShape } from '../expr/format.ts';
import { differ } from '../expr/order.ts';
import { clearer, type OperatorCall } from '../types/operator-call.ts';

export function broadcast(op: OperatorCall, a: readonly Expr[], b: readonly Expr[]): readonly Expr[] {
  if (a === b || b.length === 0) return a;
  const rank = Math.max(a.length, b.length);
  const shape: Expr[] = [];
  for (let fromEnd = rank; fromEnd > 0; fromEnd--) {
    const [x, y] = [a[a.length - fromEnd] ?? 1, b[b.length - fromEnd] ?? 1];
    const dim = broadcastDim(x, y);
    if (dim === null) {
      const why = `${formatExpr(x)} and ${formatExpr(y)} differ, and neither is 1`;
      op.conflict(`cannot broadcast ${formatShape(a)} with ${formatShape(b)}: ${why}`, [...a, ...b]);
    }
    shape.push(dim ?? op.unknownSize());
  }
  return shape;
}

function broadcastDim(a: Expr, b: Expr): Expr | null {
  if (b === 1 || same(a, b)) return a;
  if (a === 1) return b;
  const [aDecides, bDecides] = [differ(a, 1), differ(b, 1)];
  if (aDecides && bDecides) return differ(a, b) ? null : clearer(a, b);
  return aDecides ? a : bDecides ? b : max(a, b);
}

/** Of the inputs at these positions. */
export function broadcastInputs(op: OperatorCall, positions: readonly number[]): readonly Expr[] {
  return positions.reduce<readonly Expr[]>((shape, position) => broadcast(op, shape, op.dims(position)), []);
}
