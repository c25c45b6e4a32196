import { decline } from '../../../model/edit/decline.ts';
import { sequence } from '../../../model/edit/sizes.ts';
import type { Value } from '../../../model/edit/value.ts';

/**
 * For an operator that takes its axis as an input. An axis that is known only at run time has every choice computed,
 * and one taken, so all choices must give one shape.
 */
export function alongChosenAxis(
  axis: Value | number,
  rank: number,
  compute: (axis: number) => Value,
  choices = sequence(rank),
): Value {
  if (typeof axis === 'number' || axis.read) {
    const given = typeof axis === 'number' ? axis : axis.numbers('the axis')[0]!;
    const chosen = given < 0 ? given + rank : given;
    return choices.includes(chosen) ? compute(chosen) : decline(`the input has no axis ${given}`);
  }
  const fromStart = axis.less(0).where(axis.add(rank), axis);
  return choices
    .slice(1)
    .reduce((otherwise, choice) => fromStart.equal(choice).where(compute(choice), otherwise), compute(0));
}
