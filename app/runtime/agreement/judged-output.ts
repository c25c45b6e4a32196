import type { DataType } from '../../model/onnx/data-type.ts';
import type { OutputComparison } from '../measure/output-comparison.ts';

export interface JudgedOutput {
  readonly name: string;
  readonly dtype: DataType;
  readonly shape: readonly number[];
  /** Null when nothing could be said of it. */
  readonly comparison: OutputComparison | null;
  /** The sample with the largest error, and its name in a data set. Null for a single sample, and for what is not a float. */
  readonly worst: { readonly sample: number; readonly error: number; readonly name?: string } | null;
  /** What was left out of the comparison or allowed for, as a phrase. */
  readonly note: string | null;
}
