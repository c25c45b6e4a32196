import { isStandardDomain } from './attributes.ts';
import type { Node } from './model.ts';

/** Whether two runs on the same inputs may differ. Dropout draws only in the form that has a training mode. */
export function drawsRandomNumbers({ domain, op, inputs }: Node): boolean {
  if (!isStandardDomain(domain)) return false;
  return op === 'Dropout' ? Boolean(inputs[2]) : /^(Random|Bernoulli$|Multinomial$)/.test(op);
}
