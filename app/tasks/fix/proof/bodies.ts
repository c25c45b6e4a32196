/** A run of the whole model may never enter a branch or a loop. A changed body is therefore also run on its own. */
import { typesForAnyInputs } from '../../../model/edit/overridable.ts';
import { findAttribute, intAttribute, intsAttribute } from '../../../model/onnx/attributes.ts';
import { makeNode, makeTensor } from '../../../model/onnx/make.ts';
import { indexModel } from '../../../model/onnx/model-index.ts';
import type { Graph, Model, Node, Tensor } from '../../../model/onnx/model.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { constantValues } from '../../../model/shapes/types/inferred-type.ts';
import type { GraphSide } from './graph-side.ts';
import { pairOf, type ModelPair } from './model-pair.ts';

export interface Body {
  /** For the user: `the then_branch of If "check"`. */
  readonly title: string;
  /** The body as two models, whose inputs are seams of the graph around it. */
  readonly pair: ModelPair;
}

/** The Ifs that go the same way on all inputs, with the branch that they never take. */
export function deadBranches(...models: Model[]): Map<Node, string> {
  const dead = new Map<Node, string>();
  for (const model of models) {
    const types = typesForAnyInputs(model);
    for (const { node, inputs } of indexModel(model).nodes) {
      const condition = operatorKey(node) === 'If' ? types[inputs[0]!] : undefined;
      const [value] = (condition && constantValues(condition)) ?? [];
      if (value !== undefined) dead.set(node, value ? 'else_branch' : 'then_branch');
    }
  }
  return dead;
}

export function titleOf({ op, name, outputs }: Node): string {
  return `${op} "${name || outputs[0]}"`;
}

export function changedBodies(pair: ModelPair, dead: ReadonlyMap<Node, string>): Body[] {
  return pair.before.nodes.flatMap((owner) =>
    owner.attributes.flatMap((attribute) => {
      const { name } = attribute;
      if (attribute.type !== 'graph' || dead.get(owner) === name) return [];
      const twin = pair.twinOf(pair.before, owner);
      const changed = twin && findAttribute(twin, name);
      if (changed?.type !== 'graph' || !differ(attribute.value, changed.value)) return [];
      const title = `the ${name} of ${titleOf(owner)}`;
      return [{ title, pair: bodyPair(pair, [owner, attribute.value], [twin!, changed.value]) }];
    }),
  );
}

function bodyPair(outer: ModelPair, old: [Node, Graph], present: [Node, Graph]): ModelPair {
  const own = old[1].inputs.map(({ name }) => name);
  const sources = [...outer.before.sources, ...own];
  const [turn, going, zero] = ['turn', 'going', 'zero'].map((stem) => `${old[0].outputs[0]}~${stem}`);
  const dimsOf = (at: number) => {
    const type = old[1].inputs[at]?.type;
    return type?.kind === 'tensor' && type.shape?.length ? [1] : [];
  };
  const starts = [
    makeTensor(turn!, 'int64', dimsOf(0)),
    makeTensor(going!, 'bool', dimsOf(1), 1),
    makeTensor(zero!, 'int64', []),
  ];
  const models = [entered(outer.before, ...old, starts), entered(outer.after, ...present, starts)] as const;
  const whole = pairOf(models, outer.isExact, sources);
  const outputs = [...new Set(old[1].outputs.map(({ name }) => name))];
  const isOuterSeam = (name: string) => outer.isSeam(name) && !own.includes(name);
  const inputs = whole.sides.flatMap((side) => side.closure(outputs, isOuterSeam).inputs);
  return pairOf(
    whole.pieces(inputs, () => outputs),
    outer.isExact,
    sources,
  );
}

/** An edit rebuilds every body, but keeps the nodes and weights that it leaves alone. */
function differ(first: Graph, second: Graph): boolean {
  const parts = ({ nodes, initializers }: Graph) => [...nodes, ...initializers];
  const kept = new Set(parts(first));
  const isKept = (part: Node | Tensor) =>
    kept.has(part) || ('op' in part && first.nodes.some((node) => isRebuilt(node, part)));
  return kept.size !== parts(second).length || !parts(second).every(isKept);
}

function isRebuilt(first: Node, second: Node): boolean {
  return (
    first.inputs === second.inputs &&
    first.outputs === second.outputs &&
    first.attributes.every((attribute, at) => {
      const other = second.attributes[at];
      return (
        attribute === other ||
        (attribute.type === 'graph' && other?.type === 'graph' && !differ(attribute.value, other.value))
      );
    })
  );
}

/**
 * The model up to `owner`, followed by the body as if the branch were taken, or the loop in its first turn.
 * `starts` are a Loop's counter and condition, and the index of a Scan's first slice.
 */
function entered(side: GraphSide, owner: Node, body: Graph, starts: readonly Tensor[]): Model {
  const model = side.piece([...new Set(side.reads(owner))]);
  const { graph } = model;
  const states = body.inputs.length - (intAttribute(owner, 'num_scan_inputs') ?? 0);
  const links = body.inputs.map(({ name }, at) => {
    const source = owner.op === 'Loop' && at < 2 ? starts[at]!.name : (owner.inputs[at] ?? '');
    if (at < states) return makeNode('Identity', [source], [name]);
    const axis = intsAttribute(owner, 'scan_input_axes')?.[at - states] ?? 0;
    return makeNode('Gather', [source, starts[2]!.name], [name], { axis });
  });
  return {
    ...model,
    graph: {
      ...graph,
      nodes: [...graph.nodes, ...links, ...body.nodes],
      initializers: [...graph.initializers, ...starts, ...body.initializers],
      outputs: body.outputs,
      valueInfo: [...side.model.graph.valueInfo, ...body.valueInfo],
    },
  };
}
