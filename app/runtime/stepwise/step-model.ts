/** The small model that ONNX Runtime loads for one step. */
import { opsetVersion } from '../../model/onnx/attributes.ts';
import { dataTypeCode, dataTypeFromCode, type DataType } from '../../model/onnx/data-type.ts';
import { makeAttribute, makeGraph, makeNode, tensorInfo } from '../../model/onnx/make.ts';
import { indexModel, MAIN_SCOPE } from '../../model/onnx/model-index.ts';
import type { Model, Node } from '../../model/onnx/model.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import { repeatable, withHalfRounding } from '../onnx-runtime/repeatable-model.ts';
import { NEWEST_IR_VERSION } from '../onnx-runtime/runtime-worker.ts';
import type { Plan, Step } from './plan.ts';
import { carrierOf, isHalf } from './value.ts';

/** These only pick from their inputs. Rounding could change nothing but a finer value that was put in their way. */
const PICKS_VALUES =
  /^(Identity|Reshape|Flatten|Squeeze|Unsqueeze|Transpose|Slice|Split|Concat|Expand|Tile|Gather\w*|Where|Relu|MaxPool)$/;

/** What a step's model knows of an input. */
export interface Port {
  readonly dtype: DataType;
  readonly shape: readonly (number | null)[];
}

export interface StepModel {
  /** Its inputs and outputs are the step's, in their order and in their carriers' types. */
  readonly model: Model;
  /** The outputs' own types, where they are known. */
  readonly dtypes: readonly (DataType | null)[];
}

/** Whether the step is one node that reads nothing but its inputs. Such steps can share a model. */
export function isPlain({ index }: Plan, { node, helpers, inputs }: Step): boolean {
  const entry = index.nodes[node]!;
  return !helpers.length && !entry.bodies.length && entry.inputs.every((id) => id < 0 || inputs.includes(id));
}

/**
 * A plain node of FP16 or BF16 computes in FP32, and its result is rounded to its type, much as on a GPU. Left to
 * itself ONNX Runtime would skip that rounding for FP16, and it has few operators for BF16.
 */
export function stepModel(plan: Plan, step: Step, inputs: readonly Port[], rounds: boolean): StepModel {
  const declared = asDeclared(plan, step, inputs);
  const index = indexModel(declared);
  const { types } = inferShapes(index);
  const dtypes = index.scopes[MAIN_SCOPE]!.outputs.map(
    (id, at) => types[id]!.dtype ?? plan.types[step.outputs[at]!]!.dtype,
  );
  const widens = isPlain(plan, step) && declared.graph.nodes[0]!.op !== 'BitCast';
  const { graph, ...fields } = repeatable(widens ? declared : withHalfRounding(declared));

  const [before, after]: [Node[], Node[]] = [[], []];
  const cast = (from: string, to: string, dtype: DataType) =>
    makeNode('Cast', [from], [to], { to: dataTypeCode(dtype) });
  const carriedInputs = inputs.map(({ dtype, shape }, at) => {
    const { name } = declared.graph.inputs[at]!;
    const isDirect = carrierOf(dtype) === dtype || (widens && isHalf(dtype));
    if (!isDirect) before.push(cast(`${name} carried`, name, dtype));
    return tensorInfo(isDirect ? name : `${name} carried`, carrierOf(dtype), shape);
  });
  const carriedOutputs = dtypes.map((dtype, at) => {
    let { name } = declared.graph.outputs[at]!;
    if (!dtype || carrierOf(dtype) === dtype) return { name };
    if (rounds && isHalf(dtype) && !PICKS_VALUES.test(plan.index.nodes[step.node]!.node.op))
      after.push(cast(name, (name = `${name} rounded`), dtype));
    after.push(cast(name, `${name} carried`, carrierOf(dtype)));
    return { name: `${name} carried` };
  });
  const nodes = [...before, ...(widens ? graph.nodes.map(castingToSingle) : graph.nodes), ...after];
  return {
    model: {
      ...fields,
      graph: { ...graph, nodes, inputs: carriedInputs, outputs: carriedOutputs, valueInfo: [] },
    },
    dtypes,
  };
}

function asDeclared({ index }: Plan, step: Step, inputs: readonly Port[]): Model {
  const entries = [...step.helpers, step.node].map((id) => index.nodes[id]!);
  const read = new Set(entries.flatMap((entry) => [...entry.inputs, ...entry.captures]));
  const stored = [...read].flatMap((id) => (step.inputs.includes(id) ? [] : (index.tensors[id] ?? [])));
  const nameOf = (id: number) => index.tensors[id]!.name;
  const { irVersion, opsets } = index.model;
  return {
    // Before version 4, every initializer had to be an input too.
    irVersion: Math.min(Math.max(irVersion, 4), NEWEST_IR_VERSION),
    // The Casts around a node of another domain need one.
    opsets: opsetVersion({ opsets }) ? opsets : [...opsets, { domain: '', version: 21 }],
    functions: [],
    graph: makeGraph({
      // A shared model would name the wrong node in its messages.
      nodes: entries.map(({ node }) => ({ ...node, name: '' })),
      inputs: inputs.map(({ dtype, shape }, at) => tensorInfo(nameOf(step.inputs[at]!), dtype, shape)),
      outputs: step.outputs.map((id) => ({ name: nameOf(id) })),
      initializers: stored.flatMap(({ initializer }) => initializer ?? []),
      sparseInitializers: stored.flatMap(({ sparseInitializer }) => sparseInitializer ?? []),
    }),
  };
}

/** The rounding comes after the node, so that it can be left out to see how far a value overflows. */
function castingToSingle(node: Node): Node {
  const attributes = node.attributes.map((attribute) =>
    /^(to|output_dtype)$/.test(attribute.name) &&
    attribute.type === 'int' &&
    isHalf(dataTypeFromCode(Number(attribute.value)))
      ? makeAttribute(attribute.name, dataTypeCode('float32'))
      : attribute,
  );
  return { ...node, attributes };
}
