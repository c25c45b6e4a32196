/** What every converter is given, and what it gives back. */
import { per } from '../../../base/per-owner.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { quantizesActivations } from '../../../runtime/agreement/budget.ts';
import { splitData, type DataSet } from '../../../runtime/data/data-set.ts';
import type { SeedOptions } from '../../../runtime/data/seeded-inputs.ts';
import type { OnnxRuntime } from '../../../runtime/onnx-runtime/onnx-runtime.ts';
import type { GivenProfile } from '../../../runtime/profiles/profile.ts';
import { DEFAULT_BUDGETS, type QuantizeProgress, type QuantizeSettings } from '../result/contract.ts';
import { hardInputs } from './hard-inputs.ts';
import { namedModel, type NamedModel } from './named-model.ts';
import { pinsOf, type Choices } from './pins.ts';
import { Scorer, type Score, type Watcher } from './scorer.ts';

export type { Choice, Choices } from './pins.ts';

export interface QuantizeOptions extends QuantizeSettings {
  /** Inputs that it lacks are made up, and without it all are. */
  readonly data?: DataSet | null;
  /** The sizes of made-up inputs. */
  readonly shapes?: SeedOptions['shapes'];
  /** Made-up inputs follow them, up to their largest sizes. */
  readonly profiles?: readonly GivenProfile[];
}

export interface JobContext {
  readonly runtime: OnnxRuntime;
  readonly onProgress?: (progress: QuantizeProgress) => void;
  readonly signal?: AbortSignal;
}

export interface Job extends NamedModel {
  readonly settings: QuantizeSettings;
  readonly maxError: number;
  /** All samples. */
  readonly data: DataSet;
  /** On made-up samples that follow a profile, and else none. */
  readonly sizeNotes: readonly string[];
  /** For calibrating and for every choice. */
  readonly search: Scorer;
  /** For the error that is reported. It is `search` where there is only one sample. */
  readonly judge: Scorer;
  /** Settled by the user, or by TensorRT's refusal. */
  readonly pins: Choices;
  readonly runtime: OnnxRuntime;
  readonly signal?: AbortSignal;
  /** Without a fraction, the scorers tell theirs. */
  progress(text: string, fraction?: number | null): void;
}

export interface Draft {
  readonly model: Model;
  /** A node that is left out has the precision that its tensors have in `model`. */
  readonly choices: Choices;
  /** From `judge`, or why nothing could be measured. */
  readonly score: Score | string;
  readonly notes?: readonly string[];
}

/** A quarter of the samples is kept from the search, within these bounds, and never more than half. */
const JUDGED = { fewest: 4, most: 64 };

const named = per(namedModel);

/** A later job on the same model and data finds the same scorers, with all that they have computed. */
const scorersOf = per((runtime: OnnxRuntime) =>
  per((model: Model) =>
    per((data: DataSet) => {
      const quarter = Math.ceil(data.count / 4);
      const judged = Math.max(Math.min(quarter, JUDGED.most), Math.min(data.count >> 1, JUDGED.fewest));
      const parts = splitData(data, judged);
      const watcher: Watcher = {};
      const judge = new Scorer(runtime, model, parts[0], watcher);
      return { watcher, judge, search: parts[1].count ? judge.over(parts[1]) : judge };
    }),
  ),
);

const NO_SHAPES = new Map<string, readonly number[]>();
const NO_PROFILES: readonly GivenProfile[] = [];
const madeUpFor = per((model: Model) =>
  per((shapes: NonNullable<SeedOptions['shapes']>) =>
    per((profiles: readonly GivenProfile[]) => hardInputs(model, shapes, profiles)),
  ),
);

export function openJob(
  given: Model,
  options: QuantizeOptions,
  { runtime, signal, onProgress }: JobContext,
): Job {
  const working = named(given);
  const { model } = working;
  const data = options.data ?? madeUpFor(model)(options.shapes ?? NO_SHAPES)(options.profiles ?? NO_PROFILES);
  const { search, judge, watcher } = scorersOf(runtime)(model)(data);
  const progress: Job['progress'] = (text, fraction) => {
    onProgress?.({ text, fraction: fraction ?? null });
    watcher.onFraction =
      fraction === undefined ? (done) => onProgress?.({ text, fraction: done }) : undefined;
  };
  watcher.signal = signal;
  progress('Reading the weights');
  // In a quantised model, any change of rounding moves some values by a whole step.
  const usual = Math.max(
    DEFAULT_BUDGETS[options.target],
    quantizesActivations(model) ? DEFAULT_BUDGETS.int8 : 0,
  );
  const pins = pinsOf(working, options);
  return {
    ...working,
    settings: options,
    maxError: options.maxError ?? usual,
    data,
    sizeNotes: options.data ? [] : data.notes,
    search,
    judge,
    pins,
    runtime,
    signal,
    progress,
  };
}
