import type { NodeId, TensorId } from '../../model/onnx/model-index.ts';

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
  /** Sentences on types that had to be guessed. */
  readonly warnings: readonly string[];
}

/** The smallest model found that draws a blocker's error, which the real library has confirmed. */
export interface ReproSummary extends ModelOutline {
  /** Its operators in order, without the constants. */
  readonly ops: readonly string[];
  /** `none`: it needs none. `replaced`: they are inputs, or filled with ones. `kept`: they are the user's own. */
  readonly weights: 'none' | 'replaced' | 'kept';
  /** Markdown, with the error, the versions and the command. */
  readonly text: string;
}

export type ReportFormat = 'html' | 'markdown';
