import type { Declaration } from '../../model/declarations/declaration.ts';

export interface CustomOpsState {
  /** Stored, for every model and window. */
  readonly own: readonly Declaration[];
  /** From `--ops`, for this window alone. They win over the stored ones. */
  readonly launched: readonly Declaration[];
  readonly libraries: readonly string[];
}

/** What the form needs to know of a node. */
export interface OperatorFacts {
  /** Whether shape inference knows the operator without a declaration. */
  readonly hasShapeRule: boolean;
  /** Whether the shipped RoI plugins serve it. */
  readonly isRoi: boolean;
  /** Those that a shape can read, with their values as text. */
  readonly attributes: readonly { readonly name: string; readonly text: string; readonly isList: boolean }[];
}

/** A declared output as it comes out on one node. */
export interface OutputPreview {
  /** `float32[batch, 4]`. */
  readonly type: string;
  /** Why the declaration does not fit the node. */
  readonly mismatch: string | null;
}
