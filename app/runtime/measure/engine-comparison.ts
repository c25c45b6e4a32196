export interface OutputComparison {
  readonly matches: boolean;
  readonly expectedShape: readonly number[];
  /** Null when the shapes differ, or only one side holds a NaN or an infinity. */
  readonly maxDifference: number | null;
  readonly maxRelativeDifference: number | null;
  readonly cosine: number;
}
