/** What builds and engines do inside the worker process. */
import { build, buildPlan, savePlan } from './build-requests.ts';
import {
  describeEngine,
  diagnosePlan,
  listGpus,
  releaseEngine,
  runEngine,
  selectGpu,
  timeEngine,
} from './engine-requests.ts';

export type { BuildProgressEvent } from '../engine/build-progress.ts';
export type { BuildAttempt } from './build-requests.ts';

export const buildRequests = {
  build,
  buildPlan,
  savePlan,
  listGpus,
  selectGpu,
  diagnosePlan,
  describeEngine,
  runEngine,
  timeEngine,
  releaseEngine,
};
