import type { Piece, PieceSummary, ReproSummary, ReportFormat } from '../../tasks/cut/contract.ts';

export interface SaveTarget {
  readonly path: string;
  /** The user's consent to replace the files beside it, after a failure with `would-replace-companion`. */
  readonly replace?: boolean;
}

export interface ExtractCalls {
  /** `blocker` is a position in the check's list. Fails with `needs-weights` when only the real ones draw the error. */
  'extract.findRepro'(params: { revision: number; blocker: number; keepWeights: boolean }): ReproSummary;
  /** Saves what the same parameters last found, and its text beside it. */
  'extract.saveRepro'(params: { revision: number; blocker: number; keepWeights: boolean } & SaveTarget): {
    path: string;
    textPath: string;
  };
  /** Waits for the check to end. */
  'extract.report'(params: { revision: number; format: ReportFormat }): string;
  'extract.describe'(params: { revision: number; piece: Piece }): PieceSummary;
  'extract.save'(params: { revision: number; piece: Piece } & SaveTarget): {
    path: string;
    weightsPath: string | null;
    bytes: number;
  };
}
