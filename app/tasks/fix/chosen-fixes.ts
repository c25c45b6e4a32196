import { AppError } from '../../base/errors.ts';
import { FIXES } from './catalogue.ts';
import type { Fix } from './definition/fix.ts';

export function fixesWithout(skipped: readonly string[]): Fix[] {
  const ids = FIXES.map(({ id }) => id);
  const unknown = skipped.find((id) => !ids.includes(id));
  if (unknown)
    throw new AppError(
      'bad-option',
      `There is no fix "${unknown}" to skip (--skip). The fixes are: ${ids.join(', ')}.`,
    );
  return FIXES.filter(({ id }) => !skipped.includes(id));
}
