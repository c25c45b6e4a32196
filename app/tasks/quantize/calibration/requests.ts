/** The messages that `calibration.worker.ts` answers. `open` comes first. Nodes and tensors go by their names. */
import type { Batch } from '../../../runtime/data/data-set.ts';
import type { PackedTensors } from '../../../runtime/runner/packed-tensors.ts';
import type { ModelSource } from '../../../runtime/runner/stage-model.ts';

export type PackedBatch = Omit<Batch, 'inputs'> & PackedTensors;

export interface Watched {
  readonly tensor: string;
  /** Of the channels: 1 before a convolution, and -1 before a matrix product. */
  readonly axis: 1 | -1;
}

/** `tensors` are the numbers that the other fields refer to by their positions. */
export interface Trial extends PackedTensors {
  readonly format: 'int8' | 'float8e4m3fn';
  /** What these nodes read of the tensor is rounded, with a step for each channel. */
  readonly rounded: readonly (Watched & { readers: readonly string[]; steps: number })[];
  /** These nodes get other weights, and an offset for each channel of their result. */
  readonly layers: readonly { node: string; axis: Watched['axis']; weights: number; offsets: number }[];
}

export interface Requests {
  open(body: ModelSource & { watched: readonly Watched[]; compared: readonly string[] }): null;
  /** Answers with the first watched tensor that holds NaN or an infinity. */
  add(body: PackedBatch): string | null;
  /** Of one watched tensor. Null if it was never computed. */
  tally(body: { tensor: string }): { count: number; elements: number; arrays: Uint8Array[] } | null;
  /** Adds a batch for the trials. */
  hold(body: PackedBatch): null;
  /** The error that the trial causes. Trials come in the order of their first nodes. */
  trial(body: Trial): number;
}
