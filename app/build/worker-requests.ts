/** What builds and engines do inside the worker process. */
import { build, buildPlan, savePlan } from './worker/build-requests.ts';
import { describeEngine, diagnosePlan, listGpus, runEngine, selectGpu } from './worker/engine-requests.ts';

export type { BuildProgressEvent } from './build-progress.ts';
export type { BuildAttempt } from './worker/build-requests.ts';

export const buildRequests = {
  build,
  buildPlan,
  savePlan,
  listGpus,
  selectGpu,
  diagnosePlan,
  describeEngine,
  runEngine,
};
