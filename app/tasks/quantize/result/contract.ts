/** What a conversion to a lower precision is asked, and what it answers. Plain JSON, shared with the screen. */
import type { NodeId } from '../../../model/onnx/model-index.ts';
import type { DataOrigin } from '../../../runtime/data/data-set.ts';

export const TARGETS = ['fp16', 'bf16', 'int8', 'fp8', 'int8-weights', 'int4-weights'] as const;
export type Target = (typeof TARGETS)[number];

/** What a node computes in. With `int8-weights` and `int4-weights`, only its weights are stored so. */
export type Precision = 'fp32' | Target;

export const PRECISION_NAMES: Readonly<Record<Precision, string>> = {
  fp32: 'FP32',
  fp16: 'FP16',
  bf16: 'BF16',
  int8: 'INT8',
  fp8: 'FP8',
  'int8-weights': 'INT8 weights',
  'int4-weights': 'INT4 weights',
};

/** For the subject of a sentence, which is singular. */
export const PRECISION_SUBJECTS: Readonly<Record<Precision, string>> = {
  ...PRECISION_NAMES,
  'int8-weights': 'Weight-only INT8',
  'int4-weights': 'Weight-only INT4',
};

export const DEFAULT_BUDGETS: Readonly<Record<Target, number>> = {
  fp16: 0.01,
  bf16: 0.03,
  int8: 0.05,
  fp8: 0.05,
  'int8-weights': 0.05,
  'int4-weights': 0.05,
};

/** Made-up inputs say nothing of the range of real activations. */
export function needsData(target: Target): boolean {
  return target === 'int8' || target === 'fp8';
}

/** Takes the choice for one node away from the search. */
export interface Override {
  /** A `NodePrecision`'s name. The name of a function call, an If or a Loop stands for all nodes inside it. */
  readonly node: string;
  /** `fp32`, the target, or `fp16` where the target has fewer bits. */
  readonly precision: Precision;
  /** A full sentence. The default says that the user chose it. */
  readonly reason?: string;
}

export const CLIPS = ['max', 'percentile', 'least-squares'] as const;
/** TensorRT 10 takes only the last two. */
export const BLOCK_SIZES: readonly number[] = [16, 32, 64, 128];
export const CALIBRATION_DEFAULTS = { percentile: 99.99, smoothing: 0.5, blockSize: 64 } as const;

/** For the targets of 8 bits and fewer. What is left out is chosen by measuring. */
export interface Calibration {
  readonly clip?: (typeof CLIPS)[number];
  /** It implies the clip of that name. */
  readonly percentile?: number;
  /** SmoothQuant's exponent. 0 turns it off. */
  readonly smoothing?: number;
  readonly biasCorrection?: boolean;
  /** For `int4-weights`: how many weights share a scale. */
  readonly blockSize?: number;
}

export interface QuantizeSettings {
  readonly target: Target;
  /** 0.01 is 1%. The default is in `DEFAULT_BUDGETS`. */
  readonly maxError?: number;
  /** Each matches a node's whole name or its operator. `*` stands for any text, and `\*` for a star. */
  readonly keepFp32?: readonly string[];
  /** A later one wins, and any wins over `keepFp32`. */
  readonly overrides?: readonly Override[];
  readonly calibration?: Calibration;
  /** FP16 and BF16 measure each node's sensitivity only when the budget calls for it. This asks for it always. */
  readonly measureSensitivity?: boolean;
}

export interface QuantizeProgress {
  readonly text: string;
  /** Of the step that `text` names, where it can be told. */
  readonly fraction: number | null;
}

export interface NodePrecision {
  /** Unique, and the node's name in the converted model. A node that had none, or shared one, is given one. */
  readonly name: string;
  readonly op: string;
  /** Null for a node that computes no floats. */
  readonly precision: Precision | null;
  /** Why it has that precision, as a full sentence. */
  readonly reason: string;
  /** The error of the outputs that it causes in the target's precision. Null where that was not measured. */
  readonly sensitivity: number | null;
  /** Whether an override or a pattern decided it. */
  readonly overridden: boolean;
  /** In the given model. All calls of a function share the ids inside it. */
  readonly original: NodeId;
  /** The calls in the given model that lead to it, outermost first. */
  readonly callers: readonly NodeId[];
  /** In the converted model. Null for a node that is gone, such as a folded BatchNormalization. */
  readonly converted: NodeId | null;
}

export interface OutputError {
  readonly name: string;
  /** Null when it could not be compared, as with random numbers. */
  readonly error: number | null;
}

export interface WorstSample {
  readonly sample: number;
  readonly name: string;
  readonly error: number;
}

export interface TensorRTAnswer {
  /** `parses`: no build was tried, or none can be on this machine. */
  readonly verdict: 'builds' | 'parses' | 'blocked' | 'unchecked';
  /** Why it is not `builds`, in full sentences. */
  readonly reason: string;
}

/** `unchecked`: ONNX Runtime cannot run the model, or only a part of it. Fixed rules chose the rest. */
export type BudgetVerdict = 'holds' | 'exceeds' | 'unchecked';

/** An infinite error is `Number.MAX_VALUE`, since JSON has no infinity. */
export interface QuantizeReport {
  readonly target: Target;
  readonly verdict: BudgetVerdict;
  /** Why the verdict is not `holds`, in full sentences. */
  readonly reason: string;
  readonly maxError: number;
  /** That of the worst output. Null when nothing could be measured. */
  readonly error: number | null;
  readonly worst: WorstSample | null;
  readonly outputs: readonly OutputError[];
  /** With each node's result rounded to its type. No engine was run, and no speed was measured. */
  readonly computedBy: 'cpu';
  readonly inputs: {
    readonly origin: DataOrigin;
    /** `64 samples from calibration.npz` */
    readonly description: string;
    readonly samples: number;
    /** How many of them the error was measured on. */
    readonly judged: number;
    /** False when there were too few samples to keep some away from the search. */
    readonly unseen: boolean;
  };
  readonly weightBytes: { readonly before: number; readonly after: number };
  /** Every node of the given model but its Constants, with functions inlined. */
  readonly nodes: readonly NodePrecision[];
  /** The Casts that were added. */
  readonly casts: number;
  readonly tensorrt: TensorRTAnswer;
  /** What else the user should know, in full sentences. */
  readonly notes: readonly string[];
}
