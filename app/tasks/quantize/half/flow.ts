/** How floats flow through a model whose functions are inlined. */
import { per } from '../../../base/per-owner.ts';
import { intAttribute, stringAttribute } from '../../../model/onnx/attributes.ts';
import { constantOf } from '../../../model/onnx/constants.ts';
import { elementCount } from '../../../model/onnx/data-type.ts';
import { ELLIPSIS, parseEinsum } from '../../../model/onnx/einsum-equation.ts';
import {
  MAIN_SCOPE,
  producerOf,
  type ModelIndex,
  type NodeEntry,
  type ScopeId,
  type TensorId,
} from '../../../model/onnx/model-index.ts';
import { sortNodes } from '../../../model/onnx/node-order.ts';
import type { Expr } from '../../../model/shapes/expr/expr.ts';
import { inferShapes } from '../../../model/shapes/infer.ts';
import { isData, roleOf, type Role } from './operators.ts';

/** A table of fewer elements is not worth a Cast. */
const LEAST_EMBEDDING = 2 ** 14;

export const flowOf = per((index: ModelIndex) => new Flow(index));

export class Flow {
  /** Producers first, and a body's nodes before their owner. */
  readonly order: readonly NodeEntry[];
  private readonly stored: ReadonlySet<TensorId>;

  constructor(readonly index: ModelIndex) {
    const inOrder = (scope: ScopeId): NodeEntry[] =>
      sortNodes(index, scope).order.flatMap((id) => [
        ...index.nodes[id]!.bodies.flatMap(inOrder),
        index.nodes[id]!,
      ]);
    this.order = inOrder(MAIN_SCOPE);
    this.stored = new Set(index.tensors.flatMap(({ id }) => (constantOf(index, id) ? id : [])));
  }

  isSingle(id: TensorId): boolean {
    return inferShapes(this.index).types[id]?.dtype === 'float32';
  }

  isStored(id: TensorId): boolean {
    return this.stored.has(id);
  }

  /** Undefined for a node that cannot change its type. The Gather of an embedding counts as a layer, for its size. */
  roleOf(entry: NodeEntry): Role | undefined {
    const { types } = inferShapes(this.index);
    const role = roleOf(entry.node);
    const isTyped = entry.outputs.every((id) => id < 0 || types[id]!.dtype);
    if (role === 'quantiser') return isTyped && this.isSingle(entry.inputs[1]!) ? role : undefined;
    if (!role || !isTyped || !this.isSingle(entry.outputs[0]!)) return undefined;
    // An input of unknown type would stay as it is, beside the converted ones.
    if (!entry.inputs.every((id) => id < 0 || types[id]!.dtype)) return undefined;
    // An outer product, as of positions and frequencies, sums nothing.
    if (role === 'layer' && this.depthsOf(entry).includes(1)) return 'arithmetic';
    const table = entry.node.op === 'Gather' ? constantOf(this.index, entry.inputs[0]!) : null;
    return table && elementCount(table.dims) >= LEAST_EMBEDDING ? 'layer' : role;
  }

  /** The lengths that a matrix product sums over, as far as they are known. Empty for any other node. */
  depthsOf({ node, inputs }: NodeEntry): Expr[] {
    const [left, right] = inputs.map((id) => inferShapes(this.index).types[id]?.shape ?? undefined);
    if (node.op === 'MatMul') return [left?.at(-1) ?? right?.at(-2) ?? []].flat();
    if (node.op === 'Gemm') return [left?.[intAttribute(node, 'transA') ? 0 : 1] ?? []].flat();
    if (node.op !== 'Einsum' || !left || !right) return [];
    const { terms, output } = parseEinsum(stringAttribute(node, 'equation')!);
    const [first = [], second = []] = terms;
    return first.flatMap((label, at) => {
      if (label === ELLIPSIS || !second.includes(label) || output.includes(label)) return [];
      return left.at(first.slice(0, at).includes(ELLIPSIS) ? at - first.length : at) ?? [];
    });
  }

  /** The FP32 inputs that change their type with the node. */
  dataOf(entry: NodeEntry): TensorId[] {
    return entry.inputs.filter((id, at) => this.isSingle(id) && isData(entry, at));
  }

  /** The nodes that write its `dataOf`, other than Constants. An input of a graph has none. */
  sourcesOf(entry: NodeEntry): (NodeEntry | undefined)[] {
    return this.dataOf(entry).flatMap((id) => (this.isStored(id) ? [] : [this.producerOf(id)]));
  }

  producerOf(id: TensorId): NodeEntry | undefined {
    return producerOf(this.index, id);
  }

  /** The goals, and the nodes from which one is reached through nodes that `passes` accepts. */
  leadingTo(isGoal: (entry: NodeEntry) => boolean, passes: (entry: NodeEntry) => boolean): Set<NodeEntry> {
    const found = new Set<NodeEntry>();
    for (const entry of this.order.toReversed()) {
      if (isGoal(entry) || (passes(entry) && this.readersOf(entry).some((reader) => found.has(reader))))
        found.add(entry);
    }
    return found;
  }

  /** Without those that take only a size. */
  readersOf({ outputs }: NodeEntry): NodeEntry[] {
    return outputs
      .flatMap((id) => this.index.tensors[id]?.readers ?? [])
      .map((id) => this.index.nodes[id]!)
      .filter(({ node }) => node.op !== 'Shape' && node.op !== 'Size');
  }
}
