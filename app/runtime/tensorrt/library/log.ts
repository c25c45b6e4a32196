/** `ILogger::Severity`, at the position of its value. */
export const SEVERITIES = ['internal-error', 'error', 'warning', 'info', 'verbose'] as const;

export type Severity = (typeof SEVERITIES)[number];

/** The least severe kind of line that is kept. Errors always are, since some causes appear nowhere else. */
export const VERBOSITIES = ['error', 'warning', 'info', 'verbose'] as const;

export type Verbosity = (typeof VERBOSITIES)[number];

export interface LogLine {
  readonly severity: Severity;
  readonly message: string;
  /** TensorRT prints some messages itself, past its logger. Those count as `info` or, on stderr, `warning`. */
  readonly source: 'logger' | 'stdout' | 'stderr';
}
