/** A worker died, or was killed for making no progress. The next request starts a fresh one. */
export interface Crash {
  readonly kind: 'crash' | 'hang';
  /** "SIGSEGV", "exit code 1" or "no progress for 60 s". */
  readonly cause: string;
  /** What the request said that it was doing, or else its own name. */
  readonly stage: string;
}

/** A crash is an answer like any other. */
export type Outcome<Value, Death = Crash> =
  { readonly value: Value; readonly crash: null } | { readonly value: null; readonly crash: Death };

/** "crashed (SIGSEGV)" or "hung (no progress for 60 s)". */
export function describeCrash(crash: Crash): string {
  return `${crash.kind === 'crash' ? 'crashed' : 'hung'} (${crash.cause})`;
}
