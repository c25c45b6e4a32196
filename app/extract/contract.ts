import type { NodeId, TensorId } from '../onnx/model-index.ts';
import type { WrittenModel } from '../onnx/write-model.ts';

/** A part of the open model. */
export type Piece =
  /** A node inside a body stands for the top-level node that holds it. */
  | { readonly kind: 'nodes'; readonly nodes: readonly NodeId[] }
  /** All that is needed to compute `to`, starting at `from` and at the model's inputs. Without `to`, up to its outputs. */
  | { readonly kind: 'between'; readonly from: readonly TensorId[]; readonly to: readonly TensorId[] }
  /** All that TensorRT can compute from the model's inputs before it meets a node that is not supported. */
  | { readonly kind: 'supported' };

export interface PortSummary {
  readonly name: string;
  /** As the new model declares it: `float32[batch, 3]`. */
  readonly type: string;
}

export interface ModelOutline {
  readonly nodeCount: number;
  readonly weightBytes: number;
  readonly inputs: readonly PortSummary[];
  readonly outputs: readonly PortSummary[];
}

export interface PieceSummary extends ModelOutline {
  /** The ids that its nodes have in the open model. */
  readonly nodes: readonly NodeId[];
  /** Sentences on types that had to be guessed. */
  readonly warnings: readonly string[];
}

export interface ExtractCalls {
  'extract.describe'(params: { revision: number; piece: Piece }): PieceSummary;
  'extract.save'(params: { revision: number; piece: Piece; path: string }): WrittenModel;
}
