/** What custom operators do inside the worker process. */
import type { WorkerContext } from '../tensorrt/worker/context.ts';

/** Runs before every parse, once the builder exists. */
export function prepareCustomOps(_context: WorkerContext): void {}

export const customOpsRequests = {};
