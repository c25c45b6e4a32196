/**
 * What is compared of a model and its converted forms. Usually that is the outputs. But a TopK or a threshold turns
 * the smallest error into other rows, so a converted form is given the reference's choices, and what those are made
 * from is compared too. A custom operator cannot be run, so the comparison ends at what it reads.
 */
import { isStandardDomain } from '../../../model/onnx/attributes.ts';
import { dataTypeCode, isFloat } from '../../../model/onnx/data-type.ts';
import { makeNode, tensorInfo } from '../../../model/onnx/make.ts';
import {
  indexModel,
  MAIN_SCOPE,
  nodesWithin,
  tensorsRead,
  type ModelIndex,
  type NodeEntry,
  type TensorId,
} from '../../../model/onnx/model-index.ts';
import type { Model, Node, ValueInfo } from '../../../model/onnx/model.ts';
import { sortNodes } from '../../../model/onnx/node-order.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import { findChoices, Past } from '../../../runtime/agreement/choices.ts';
import { isCustom } from '../../../runtime/onnx-runtime/around-custom-operators.ts';
import { repeatable } from '../../../runtime/onnx-runtime/repeatable-model.ts';
import { holdsNumbers, isHalf } from '../../../runtime/stepwise/value.ts';
import { simulated } from './simulate.ts';

export interface Comparison {
  /** Its outputs are the compared tensors, and then the choices. */
  readonly reference: Model;
  readonly compared: readonly { readonly id: TensorId; readonly name: string }[];
  /** The operators that make a choice. */
  readonly choosers: readonly string[];
  /** The nodes that ONNX Runtime cannot run. Nothing behind them is compared. */
  readonly custom: readonly Node[];
  /** Returns the compared tensors, and takes the reference's choices as further inputs. */
  formOf(converted: Model): Model;
}

export function comparisonOf(model: Model): Comparison {
  const index = indexModel(model);
  const { types } = inferShapes(index);
  const { past, nodes: choiceNodes } = findChoices(index);
  const holdsFloats = (id: TensorId) => isFloat(types[id]!.dtype ?? 'undefined');
  const { kept, custom } = runnablePart(index);
  const isComputed = (id: TensorId) => kept.has(index.nodes[index.tensors[id]!.producer ?? -1]!);

  const choosers = [...kept].filter((entry) =>
    nodesWithin(index, entry).some(({ id, inputs }) => choiceNodes.has(id) && holdsFloats(inputs[0]!)),
  );
  // A TopK's values, and the floats that come out of a branch, move only a little with its inputs.
  const choicesOf = ({ node, bodies, outputs }: NodeEntry) =>
    outputs.filter(
      (id, at) =>
        types[id]?.dtype &&
        (bodies.length ? !holdsFloats(id) : node.op !== 'TopK' || at > 0) &&
        (past[id]! & (Past.choice | Past.rounding)) > 0,
    );
  const choices = new Set(choosers.flatMap(choicesOf));
  const held = choosers.filter((entry) => choicesOf(entry).length);
  const ends = [...held, ...custom];
  const compared = [
    ...new Set([
      ...index.scopes[MAIN_SCOPE]!.outputs.filter(
        (id) => !types[id]!.container && holdsNumbers(types[id]!.dtype ?? 'float32'),
      ),
      ...ends.flatMap(tensorsRead).filter((id) => holdsFloats(id) && past[id]! & Past.inexact),
    ]),
  ].filter((id) => isComputed(id) && !choices.has(id));

  const nameOf = (id: TensorId) => index.tensors[id]!.name;
  const copy = (id: TensorId, name: string) =>
    holdsFloats(id) && types[id]!.dtype !== 'float64'
      ? makeNode('Cast', [nameOf(id)], [name], { to: dataTypeCode('float32') })
      : makeNode('Identity', [nameOf(id)], [name]);
  const returned = compared.map((id) => copy(id, `${nameOf(id)} compared`));
  const chosen = [...choices].map((id) => copy(id, `${nameOf(id)} chosen`));
  const chosenTypes = [...choices].map((id) => (isHalf(types[id]!.dtype) ? 'float32' : types[id]!.dtype!));
  const choiceNames = new Set([...choices].map(nameOf));
  const withChoicesGiven = (node: Node): Node =>
    node.outputs.some((name) => choiceNames.has(name))
      ? { ...node, outputs: node.outputs.map((name) => (choiceNames.has(name) ? `${name} own` : name)) }
      : node;
  const given = [...choices].map((id) =>
    makeNode('Cast', [`${nameOf(id)} chosen`], [nameOf(id)], { to: dataTypeCode(types[id]!.dtype!) }),
  );
  const givenInputs = chosen.map(({ outputs }, at) => tensorInfo(outputs[0]!, chosenTypes[at]!));
  const runnableNodes = (each: Model) => [...runnablePart(indexModel(each)).kept].map(({ node }) => node);

  return {
    reference: returning(model, runnableNodes(model), [...returned, ...chosen]),
    compared: compared.map((id) => ({ id, name: nameOf(id) })),
    choosers: [
      ...new Set(
        held.flatMap((entry) =>
          nodesWithin(index, entry).flatMap(({ id, node }) => (choiceNodes.has(id) ? node.op : [])),
        ),
      ),
    ],
    custom: custom.map(({ node }) => node),
    formOf: (converted) =>
      returning(
        converted,
        [...given, ...runnableNodes(converted).map(withChoicesGiven)],
        returned,
        givenInputs,
      ),
  };
}

/** The top-level nodes before the first custom operators, in their order, and those operators. */
function runnablePart(index: ModelIndex): { kept: Set<NodeEntry>; custom: NodeEntry[] } {
  const [kept, custom] = [new Set<NodeEntry>(), [] as NodeEntry[]];
  const lost = new Set<TensorId>();
  for (const entry of sortNodes(index, MAIN_SCOPE).order.map((id) => index.nodes[id]!)) {
    const isUnknown = nodesWithin(index, entry).some(isCustom);
    if (isUnknown) custom.push(entry);
    if (isUnknown || tensorsRead(entry).some((id) => lost.has(id)))
      for (const id of entry.outputs) lost.add(id);
    else kept.add(entry);
  }
  return { kept, custom };
}

/** `copies` write the new outputs. */
function returning(model: Model, nodes: Node[], copies: Node[], inputs: ValueInfo[] = []): Model {
  const written = new Set(nodes.flatMap(({ outputs }) => outputs));
  const graph = {
    ...model.graph,
    nodes: [...nodes, ...copies],
    inputs: [...model.graph.inputs, ...inputs],
    outputs: copies.map(({ outputs }) => ({ name: outputs[0]! })),
    // Only the types: a size that the file declares wrongly would stop ONNX Runtime, though not TensorRT.
    valueInfo: [...model.graph.valueInfo, ...model.graph.outputs].flatMap(({ name, type }) =>
      written.has(name) && type?.kind === 'tensor' ? tensorInfo(name, type.dtype) : [],
    ),
  };
  // Opset 22 only added BF16, which the simulation takes out again, and ONNX Runtime lacks some of its operators.
  const opsets = model.opsets.map((opset) =>
    isStandardDomain(opset.domain) && opset.version === 22 ? { ...opset, version: 21 } : opset,
  );
  return { ...simulated(repeatable({ ...model, graph })), opsets };
}
