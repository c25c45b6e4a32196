import type { GraphEditor } from '../../model/edit/graph-editor.ts';
import { constant, type Value } from '../../model/edit/value.ts';
import { constantOf } from '../../model/onnx/constants.ts';
import { elementCount } from '../../model/onnx/data-type.ts';
import { makeGraph, makeNode, makeTensor } from '../../model/onnx/make.ts';
import type { NodeEntry, TensorId } from '../../model/onnx/model-index.ts';
import type { Model, Node, Tensor } from '../../model/onnx/model.ts';
import { operatorKey } from '../../model/onnx/operator-key.ts';
import { drawsRandomNumbers } from '../../model/onnx/random-operators.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import type { RunResult } from '../../runtime/runner/runner.ts';

/** A constant larger than this is better computed than stored. */
const MOST_ELEMENTS = 2 ** 20;

/** `window[:length]` is the whole window where every length is larger, and so does not depend on the length. */
function slicesNothingOff(edit: GraphEditor, entry: NodeEntry): boolean {
  if (operatorKey(entry.node) !== 'Slice') return false;
  const { inputs, outputs } = edit.site(entry);
  const [whole, part, steps] = [inputs[0]?.fixedDims, outputs[0]?.fixedDims, inputs[4]];
  const isForward = !steps || (!!steps.read && steps.numbers('the steps').every((step) => step > 0));
  return isForward && !!whole && whole.join() === part?.join();
}

/** A body or a function may draw random numbers too. */
function mayChange({ node, bodies, callee }: NodeEntry): boolean {
  return drawsRandomNumbers(node) || bodies.length > 0 || callee !== null;
}

/** The tensor as a constant, if nothing that it depends on can change. What inference does not know, `run` computes. */
export async function foldTensor(
  edit: GraphEditor,
  id: TensorId,
  run: (model: Model) => Promise<RunResult>,
): Promise<Value | null> {
  const value = edit.value(id);
  if (value.read) return constant(value.dtype, value.fixedDims!, value.read);
  const sources = new Map<NodeEntry, Node>();
  const initializers: Tensor[] = [];
  const needed = new Set([id]);
  for (const tensor of needed) {
    const { name } = edit.index.tensors[tensor]!;
    const [{ dtype, fixedDims, read }, producer] = [edit.value(tensor), edit.producer(tensor)];
    if (read)
      initializers.push(constantOf(edit.index, tensor) ?? makeTensor(name, dtype, fixedDims!, read()));
    else if (!producer || mayChange(producer)) return null;
    else if (slicesNothingOff(edit, producer)) {
      const { inputs, outputs } = producer.node;
      sources.set(producer, makeNode('Identity', inputs.slice(0, 1), outputs));
      needed.add(producer.inputs[0]!);
    } else {
      sources.set(producer, producer.node);
      for (const input of producer.inputs) if (input >= 0) needed.add(input);
    }
  }
  const nodes = [...sources].sort(([a], [b]) => a.id - b.id).map(([, node]) => node);
  const graph = makeGraph({ nodes, initializers, outputs: [{ name: edit.index.tensors[id]!.name }] });
  const result = await run({ ...edit.model, irVersion: Math.max(edit.model.irVersion, 4), graph });
  const folded = 'outputs' in result ? result.outputs[0] : undefined;
  if (!folded || elementCount(folded.dims) > MOST_ELEMENTS) return null;
  return constant(folded.dtype, folded.dims, readNumbers(folded));
}
