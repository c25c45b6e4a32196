/** What TensorRT and ONNX Runtime have in common: a model and inputs in, named tensors out. */
import type { Model, Tensor } from '../../model/onnx/model.ts';

export interface Refusal {
  /** `missing`: the runtime is not installed. `load`: it cannot take this model. `run`: it refused these inputs. */
  readonly stage: 'missing' | 'load' | 'run';
  /** A full sentence. */
  readonly refusal: string;
}

export type RunResult = { readonly outputs: readonly Tensor[] } | Refusal;

/** One model, which the first run loads into a worker. It stays there until the runner is disposed of. */
export interface Runner extends Disposable {
  /** Inputs that the model lacks are ignored. A refusal or a crash is a result, and a cancel throws. */
  run(inputs: readonly Tensor[], signal?: AbortSignal): Promise<RunResult>;
}

/** The model with these tensors of its top-level graph as further outputs. */
export function withOutputs(model: Model, names: Iterable<string>): Model {
  const { graph } = model;
  const added = new Set(names);
  for (const { name } of graph.outputs) added.delete(name);
  const outputs = [...graph.outputs, ...Array.from(added, (name) => ({ name }))];
  return { ...model, graph: { ...graph, outputs } };
}
