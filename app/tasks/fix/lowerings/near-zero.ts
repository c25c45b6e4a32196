/** Functions whose plain formula loses a small argument in 1 + x. Near zero they use their power series. */
import type { Value } from '../../../model/edit/value.ts';

/** Below this, six terms are exact in FP32. Above it, the plain formula is off by at most 10^-6. */
const SMALL = 1 / 16;

/** `coefficients` start with that of x². */
function nearZero(x: Value, coefficients: readonly number[], otherwise: Value): Value {
  const series = coefficients.reduceRight((sum, next) => sum.add(next).mul(x), x.like(0));
  return x.map('Abs').less(SMALL).where(series.add(1).mul(x), otherwise);
}

export function log1p(x: Value): Value {
  return nearZero(x, [-1 / 2, 1 / 3, -1 / 4, 1 / 5, -1 / 6], x.add(1).map('Log'));
}

export function expm1(x: Value): Value {
  return nearZero(x, [1 / 2, 1 / 6, 1 / 24, 1 / 120, 1 / 720], x.map('Exp').sub(1));
}
