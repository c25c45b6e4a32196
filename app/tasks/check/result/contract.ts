/** The verdict on a model, in the ids of `model-index.ts`. Read the packed arrays through `result.ts`. */
import type { DataType } from '../../../model/onnx/data-type.ts';
import type { NodeId, TensorId } from '../../../model/onnx/model-index.ts';
import type { ParserError } from '../../../runtime/tensorrt/library/parse.ts';

export type NodeStatus = 'supported' | 'unsupported' | 'unchecked';

/** `unchecked`: nothing was refused, and something has no answer. */
export type Verdict = 'parses' | 'builds' | 'blocked' | 'unchecked';

export type Stage = 'file' | 'parse' | 'build';

export interface CheckResult {
  /** The library that gave the verdict. Null when there is none to ask. */
  readonly tensorrt: { readonly product: string; readonly version: string } | null;
  /** Null once the check is over. Until then every field holds what is known so far. */
  readonly progress: CheckProgress | null;
  readonly verdict: Verdict;
  readonly parse: ParseVerdict;
  readonly build: BuildVerdict;
  readonly counts: Readonly<Record<NodeStatus, number>>;
  /** Per NodeId: 0 supported, 1 unsupported, or 2 + an index into `uncheckedReasons`. */
  readonly nodeStates: readonly number[];
  readonly uncheckedReasons: readonly UncheckedReason[];
  /** Per TensorId: an index into `types`, or -1 where TensorRT gave no tensor (constants, refused nodes). */
  readonly tensorTypes: readonly number[];
  readonly types: readonly TensorRTType[];
  /** Inputs that are also outputs, which TensorRT renames. */
  readonly renames: readonly Rename[];
  readonly blockers: readonly Blocker[];
  /** The blockers grouped by what brings them about: file faults first, then the largest group. */
  readonly causes: readonly Cause[];
  readonly warnings: readonly Warning[];
  /** Connected regions of one status in the top-level graph. A node that holds a blocker counts as unsupported. */
  readonly subgraphs: readonly Subgraph[];
  /** The parser's own list for the model as it is. `supported: false` means only "unproven". */
  readonly parserSubgraphs: readonly { readonly supported: boolean; readonly nodes: readonly NodeId[] }[];
  readonly usedVCPluginLibraries: readonly string[];
}

export interface CheckProgress {
  readonly stage: 'parse' | 'build' | 'locate';
  /** A short sentence for a status bar. */
  readonly text: string;
  /** From 0 to 1, where it can be told. */
  readonly fraction: number | null;
}

export interface ParseVerdict {
  readonly outcome: 'parses' | 'blocked' | 'unchecked';
  /** Why there is no full answer; empty otherwise. */
  readonly reason: string;
  /** Parses of the whole model, and of small pieces cut from it. */
  readonly parses: number;
  readonly probes: number;
  readonly milliseconds: number;
}

export interface BuildVerdict {
  readonly outcome: 'not-tried' | 'builds' | 'blocked' | 'unchecked';
  /** Why there is no full answer, or what part of the model was built; empty otherwise. */
  readonly reason: string;
  readonly builds: number;
  readonly milliseconds: number;
  /** The inputs that needed a range or values, with what they got. */
  readonly profile: readonly TrialInput[];
}

export interface TrialInput {
  readonly name: string;
  /** `values` is for a shape tensor: an input whose contents decide a shape. */
  readonly kind: 'shape' | 'values';
  readonly min: readonly number[];
  readonly opt: readonly number[];
  readonly max: readonly number[];
  /** `trial` ranges were chosen by the check, `given` ones by the user. */
  readonly source: 'trial' | 'given';
}

export interface UncheckedReason {
  readonly kind:
    | 'pending'
    | 'no-tensorrt'
    | 'needs-gpu'
    | 'unknown-type'
    | 'dead-branch'
    | 'unused-function'
    | 'not-reached'
    | 'cancelled';
  readonly text: string;
  /** The node that stands in the way, if one does. */
  readonly node: NodeId | null;
}

export interface TensorRTType {
  readonly dtype: DataType;
  /** -1 is an open dimension. */
  readonly shape: readonly number[];
}

export interface Rename {
  readonly tensor: TensorId;
  /** The input's name in TensorRT, such as `__x`. */
  readonly name: string;
  readonly explanation: string;
}

export type RawParserError = ParserError;

export interface Blocker {
  readonly stage: Stage;
  /** Stable, and listed in docs/rules.md. */
  readonly rule: string;
  /** Null when no one node is at fault. */
  readonly node: NodeId | null;
  /** The library's own words without its noise, or empty when the check found the fault itself. */
  readonly message: string;
  readonly explanation: string;
  readonly advice: string;
  /** True when the model breaks ONNX's own rules, so that no runtime should take it. */
  readonly modelIsWrong: boolean;
  /** Every field as it came, but with the model's own node names, and `node` as a top-level index in its file. */
  readonly parserError: ParserError | null;
  /** How the blocker was tied to its node. */
  readonly foundBy: 'reader' | 'parser' | 'probe' | 'log' | 'bisection' | 'crash';
  /** Other nodes that share in the fault: the rest of a cycle, a bad input's readers, a fused range. */
  readonly relatedNodes: readonly NodeId[];
  /** The If, Loop and Scan nodes and the function calls that hold the node, and so cannot be imported either. */
  readonly owners: readonly NodeId[];
  readonly tensors: readonly TensorId[];
  /** The node to change, when that is not the one that was refused. */
  readonly upstream: { readonly node: NodeId; readonly text: string } | null;
  /** The line of the exporting program, when the node carries a stack trace. */
  readonly source: { readonly file: string; readonly line: number; readonly code: string } | null;
  /** For `weights-outside-folder`: the folder that the user would have to allow. */
  readonly folder?: string;
  /** An index into `causes`. */
  readonly cause: number;
}

export interface Cause {
  readonly rule: string;
  readonly stage: Stage;
  /** A few words: "Quantised for ONNX Runtime". */
  readonly title: string;
  readonly explanation: string;
  readonly advice: string;
  readonly modelIsWrong: boolean;
  /** Indices into `blockers`. */
  readonly blockers: readonly number[];
  /** Most frequent first. */
  readonly ops: readonly { readonly op: string; readonly count: number }[];
}

/** Something that TensorRT accepts and the user should still know of. */
export interface Warning {
  readonly rule: string;
  readonly title: string;
  readonly explanation: string;
  readonly advice: string;
  readonly nodes: readonly NodeId[];
  readonly tensors: readonly TensorId[];
}

export interface Subgraph {
  readonly status: NodeStatus;
  readonly nodes: readonly NodeId[];
}

/** How a node is named outside the app: in the report and on the terminal. */
export interface NodeReference {
  readonly name: string;
  readonly op: string;
  readonly scope: readonly string[];
  readonly index: number;
}

export interface CheckUpdate {
  readonly revision: number;
  readonly result: CheckResult;
  /** Set while a build that started by itself is running. `result` is then the parser's, and is final. */
  readonly building: CheckProgress | null;
}
