/** A model before and after a change. What differs is found by comparing the two, so a fix need not tell. */
import { isDeepStrictEqual } from 'node:util';
import type { Model, Node, ValueInfo } from '../../../model/onnx/model.ts';
import { bodiesOf, holdsGraphs } from '../../../model/onnx/walk.ts';
import { sizesOf } from '../../../model/shapes/expr/expr.ts';
import { toValueType } from '../../../model/shapes/types/inferred-type.ts';
import { GraphSide } from './graph-side.ts';

export class ModelPair {
  private readonly functionsDiffer: boolean;

  constructor(
    readonly before: GraphSide,
    readonly after: GraphSide,
    /** An exact change keeps the values of every seam. An approximate one promises only the outputs. */
    readonly isExact: boolean,
    /** See `ProofHints`. */
    readonly padded: ReadonlySet<string> = new Set(),
  ) {
    const [old, present] = [before.model.functions, after.model.functions];
    this.functionsDiffer = old.length !== present.length || old.some((fn, at) => fn !== present[at]);
  }

  get sides(): readonly GraphSide[] {
    return [this.before, this.after];
  }

  /** Whether a tensor must hold the same data in both models, so that they can be cut apart there. */
  isSeam(name: string): boolean {
    const { before, after } = this;
    if (before.inputs.has(name)) return true;
    if (this.padded.has(name)) return false;
    if (!this.isExact || !before.data.has(name) || !after.producer(name) || !before.isPassable(name))
      return false;
    const { dtype, shape } = before.typeOf(name);
    if ((after.typeOf(name).dtype ?? dtype) !== dtype) return false;
    // Behind a Squeeze that has been given its axes, a tensor may have another rank at size 1.
    if (!shape && after.typeOf(name).shape && before.nodes.some((node) => this.losesRank(node))) return false;
    // Behind a selection that is gone, a tensor keeps its name and has other rows.
    return !shape?.flatMap(sizesOf).some(({ node, cause }) => {
      const maker = before.index.nodes[node];
      return cause === 'data' && maker?.scope === 0 && this.isRewritten(before, maker.node);
    });
  }

  private losesRank(node: Node): boolean {
    return (
      node.op === 'Squeeze' &&
      !this.before.typeOf(node.outputs[0]!).shape &&
      this.isRewritten(this.before, node)
    );
  }

  /** What happens inside a node's bodies is not looked at here. */
  isRewritten(side: GraphSide, node: Node): boolean {
    const twin = this.twinOf(side, node);
    const other = side === this.before ? this.after : this.before;
    if (!twin || node.inputs.some((name) => side.initializer(name) !== other.initializer(name))) return true;
    if (this.functionsDiffer && this.before.model.functions.some(({ name }) => name === node.op)) return true;
    if (twin === node) return false;
    const [own, theirs] = [node, twin].map(({ attributes }) =>
      attributes.filter((each) => !holdsGraphs(each)),
    );
    return (
      !isDeepStrictEqual(node.inputs, twin.inputs) ||
      !isDeepStrictEqual(node.outputs, twin.outputs) ||
      !isDeepStrictEqual(own, theirs)
    );
  }

  /** The other model's node of the same operator, for the same result and with bodies that return the same. */
  twinOf(side: GraphSide, node: Node): Node | undefined {
    const twin = (side === this.before ? this.after : this.before).producer(node.outputs.find(Boolean) ?? '');
    if (twin === node) return twin;
    const returned = (owner: Node) =>
      bodiesOf(owner).flatMap(({ outputs }) => outputs.map(({ name }) => name));
    const isLike = twin?.op === node.op && twin.domain === node.domain;
    return isLike && isDeepStrictEqual(returned(node), returned(twin)) ? twin : undefined;
  }

  /** Both models cut down to what computes the outputs from these seams. `outputsOf` may add to them on one side. */
  pieces(inputs: Iterable<string>, outputsOf: (side: GraphSide) => readonly string[]): [Model, Model] {
    const given = new Map<string, ValueInfo>();
    for (const name of inputs)
      given.set(name, { name, type: toValueType(this.before.typeOf(name)) ?? undefined });
    return [this.before.piece(outputsOf(this.before), given), this.after.piece(outputsOf(this.after), given)];
  }
}

export function pairOf(
  [before, after]: readonly [Model, Model],
  isExact: boolean,
  sources?: readonly string[],
) {
  return new ModelPair(new GraphSide(before, sources), new GraphSide(after, sources), isExact);
}
