/** A job is a call that the session runs on its own, so that the screen only has to show its state. */
import type { Failure } from '../../base/errors.ts';
import type { Progress } from '../../runtime/tensorrt/engine/build-progress.ts';

/**
 * The calls that are run as jobs, and what each belongs to. A job is cancelled and forgotten with its owner.
 * `saving` belongs to the document too, but it writes a file for the user, so it is allowed to finish.
 */
export const JOBS = {
  'build.export': 'saving',
  'build.explain': 'document',
  'build.run': 'document',
  'build.saveCaller': 'window',
  'compare.run': 'revision',
  'customOps.addLibrary': 'window',
  'customOps.addRoiPlugins': 'window',
  'diff.run': 'revision',
  'document.restore': 'document',
  'extract.save': 'saving',
  'extract.saveRepro': 'saving',
  'fix.all': 'document',
  'fix.apply': 'document',
  'fix.pinShapes': 'document',
  'fix.relinkWeights': 'document',
  'fix.save': 'saving',
  'precision.search': 'revision',
  'tensorrt.install': 'window',
  'values.reproduce': 'saving',
  'values.run': 'revision',
} as const satisfies Record<string, 'revision' | 'document' | 'saving' | 'window'>;

export type JobName = keyof typeof JOBS;

export interface JobRequest {
  readonly name: JobName;
  readonly params: unknown;
  /** What the screen calls it: `Saving the model`. */
  readonly title: string;
}

export interface JobState extends JobRequest {
  /** A later job has a higher id. */
  readonly id: number;
  readonly status: 'running' | 'done' | 'failed' | 'cancelled';
  /** Null unless it is done. */
  readonly result: unknown;
  /** Null unless it has failed. */
  readonly failure: Failure | null;
  /** It is still saving a file for a document that has been closed. */
  readonly isOrphan: boolean;
  /** A page has told the user of its end. Until then, each page that connects does so. */
  readonly isAcknowledged: boolean;
}

export interface JobCalls {
  /** Returns once the job has begun. It replaces the owner's earlier job of the same name. */
  'job.start'(params: JobRequest): void;
  'job.cancel'(params: { id: number }): void;
  'job.acknowledge'(params: { id: number }): void;
  /** Also cancels it. */
  'job.forget'(params: { id: number }): void;
}

export interface JobEvents {
  /** `age` is in milliseconds, since the clock of a remote server may differ from the page's. */
  'job.changed': { readonly job: JobState; readonly age: number };
  'job.progress': { readonly id: number; readonly progress: Progress };
  /** All other jobs are forgotten. */
  'job.listed': { readonly ids: readonly number[] };
}
