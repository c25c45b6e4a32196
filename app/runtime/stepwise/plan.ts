/** A model as a list of steps, one for each node, with the moment at which each tensor can be dropped. */
import { flatten, type WorkingModel } from '../../model/edit/inline.ts';
import { constantOf } from '../../model/onnx/constants.ts';
import {
  indexModel,
  isGraph,
  MAIN_SCOPE,
  NO_TENSOR,
  type ModelIndex,
  type NodeId,
  type ScopeId,
  type TensorId,
} from '../../model/onnx/model-index.ts';
import type { Model, Node, Tensor } from '../../model/onnx/model.ts';
import { sortNodes } from '../../model/onnx/node-order.ts';
import { mapScopes } from '../../model/onnx/walk.ts';
import { inferShapes } from '../../model/shapes/infer.ts';
import type { InferredType } from '../../model/shapes/types/inferred-type.ts';
import { holdsNumbers } from './value.ts';

export interface Step {
  /** Its place in the plan. */
  readonly position: number;
  readonly node: NodeId;
  /** Sequences and strings cannot pass between steps, so a step that reads one runs the nodes that make it too. */
  readonly helpers: readonly NodeId[];
  /** Each once, and only tensors of numbers. */
  readonly inputs: readonly TensorId[];
  readonly outputs: readonly TensorId[];
  /** What no later step reads, and the model does not return. */
  readonly lastUses: readonly TensorId[];
}

/** Its ids are those of `index`, in which every function is inlined. `working` leads back to the model's own. */
export interface Plan {
  readonly index: ModelIndex;
  readonly working: WorkingModel;
  readonly types: readonly InferredType[];
  readonly steps: readonly Step[];
  readonly stepOf: ReadonlyMap<TensorId, Step>;
  /** Initializers and Constant nodes of numbers. They take no step. */
  readonly weights: ReadonlyMap<TensorId, Tensor>;
  /** The model's inputs, and what is computed from them. */
  readonly varying: ReadonlySet<TensorId>;
}

export function planSteps(model: Model): Plan {
  const original = indexModel(model);
  const working = { ...flatten(indexModel(withDistinctFunctions(model)), new Set()), original };
  const { index } = working;
  return planScope({ index, working, types: inferShapes(index).types }, MAIN_SCOPE);
}

/** The tensors that a body reads from the graph around it count as its inputs. */
export function planScope(
  { index, working, types }: Pick<Plan, 'index' | 'working' | 'types'>,
  scope: ScopeId,
): Plan {
  const graph = index.scopes[scope]!;
  const passes = (id: TensorId) =>
    !types[id]!.container &&
    holdsNumbers(types[id]!.dtype ?? 'float32') &&
    !index.tensors[id]!.sparseInitializer;

  const weights = new Map<TensorId, Tensor>();
  for (const id of graph.tensorsByName.values()) {
    const stored = constantOf(index, id);
    if (stored && holdsNumbers(stored.dtype)) weights.set(id, stored);
  }
  const { order } = sortNodes(index, scope);
  const rank = new Map(order.map((id, at) => [id, at]));
  // A body's sequence may be made around it.
  const rankOf = (id: NodeId) => rank.get(id) ?? id - index.nodes.length;
  const varying = new Set(graph.inputs);
  const steps: (Step & { lastUses: TensorId[] })[] = [];
  const lastStep = new Map<TensorId, number>();
  for (const node of order) {
    const outputs = index.nodes[node]!.outputs.filter(
      (id) => id !== NO_TENSOR && passes(id) && !weights.has(id),
    );
    if (outputs.length === 0) continue;
    const [nodes, inputs] = [new Set([node]), new Set<TensorId>()];
    // A Set's iterator also visits what is added on the way.
    for (const member of nodes) {
      for (const id of [...index.nodes[member]!.inputs, ...index.nodes[member]!.captures]) {
        if (id === NO_TENSOR) continue;
        const { producer } = index.tensors[id]!;
        if (passes(id)) inputs.add(id);
        else if (producer !== null) nodes.add(producer);
      }
    }
    const helpers = [...nodes].slice(1).sort((a, b) => rankOf(a) - rankOf(b));
    for (const id of helpers.flatMap((helper) => index.nodes[helper]!.outputs)) inputs.delete(id);
    if ([...inputs].some((id) => varying.has(id))) for (const id of outputs) varying.add(id);
    for (const id of [...inputs, ...outputs]) lastStep.set(id, steps.length);
    steps.push({ position: steps.length, node, helpers, inputs: [...inputs], outputs, lastUses: [] });
  }
  for (const id of graph.outputs) lastStep.delete(id);
  for (const [id, position] of lastStep) steps[position]!.lastUses.push(id);
  const stepOf = new Map(steps.flatMap((step) => step.outputs.map((id) => [id, step] as const)));
  return { index, working, types, steps, stepOf, weights, varying };
}

/** The steps that these tensors are computed by, in their order, back to where `stopsAt` says. */
export function stepsBehind(
  plan: Plan,
  tensors: readonly TensorId[],
  stopsAt: (tensor: TensorId) => boolean = () => false,
): Step[] {
  const steps = new Set(tensors.flatMap((id) => plan.stepOf.get(id) ?? []));
  for (const { inputs } of steps) {
    for (const id of inputs) if (plan.stepOf.has(id) && !stopsAt(id)) steps.add(plan.stepOf.get(id)!);
  }
  return [...steps].sort((a, b) => a.position - b.position);
}

/**
 * `flatten` finds a function as TensorRT's parser does: by its name alone, and only for a call that gives every
 * input. With these names and inputs it finds the one that ONNX means. No id changes.
 */
function withDistinctFunctions(model: Model): Model {
  if (model.functions.length === 0) return model;
  const { nodes, scopes } = indexModel(model);
  const calls = new Map<readonly string[], Pick<Node, 'op' | 'inputs'>>();
  for (const { node, callee } of nodes) {
    if (callee === null) continue;
    const { name, inputs } = scopes[callee]!.source;
    calls.set(node.outputs, {
      op: `${name}#${callee - 1}`,
      inputs: inputs.map((_, at) => node.inputs[at] ?? ''),
    });
  }
  let functions = 0;
  return mapScopes(model, (scope) => ({
    ...scope,
    name: isGraph(scope) ? scope.name : `${scope.name}#${functions++}`,
    nodes: scope.nodes.map((node) =>
      calls.has(node.outputs) ? { ...node, ...calls.get(node.outputs) } : node,
    ),
  }));
}
