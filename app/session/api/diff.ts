import type { ModelDiff } from '../../tasks/diff/contract.ts';

export interface DiffCalls {
  /** Compares the working copy with a file. `open` says which of the two models the working copy is. */
  'diff.run'(params: { revision: number; path: string; open: 'before' | 'after' }): ModelDiff;
}
