/** The inputs that a model is run on: the user's, or made-up ones. docs/data.md describes the forms. */
import type { Tensor } from '../../model/onnx/model.ts';

/** `mixed`: the user gave some of the inputs, and the others are made up. */
export type DataOrigin = 'user' | 'made-up' | 'mixed';

export interface Batch {
  /** One for each input of the model, in the model's order and types. */
  readonly inputs: readonly Tensor[];
  /** The samples in it, by their numbers in the whole set. */
  readonly samples: readonly number[];
  /**
   * The size of the batch axis, on which row `i` is `samples[i]`. Rows past `samples.length` repeat the last sample
   * to fill the batch, and must not be measured. Null when the batch is one sample that has no rows of its own.
   */
  readonly rows: number | null;
}

export interface BatchOptions {
  /** The most rows in a batch where the model leaves that open. The default is 1. */
  readonly batchSize?: number;
  /** Fills a short batch up to `batchSize`. A batch size that the model fixes is always filled. */
  readonly fill?: boolean;
  readonly signal?: AbortSignal;
}

export interface DataSet {
  readonly origin: DataOrigin;
  /** The inputs whose values are not the user's. */
  readonly madeUpInputs: readonly string[];
  /** For a report: `64 samples from calibration.npz`, `1 made-up sample`. */
  readonly description: string;
  /** What was passed over or assumed, in full sentences. */
  readonly notes: readonly string[];
  readonly count: number;
  /** For a report: `cat.jpg`, `sample 17`. */
  sampleName(sample: number): string;
  /** Reads from the start each time, and holds one batch in memory. Throws an `AppError` at a value that does not fit. */
  batches(options?: BatchOptions): AsyncIterable<Batch>;
  /** The samples at some positions (0 to `count` - 1) of this set. They keep their numbers, names and order. */
  filter(keep: (position: number) => boolean): DataSet;
}

/** `size` samples and the others. They are spread evenly, since data is often sorted by class or by length. */
export function splitData(data: DataSet, size: number): [chosen: DataSet, others: DataSet] {
  const isChosen = (position: number) => (position * size) % data.count < size;
  return [data.filter(isChosen), data.filter((position) => !isChosen(position))];
}
