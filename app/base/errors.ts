/** A failure that the user can act on. Its message is a full sentence that names the cause. */
export class AppError extends Error {
  /** The lines that the message is meant to have. A line break within one came with a name, and is not ours. */
  readonly lines: readonly string[];

  constructor(
    /** Stable and kebab-case, such as `path-unreadable`. */
    readonly code: string,
    message: string | readonly string[],
    options?: ErrorOptions,
  ) {
    super([message].flat().join('\n'), options);
    this.lines = [message].flat();
    this.name = 'AppError';
  }
}

/** An error as it crosses a process boundary, where classes do not survive. */
export interface Failure {
  readonly code: string;
  readonly message: string;
}

export function isAbort(error: unknown): boolean {
  return error instanceof Error && error.name === 'AbortError';
}

export function toFailure(error: unknown): Failure {
  if (error instanceof AppError) return { code: error.code, message: error.message };
  if (isAbort(error)) return { code: 'cancelled', message: 'Cancelled.' };
  return { code: 'internal', message: error instanceof Error ? error.message : String(error) };
}
