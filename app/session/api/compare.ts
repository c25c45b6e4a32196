import type { Comparison } from '../../tasks/compare/contract.ts';

export interface CompareCalls {
  /** `installations` are ids, in the order of the upgrade. The window's flags and declarations hold for all. */
  'compare.run'(params: { revision: number; installations: readonly string[]; build: boolean }): Comparison;
}
