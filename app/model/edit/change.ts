import type { PaddedOutput } from '../onnx/length-notes.ts';
import type { NodeId } from '../onnx/model-index.ts';
import type { Model } from '../onnx/model.ts';
import type { InferredType } from '../shapes/types/inferred-type.ts';

/** What the proof must know to compare the two models. */
export interface ProofHints {
  /** New inputs, each as long as a tensor of the old model says. */
  lengths?: readonly { readonly input: string; readonly tensor: string }[];
  /** The old model runs at this batch size alone, so a larger batch is compared piece by piece. */
  fixedBatch?: number;
  /** The new model takes fewer sizes than the old, so the inputs are made to suit it. */
  narrowsInputs?: boolean;
  /** Of the old model, by TensorId, with what the user has declared of custom operators. */
  types?: readonly InferredType[];
  /** Tensors that keep their names, and are now padded or computed from sizes. The models cannot be cut apart there. */
  padded?: ReadonlySet<string>;
  /** The outputs that this change pads. */
  paddedOutputs?: readonly PaddedOutput[];
  /** Where ONNX Runtime cannot run the old model: the same model in standard operators, and the proof's words for it. */
  standIn?: { readonly make: () => Model; readonly note: string };
  /** For an approximate change, where it promises more than the usual. */
  minCosine?: number;
}

/** An edited model that has not been proved yet. */
export interface Change {
  readonly model: Model;
  readonly preview: Preview;
  readonly hints: ProofHints;
}

/** The change of a tool, which the user asks for by name and which replaces no particular node. */
export function wholeModelChange(
  model: Model,
  interfaceChanges: readonly string[] = [],
  hints: ProofHints = {},
): Change {
  return {
    model,
    hints,
    preview: { replaced: [], removed: [], becomes: [], addedCount: 0, interfaceChanges },
  };
}

/** What a change does to the graph, in the ids of the model before it. */
export interface Preview {
  readonly replaced: readonly NodeId[];
  /** Nodes that nothing reads any more. */
  readonly removed: readonly NodeId[];
  /** The operators that take each node's place, in order. None, where weights or other new nodes do its work. */
  readonly becomes: readonly { readonly node: NodeId; readonly ops: readonly string[] }[];
  readonly addedCount: number;
  /** One sentence for each input or output that is new or different. */
  readonly interfaceChanges: readonly string[];
}
