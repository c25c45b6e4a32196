import type { NodeId, TensorId } from '../../app/model/onnx/model-index.ts';
import type { DocumentInfo } from '../../app/session/api/session.ts';
import type { ModelGraph } from '../../app/session/api/view.ts';

/** One revision of the open model, with the links that the host leaves for the screen to derive. */
export interface ModelView {
  readonly revision: number;
  readonly document: DocumentInfo;
  readonly graph: ModelGraph;
  /** By tensor id; -1 where no node writes it. */
  readonly producers: Int32Array;
  /** The nodes that name the tensor as an input, in any scope, each once. */
  readersOf(tensor: TensorId): readonly NodeId[];
}

export function makeModelView(document: DocumentInfo, graph: ModelGraph): ModelView {
  const producers = new Int32Array(graph.tensors.length).fill(-1);
  graph.nodes.forEach((node, id) => {
    for (const output of node.outputs) if (output >= 0) producers[output] = id;
  });
  // Not needed to draw the graph, so not paid for until something is selected.
  let readers: (NodeId[] | undefined)[] | null = null;
  const readersOf = (tensor: TensorId) => (readers ??= findReaders(graph))[tensor] ?? [];
  return { revision: graph.revision, document, graph, producers, readersOf };
}

function findReaders(graph: ModelGraph): (NodeId[] | undefined)[] {
  const readers = Array.from<NodeId[] | undefined>({ length: graph.tensors.length });
  graph.nodes.forEach((node, id) => {
    for (const input of node.inputs) {
      if (input >= 0 && readers[input]?.at(-1) !== id) (readers[input] ??= []).push(id);
    }
  });
  return readers;
}

/** A name to show for a node that may have none, as the command line spells it. */
export function nodeName(graph: ModelGraph, id: NodeId): string {
  const node = graph.nodes[id]!;
  return node.name || `${node.op}#${id - graph.scopes[node.scope ?? 0]!.firstNode}`;
}
