/** The open model in lower precisions. Every node id here is one of the revision on screen. */
import type { NodeId } from '../../model/onnx/model-index.ts';
import type { DataChoice } from '../../runtime/data/data-choice.ts';
import type { Candidate, CandidateReport } from '../../tasks/candidates/contract.ts';
import type { NodePrecision, Precision, QuantizeReport } from '../../tasks/quantize/result/contract.ts';
import type { PrecisionWish } from '../../tasks/record/contract.ts';

/** The `id` of a step that lowers the precision. Journals hold it. */
export const CONVERSION_STEP = 'convert-precision';

/** The precisions that a node can be held to in a candidate. */
export function overridesUnder(target: Precision): Precision[] {
  return target === 'fp16' || target === 'bf16' ? ['fp32', target] : ['fp32', 'fp16', target];
}

export interface CandidateView extends Omit<Candidate, 'conversion' | 'engine'> {
  /** Null for FP32. A large model has 100,000 nodes, so they are asked for apart. */
  readonly conversion: Pick<QuantizeReport, 'inputs' | 'worst' | 'notes'> | null;
  /** How many nodes have its precision. */
  readonly nodeCount: number;
  /** The median latency of its engine. Null where none ran. */
  readonly milliseconds: number | null;
  /** The working copy is this very candidate. */
  readonly isInUse: boolean;
}

export interface SearchView extends Omit<CandidateReport, 'candidates'> {
  /** Another search has another id. */
  readonly id: number;
  readonly wish: PrecisionWish;
  readonly data: DataChoice | null;
  readonly candidates: readonly CandidateView[];
}

/** The step of the working copy that lowered its precision. */
export interface AppliedConversion {
  /** Its position among the steps. */
  readonly step: number;
  readonly precision: Precision;
  /** Other steps came after it, so another conversion cannot take its place. */
  readonly isBuried: boolean;
}

export interface PrecisionState {
  /** The last one, if it was of this model as it is without its conversion. */
  readonly search: SearchView | null;
  readonly applied: AppliedConversion | null;
}

export interface NodeChoice extends Omit<NodePrecision, 'original' | 'callers' | 'converted'> {
  /** The node that stands for it, and then the calls that lead to it. Empty for one that the working copy has lost. */
  readonly ids: readonly NodeId[];
}

export interface PrecisionCalls {
  /** The outcome arrives as `precision.changed`. The candidate `thenUse` is used at once, if it holds its budget. */
  'precision.search'(params: { revision: number; wish: PrecisionWish; thenUse?: Precision }): void;
  'precision.nodes'(params: { revision: number; precision: Precision }): NodeChoice[];
  /** Makes a candidate the working copy, in place of any earlier conversion. */
  'precision.use'(params: { revision: number; precision: Precision }): void;
}

export interface PrecisionEvents {
  'precision.changed': PrecisionState;
}
