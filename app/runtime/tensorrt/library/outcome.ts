import { AppError } from '../../../base/errors.ts';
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

/** A signal from outside the process says nothing of the model, so it must not pass for a crash on it. */
export function assertNotKilled(crash: Crash | null): void {
  if (!crash || !/^SIG(KILL|TERM|INT|HUP)$/.test(crash.cause)) return;
  const hint = crash.cause === 'SIGKILL' ? ' The system does that when memory runs out.' : '';
  throw new AppError(
    'worker-killed',
    `TensorRT was stopped from outside (${crash.cause}) before it answered.${hint} Try again.`,
  );
}
