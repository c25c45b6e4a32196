import { constantOf } from '../onnx/constants.ts';
import { elementCount } from '../onnx/data-type.ts';
import { makeGraph, makeTensor } from '../onnx/make.ts';
import type { NodeEntry, TensorId } from '../onnx/model-index.ts';
import type { Model, Tensor } from '../onnx/model.ts';
import { readNumbers } from '../onnx/tensor-data.ts';
import type { GraphEditor } from './edit/graph-editor.ts';
import { constant, type Value } from './edit/value.ts';
import type { RunResult } from './proof/onnx-runtime.ts';
import { drawsRandomNumbers } from './proof/repeatable-model.ts';

/** A constant larger than this is better computed than stored. */
const MOST_ELEMENTS = 2 ** 20;

/** The tensor as a constant, if nothing that it depends on can change. What inference does not know, `run` computes. */
export async function foldTensor(
  edit: GraphEditor,
  id: TensorId,
  run: (model: Model) => Promise<RunResult>,
): Promise<Value | null> {
  const value = edit.value(id);
  if (value.read) return constant(value.dtype, value.fixedDims!, value.read);
  const entries = new Set<NodeEntry>();
  const initializers: Tensor[] = [];
  const needed = new Set([id]);
  for (const tensor of needed) {
    const { name } = edit.index.tensors[tensor]!;
    const [{ dtype, fixedDims, read }, producer] = [edit.value(tensor), edit.producer(tensor)];
    if (read)
      initializers.push(constantOf(edit.index, tensor) ?? makeTensor(name, dtype, fixedDims!, read()));
    else if (!producer || drawsRandomNumbers(producer.node) || producer.bodies.length) return null;
    else {
      entries.add(producer);
      for (const input of producer.inputs) if (input >= 0) needed.add(input);
    }
  }
  const nodes = [...entries].sort((a, b) => a.id - b.id).map(({ node }) => node);
  const graph = makeGraph({ nodes, initializers, outputs: [{ name: edit.index.tensors[id]!.name }] });
  const result = await run({ ...edit.model, irVersion: Math.max(edit.model.irVersion, 4), graph });
  const folded = 'outputs' in result ? result.outputs[0] : undefined;
  if (!folded || elementCount(folded.dims) > MOST_ELEMENTS) return null;
  return constant(folded.dtype, folded.dims, readNumbers(folded));
}
