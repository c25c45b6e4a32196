import type * as process from '../../../base/process/outcome.ts';
import type { LogLine } from './log.ts';
import type { NodeInProgress } from './parse.ts';

export { describeCrash } from '../../../base/process/outcome.ts';

/** Its stage is `parse`, `tensors` (reading them after the parse), `build`, or the request's own word. */
export interface Crash extends process.Crash {
  /** The node being parsed. Null in every other stage, and before the first node. */
  readonly node: NodeInProgress | null;
}

export type Outcome<Value> = process.Outcome<Value, Crash> & { readonly log: readonly LogLine[] };
