export interface OutputComparison {
  readonly name: string;
  readonly matches: boolean;
  readonly expectedShape: readonly number[];
  /** These three are null where the shapes differ, or only one side has a NaN or an infinity. */
  readonly error: number | null;
  readonly maxDifference: number | null;
  readonly maxRelativeDifference: number | null;
  readonly cosine: number;
}
