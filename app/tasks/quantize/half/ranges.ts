/**
 * The largest magnitude of every FP32 tensor, in bodies too. The model itself reduces each tensor to that number as
 * soon as it is computed, so one ordinary run measures all, and no tensor is kept.
 */
import { FreshNames } from '../../../model/edit/fresh-names.ts';
import { opsetVersion } from '../../../model/onnx/attributes.ts';
import { isConstantNode } from '../../../model/onnx/constants.ts';
import { makeNode, makeTensor, tensorInfo, type AttributeInput } from '../../../model/onnx/make.ts';
import {
  indexModel,
  MAIN_SCOPE,
  type ModelIndex,
  type NodeEntry,
  type ScopeId,
} from '../../../model/onnx/model-index.ts';
import type { Graph, Model, Node } from '../../../model/onnx/model.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { mapBodies } from '../../../model/onnx/walk.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import type { Job } from '../job/job.ts';
import type { Scorer } from '../job/scorer.ts';

/** By the tensor's name. */
export type Ranges = ReadonlyMap<string, number>;

/** Their results have the range of their first input. */
const SAME_RANGE = /^(Identity|Reshape|Flatten|Squeeze|Unsqueeze|Transpose|Expand)$/;
/** The range of a tensor in a body that no sample entered. */
export const NOT_COMPUTED = -1;

const measured = new WeakMap<Scorer, Ranges>();

export async function measureRanges({ search, judge, data, progress }: Job): Promise<Ranges> {
  if (measured.has(search)) return measured.get(search)!;
  const prober = new Prober(indexModel(search.comparison.reference));
  const { model, tensors } = prober.probedModel();
  const ranges = new Map<string, number>();
  let done = 0;
  const tell = () => progress('Measuring the range of every tensor', done / data.count);
  tell();
  for (const scorer of new Set([search, judge])) {
    for await (const { probes, samples } of scorer.probe(model)) {
      done += samples;
      tell();
      readNumbers(probes).forEach((largest, at) => {
        const name = tensors[at]!;
        ranges.set(
          name,
          Math.max(ranges.get(name) ?? NOT_COMPUTED, Number.isNaN(largest) ? Infinity : largest),
        );
      });
    }
  }
  for (const [name, source] of prober.aliases) if (ranges.has(source)) ranges.set(name, ranges.get(source)!);
  measured.set(search, ranges);
  return ranges;
}

/** A vector in some graph, with one element for each of `tensors`. */
interface Probes {
  readonly name: string;
  readonly tensors: readonly string[];
}

type Add = (op: string, inputs: readonly string[], attributes?: Record<string, AttributeInput>) => string;

class Prober {
  /** In the order of computation. */
  readonly aliases = new Map<string, string>();
  private readonly names: FreshNames;

  constructor(private readonly index: ModelIndex) {
    this.names = new FreshNames(index);
  }

  probedModel(): { model: Model; tensors: readonly string[] } {
    const { graph, probes } = this.probed(MAIN_SCOPE);
    const outputs = [...graph.outputs, { name: probes.name }];
    return { model: { ...this.index.model, graph: { ...graph, outputs } }, tensors: probes.tensors };
  }

  private adder(nodes: Node[]): Add {
    return (op, inputs, attributes) => {
      nodes.push(makeNode(op, inputs, [this.names.take('probe')], attributes));
      return nodes.at(-1)!.outputs[0]!;
    };
  }

  private probed(id: ScopeId): { graph: Graph; probes: Probes } {
    const { index } = this;
    const { types } = inferShapes(index);
    const scope = index.scopes[id]!;
    const nodes: Node[] = [];
    const add = this.adder(nodes);
    // The first element makes the vector of a graph without FP32 tensors no special case.
    const parts: Probes[] = [{ name: filled(add, 1), tensors: [''] }];
    const own = new Set(scope.inputs);
    for (const entry of scope.nodes.map((node) => index.nodes[node]!)) {
      const inner = this.withProbedBodies(entry, add);
      nodes.push(inner?.node ?? entry.node);
      if (inner) parts.push(inner.probes);
      const source = index.tensors[entry.inputs[0] ?? -1];
      const isAlias =
        SAME_RANGE.test(operatorKey(entry.node)) &&
        source?.scope === id &&
        (own.has(source.id) || this.aliases.has(source.name));
      if (isAlias) this.aliases.set(entry.node.outputs[0]!, source.name);
      else if (!isConstantNode(entry.node)) for (const output of entry.outputs) own.add(output);
    }
    const flat = add('Constant', [], { value: makeTensor('', 'int64', [1], [-1]) });
    const zero = add('Constant', [], { value: makeTensor('', 'float32', [1]) });
    // Of a node's inputs, ONNX Runtime computes first the one that stands last.
    for (const tensor of [...own].filter((each) => types[each]?.dtype === 'float32').reverse()) {
      const { name } = index.tensors[tensor]!;
      const row = add('Reshape', [name, flat]);
      const ends = [add('ReduceMax', [row]), add('Neg', [add('ReduceMin', [row])]), zero];
      parts.push({ name: add('ReduceMax', [add('Concat', ends, { axis: 0 })]), tensors: [name] });
    }
    const probes = joined(add, parts);
    return { graph: { ...(scope.source as Graph), nodes }, probes };
  }

  /** Each body hands its vector to its owner, which returns it. */
  private withProbedBodies(entry: NodeEntry, add: Add): { node: Node; probes: Probes } | null {
    const op = operatorKey(entry.node);
    const isLoop = op === 'Loop' || (op === 'Scan' && opsetVersion(this.index.model)! > 8);
    if (op !== 'If' && !isLoop) return null;
    const bodies = entry.bodies.map((id) => this.probed(id));
    const tensors = bodies.flatMap(({ probes }) => probes.tensors);
    const vector = (name: string) => tensorInfo(name, 'float32', [tensors.length]);
    // In a loop it is the first of the carried values. A Loop's count and condition come before those.
    const [inputAt, outputAt] = op === 'Loop' ? [2, 1] : [0, 0];
    let next = 0;
    const node = mapBodies(entry.node, () => {
      const body = bodies[next++]!;
      const { inputs, outputs } = body.graph;
      const nodes = [...body.graph.nodes];
      const addInside = this.adder(nodes);
      const carried = this.names.take('probe');
      const ofBranch = (each: typeof body) =>
        each === body ? each.probes : { ...each.probes, name: filled(addInside, each.probes.tensors.length) };
      const result = isLoop
        ? addInside('Max', [carried, body.probes.name])
        : joined(addInside, bodies.map(ofBranch)).name;
      return {
        ...body.graph,
        nodes,
        inputs: isLoop ? inputs.toSpliced(inputAt, 0, vector(carried)) : inputs,
        outputs: outputs.toSpliced(outputAt, 0, vector(result)),
      };
    });
    const name = this.names.take('probe');
    const inputs = isLoop ? node.inputs.toSpliced(inputAt, 0, filled(add, tensors.length)) : node.inputs;
    return { node: { ...node, inputs, outputs: [name, ...node.outputs] }, probes: { name, tensors } };
  }
}

function filled(add: Add, length: number): string {
  return add('Constant', [], { value: makeTensor('', 'float32', [length], NOT_COMPUTED) });
}

function joined(add: Add, parts: readonly Probes[]): Probes {
  const name = add(
    'Concat',
    parts.map((part) => part.name),
    { axis: 0 },
  );
  return { name, tensors: parts.flatMap(({ tensors }) => tensors) };
}
