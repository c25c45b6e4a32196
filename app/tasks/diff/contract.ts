import type { NodeId } from '../../model/onnx/model-index.ts';

export type ChangeKind = 'added' | 'removed' | 'changed';

export type Aspect = 'operator' | 'attribute' | 'weight' | 'type' | 'connection' | 'interface' | 'version';

export interface Detail {
  readonly aspect: Aspect;
  /** A full sentence. */
  readonly text: string;
}

export interface ModelChange {
  readonly kind: ChangeKind;
  /** A weight is a subject only when no node reads it. Otherwise its change is a detail of its readers. */
  readonly subject: 'node' | 'input' | 'output' | 'weight' | 'function' | 'model';
  /** In the first model, unless it was added. */
  readonly name: string;
  /** Empty for other subjects than a node. */
  readonly op: string;
  /** The body or function that it is in; `[]` for the main graph. */
  readonly scope: readonly string[];
  /** The node in the first model, and in the second. */
  readonly before: NodeId | null;
  readonly after: NodeId | null;
  /** For a node that one model lacks: the node of that model which it replaces, or which comes next. */
  readonly near: NodeId | null;
  readonly details: readonly Detail[];
}

export interface ModelDiff {
  /** The model and its inputs and outputs first, then the nodes in the order of the graph. */
  readonly changes: readonly ModelChange[];
  readonly sameNodes: number;
  /** Of the same and the changed nodes, those that have another name. A new name alone is no change. */
  readonly renamedNodes: number;
  /** The weights whose values could not be read, and the first reason. */
  readonly notCompared: { readonly count: number; readonly reason: string } | null;
}
