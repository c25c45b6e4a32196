import type { DataChoice } from '../../runtime/data/data-choice.ts';
import type { DataLook } from '../../runtime/data/data-summary.ts';

/** Both texts are null when no data is chosen. */
export interface DataStatus {
  readonly choice: DataChoice | null;
  readonly description: string | null;
  /** Why the chosen data cannot be used now. */
  readonly reason: string | null;
}

export interface DataCalls {
  'data.status'(params: { revision: number }): DataStatus;
  'data.look'(params: { revision: number; choice: DataChoice }): DataLook;
  /** For runs, proofs and builds of this model, now and when it is next opened. Null goes back to made-up inputs. */
  'data.choose'(params: { revision: number; choice: DataChoice | null }): void;
}
