import type { TensorId } from '../../app/model/onnx/model-index.ts';
import type { ModelGraph } from '../../app/session/api/view.ts';

/** What a tensor is to its graph, in a word or two. */
export function tensorKind(graph: ModelGraph, tensor: TensorId): string {
  const { origin, constant, scope = 0 } = graph.tensors[tensor]!;
  const isOutput = graph.scopes[scope]!.outputs.includes(tensor);
  if (origin === 'missing') return 'Never written';
  if (origin === 'input') return isOutput ? 'Input and output' : 'Input';
  if (origin === 'initializer') return 'Weights';
  if (constant) return 'Constant';
  return isOutput ? 'Output' : 'Layer output';
}
