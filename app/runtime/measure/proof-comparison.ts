export interface OutputComparison {
  readonly name: string;
  readonly matches: boolean;
  /** Null where the shapes differ, or only one side has a NaN or an infinity. */
  readonly maxDifference: number | null;
  readonly cosine: number;
}
