/** What the screen knows of a model's structure. Arrays are indexed by the ids of `model-index.ts`. */
import type { DataType } from '../../model/onnx/data-type.ts';
import type { NodeId, ScopeId, TensorId } from '../../model/onnx/model-index.ts';
import type { Dim, Entry, Opset } from '../../model/onnx/model.ts';
import type { SourceFrame } from '../../model/onnx/source-frames.ts';
import type { Statistics } from '../../runtime/measure/statistics.ts';

export type { SourceFrame };

export interface ModelGraph {
  readonly revision: number;
  readonly scopes: readonly ScopeView[];
  readonly nodes: readonly NodeView[];
  readonly tensors: readonly TensorView[];
}

export interface ScopeView {
  readonly kind: 'main' | 'body' | 'function';
  readonly path: readonly string[];
  readonly parent: ScopeId | null;
  readonly owner: NodeId | null;
  /** A scope's node ids are consecutive. */
  readonly firstNode: NodeId;
  readonly nodeCount: number;
  readonly inputs: readonly TensorId[];
  readonly outputs: readonly TensorId[];
}

/** Optional fields are left out when empty: a large model has 100,000 of these. */
export interface NodeView {
  /** The file's own name; may be empty. */
  readonly name: string;
  readonly op: string;
  readonly domain?: string;
  /** Left out in the main scope. */
  readonly scope?: ScopeId;
  /** -1 is an omitted input or output. */
  readonly inputs: readonly TensorId[];
  readonly outputs: readonly TensorId[];
  readonly captures?: readonly TensorId[];
  readonly bodies?: readonly ScopeId[];
  readonly callee?: ScopeId;
  /** The module path, joined by `/`, where the exporter put it in metadata and not in the name. */
  readonly namespace?: string;
}

export interface TensorView {
  readonly name: string;
  /** Left out in the main scope. */
  readonly scope?: ScopeId;
  /** Left out for a node's output. */
  readonly origin?: 'input' | 'initializer' | 'missing';
  /** The type that the file declares or stores; `type` spells out what is not a plain tensor. */
  readonly dtype?: DataType;
  readonly shape?: readonly Dim[];
  readonly type?: string;
  /** Set on initializers and on the outputs of Constant nodes. */
  readonly constant?: true;
  /** A constant of a few elements, as text: `0.5`, `[1, -1]`. */
  readonly value?: string;
}

export interface AttributeView {
  readonly name: string;
  readonly type: string;
  /** Long lists are cut, and say so. */
  readonly text: string;
  readonly body?: ScopeId;
}

export interface NodeDetails {
  readonly attributes: readonly AttributeView[];
  readonly doc: string;
  readonly metadata: readonly Entry[];
  /** The exporter's stack trace, innermost frame first. */
  readonly source: readonly SourceFrame[];
}

export interface WeightsView {
  readonly dtype: DataType;
  readonly dims: readonly number[];
  readonly count: number;
  readonly bytes: number;
  /** The external file that holds it, as the model names it. */
  readonly location: string | null;
  /** The first elements, in row-major order. Text, because JSON has no NaN and no 64-bit integers. */
  readonly values: readonly string[];
  /** Null for strings. */
  readonly statistics: Statistics | null;
}

export interface ModelSummary {
  readonly graphName: string;
  readonly irVersion: number;
  readonly opsets: readonly Opset[];
  readonly producer: string;
  readonly doc: string;
  readonly metadata: readonly Entry[];
  /** Elements and bytes of the initializers, in all scopes. */
  readonly parameters: number;
  readonly weightBytes: number;
  readonly externalFiles: readonly string[];
}

export interface ViewCalls {
  /** A promise to send `view.drawn`. From now on, work that nobody asked for lets a new file's graph go first. */
  'view.drawFirst'(params: Record<string, never>): void;
  /** The graph is on screen, or cannot be drawn now. */
  'view.drawn'(params: { revision: number }): void;
  'view.summary'(params: { revision: number }): ModelSummary;
  'view.node'(params: { revision: number; node: NodeId }): NodeDetails;
  /** For a tensor that is `constant`. Reads it from disk. */
  'view.weights'(params: { revision: number; tensor: TensorId }): WeightsView;
}
