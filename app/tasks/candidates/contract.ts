/** One model in several precisions, measured side by side. Plain JSON, shared with the screen. */
import type { NodeId } from '../../model/onnx/model-index.ts';
import type { LayerOverhead } from '../../runtime/tensorrt/engine/engine.ts';
import type { BudgetVerdict, Precision, QuantizeReport } from '../quantize/result/contract.ts';

/** Earlier GPUs cannot compute in these. */
export const FIRST_CAPABILITY: Partial<Record<Precision, number>> = { bf16: 80, fp8: 89 };

/** A layer of the engine that only converts a tensor, and so costs time without computing anything. */
export interface Overhead {
  readonly kind: LayerOverhead;
  readonly milliseconds: number;
  /** `converted` is an id in the candidate's model, and `original` one in the given model. */
  readonly nodes: readonly {
    readonly name: string;
    readonly converted: NodeId;
    readonly original: NodeId | null;
  }[];
}

/** What a GPU measured of a candidate's engine. */
export interface EngineMeasure {
  readonly bytes: number;
  /** Of the worst output. Infinite is `Number.MAX_VALUE`. Null when nothing could be compared. */
  readonly error: number | null;
  readonly medianMilliseconds: number;
  /** Slowest first. */
  readonly overheads: readonly Overhead[];
}

/** The engine missed the budget where the CPU held it, so the model was converted again with more care. */
export interface BackOff {
  /** The error of the engine before this step. */
  readonly error: number;
  /** The nodes that were given more bits. None when the whole search was held to a smaller budget. */
  readonly nodes: readonly string[];
  /** A full sentence. */
  readonly explanation: string;
}

export interface Candidate {
  readonly precision: Precision;
  /** The engine's verdict where one ran, and else the CPU's. `failed`: it does not build or run. */
  readonly verdict: BudgetVerdict | 'failed';
  /** Why the verdict is not `holds`, in full sentences. */
  readonly reason: string;
  readonly maxError: number;
  /** The engine's where one ran, and else the CPU's. */
  readonly error: number | null;
  readonly weightBytes: number;
  /** Null for `fp32`, which is the model as it was given. */
  readonly conversion: QuantizeReport | null;
  /** Null where no engine ran. */
  readonly engine: EngineMeasure | null;
  readonly backOffs: readonly BackOff[];
}

export interface CandidateReport {
  /** From the most exact to the least. */
  readonly candidates: readonly Candidate[];
  /** Precisions that do not fit the model, the data, the library or the GPU. Each reason is a full sentence. */
  readonly leftOut: readonly { readonly precision: Precision; readonly reason: string }[];
  /** For an explicit target it is that one, whatever its verdict. */
  readonly chosen: Precision;
  /** Why, in full sentences. They say so when 8 bits do not pay, and when no speed was measured. */
  readonly explanation: string;
  /** The GPU that ran the engines. Null when no speed was measured. */
  readonly gpu: string | null;
}

export interface CandidateProgress {
  readonly precision: Precision;
  readonly step: 'convert' | 'build' | 'verify';
  readonly text: string;
  /** Of the work that `text` names, where it can be told. */
  readonly fraction: number | null;
}
