export interface SourcePlace {
  readonly file: string;
  readonly line: number;
}

export interface Finding {
  /** Stable, and listed in docs/report.md. */
  readonly rule: string;
  readonly severity: 'error' | 'warning';
  /** A few words. */
  readonly title: string;
  readonly explanation: string;
  readonly advice: string;
}

/** What one kind of error in a log means. An error that is repeated makes one finding. */
export interface LogFinding extends Finding {
  /** The first source position that the compiler named, if it named one. */
  readonly file: string | null;
  readonly line: number | null;
  /** Every position, that one included. */
  readonly places: readonly SourcePlace[];
  /** The log's own first line on it, and that line's number. */
  readonly evidence: string;
  readonly logLine: number;
}
