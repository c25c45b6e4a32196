/**
 * What is compared of a model and its converted forms. Usually that is the outputs. But a TopK or a threshold turns
 * the smallest error into other rows, so a converted form is given the reference's choices, and what those are made
 * from is compared too. A custom operator cannot be run, so the comparison ends at what it reads.
 */
import { intAttribute, isStandardDomain, opsetVersion } from '../../../model/onnx/attributes.ts';
import { dataTypeCode, isFloat } from '../../../model/onnx/data-type.ts';
import { makeNode, makeTensor, tensorInfo } from '../../../model/onnx/make.ts';
import {
  indexModel,
  MAIN_SCOPE,
  nodesWithin,
  producerOf,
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

const RANKS_ALONG_AXIS = /^(TopK|ArgMax|ArgMin)$/;
/** A mixture of experts picks up to so many. A detector keeps hundreds of rows. */
const MOST_ROUTES = 8;
const AXES_AS_INPUT = 18;

export function comparisonOf(model: Model): Comparison {
  const index = indexModel(model);
  const { types } = inferShapes(index);
  const { past, nodes: choiceNodes } = findChoices(index);
  const holdsFloats = (id: TensorId) => isFloat(types[id]!.dtype ?? 'undefined');
  const { kept, custom } = runnablePart(index);
  const isComputed = (id: TensorId) => kept.has(producerOf(index, id)!);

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
  const deciding = choosers.filter((entry) => choicesOf(entry).length);
  const { outputs: results } = index.scopes[MAIN_SCOPE]!;
  const followsChoice = (id: TensorId) => (past[id]! & Past.choice) > 0;
  // The choice of an expert or a code moves no row, so what it does to the outputs is their error.
  const onlyRoutes =
    deciding.every((entry) => picksFew(index, entry)) &&
    results.some((id) => holdsFloats(id) && followsChoice(id));
  const held = onlyRoutes ? [] : deciding;
  const choices = new Set(held.flatMap(choicesOf));
  // Boxes in pixels would hide the error of the scores that stand beside them.
  const parts = results.flatMap((id) => {
    const producer = producerOf(index, id);
    return producer?.node.op === 'Concat' ? producer.inputs : [];
  });
  const whole = [
    ...new Set([
      ...results.filter(
        (id) =>
          !types[id]!.container &&
          holdsNumbers(types[id]!.dtype ?? 'float32') &&
          !(onlyRoutes && !holdsFloats(id) && followsChoice(id)),
      ),
      ...[...[...deciding, ...custom].flatMap(tensorsRead), ...parts].filter(
        (id) => holdsFloats(id) && past[id]! & Past.inexact,
      ),
    ]),
  ].filter((id) => isComputed(id) && !choices.has(id));
  const rankers = deciding.filter(
    ({ node, inputs }) => RANKS_ALONG_AXIS.test(node.op) && whole.includes(inputs[0]!),
  );

  const nameOf = (id: TensorId) => index.tensors[id]!.name;
  const copy = (id: TensorId, name: string) =>
    holdsFloats(id) && types[id]!.dtype !== 'float64'
      ? makeNode('Cast', [nameOf(id)], [name], { to: dataTypeCode('float32') })
      : makeNode('Identity', [nameOf(id)], [name]);
  const copies = whole.map((id) => copy(id, `${nameOf(id)} compared`));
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
  /** A conversion may have raised the opset, which decides how a mean is written. */
  const measuring = (each: Model, nodes: Node[], more: Node[], inputs?: ValueInfo[]) => {
    const centred = rankers.map(({ node }, at) =>
      lessMean(node, `${node.inputs[0]} compared`, `ranked ${at}`, opsetVersion(each)!),
    );
    const averaging = centred.flatMap((steps) => steps.slice(0, -1));
    const differences = centred.map((steps) => steps.at(-1)!);
    return returning(each, [...nodes, ...averaging], [...copies, ...differences, ...more], inputs);
  };

  return {
    reference: measuring(model, runnableNodes(model), chosen),
    compared: [
      ...whole.map((id) => ({ id, name: nameOf(id) })),
      ...rankers.map(({ inputs: [id] }) => ({ id: id!, name: `${nameOf(id!)} less its mean` })),
    ],
    choosers: [
      ...new Set(
        held.flatMap((entry) =>
          nodesWithin(index, entry).flatMap(({ id, node }) => (choiceNodes.has(id) ? node.op : [])),
        ),
      ),
    ],
    custom: custom.map(({ node }) => node),
    formOf: (converted) =>
      measuring(converted, [...given, ...runnableNodes(converted).map(withChoicesGiven)], [], givenInputs),
  };
}

function picksFew(index: ModelIndex, { node, outputs }: NodeEntry): boolean {
  if (node.op !== 'TopK') return RANKS_ALONG_AXIS.test(node.op);
  const count = inferShapes(index).types[outputs[0]!]?.shape?.at(intAttribute(node, 'axis') ?? -1);
  return typeof count === 'number' && count <= MOST_ROUTES;
}

/** What all scores share decides nothing, and would hide the error of their differences. The last node gives `name`. */
function lessMean(ranker: Node, scores: string, name: string, opset: number): Node[] {
  const axis = intAttribute(ranker, 'axis') ?? (ranker.op === 'TopK' ? -1 : 0);
  const [axes, mean] = [`${name} axes`, `${name} mean`];
  const averaging =
    opset < AXES_AS_INPUT
      ? [makeNode('ReduceMean', [scores], [mean], { axes: [axis] })]
      : [
          makeNode('Constant', [], [axes], { value: makeTensor('', 'int64', [1], [axis]) }),
          makeNode('ReduceMean', [scores, axes], [mean]),
        ];
  return [...averaging, makeNode('Sub', [scores, mean], [name])];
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
