import type { LogLine } from './log.ts';
import type { NodeInProgress } from './parse.ts';

/** TensorRT died, or was killed for making no progress. The next request starts a fresh worker. */
export interface Crash {
  readonly kind: 'crash' | 'hang';
  /** "SIGSEGV", "exit code 1" or "no progress for 60 s". */
  readonly cause: string;
  /** What the request was doing: `parse`, `tensors` (reading them after the parse), `build`, or its own word. */
  readonly stage: string;
  /** The node being parsed. Null in every other stage, and before the first node. */
  readonly node: NodeInProgress | null;
}

/** A crash is an answer like any other. */
export type Outcome<Value> = { readonly log: readonly LogLine[] } & (
  { readonly value: Value; readonly crash: null } | { readonly value: null; readonly crash: Crash }
);

/** "crashed (SIGSEGV)" or "hung (no progress for 60 s)". */
export function describeCrash(crash: Crash): string {
  return `${crash.kind === 'crash' ? 'crashed' : 'hung'} (${crash.cause})`;
}
