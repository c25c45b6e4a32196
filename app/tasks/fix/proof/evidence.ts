/** Two models that agree on NaN, on zeros or on an empty selection have not been shown to agree. */
import { isConstantNode } from '../../../model/onnx/constants.ts';
import type { Graph, Node, Tensor } from '../../../model/onnx/model.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import { readNumbers } from '../../../model/onnx/tensor-data.ts';
import { bodiesOf } from '../../../model/onnx/walk.ts';
import { titleOf } from './bodies.ts';
import type { GraphSide } from './graph-side.ts';
import type { Region } from './regions.ts';

function suppresses(node: Node): boolean {
  return (
    operatorKey(node) === 'NonMaxSuppression' || bodiesOf(node).some(({ nodes }) => nodes.some(suppresses))
  );
}

export const MASK_INPUTS: Readonly<Record<string, number>> = { NonZero: 0, Compress: 1 };
/** The input that decides what an operator selects, or which way it goes. */
const CONDITIONS: Readonly<Record<string, number>> = { ...MASK_INPUTS, If: 0 };

/** A tensor that must be seen both true and false. */
interface Condition {
  readonly side: GraphSide;
  readonly node: Node;
  readonly name: string;
  readonly seen: Set<boolean>;
}

/** A plain loop, since a proof looks at hundreds of millions of elements. */
function hasNaN(values: Float64Array): boolean {
  for (let at = 0; at < values.length; at++) if (Number.isNaN(values[at])) return true;
  return false;
}

export function tellsSomething(tensor: Tensor): boolean {
  const values = readNumbers(tensor);
  return !hasNaN(values) && values.some((value) => value !== 0 && Number.isFinite(value));
}

/** What the runs of one region have shown so far. */
export class Evidence {
  readonly conditions: readonly Condition[];
  /** Whether the region held a NonMaxSuppression, and no run has yet shown its effect. */
  awaitsSuppression: boolean;
  private readonly silent: Set<string>;
  private hasTold: boolean;

  constructor(
    readonly region: Region,
    /** Whether an If need not be seen to go both ways. */
    isSettled: (node: Node) => boolean,
    before: GraphSide,
  ) {
    this.conditions = region.rewritten.flatMap(({ side, node }) => {
      const name = node.inputs[CONDITIONS[operatorKey(node)] ?? -1];
      const isOpen = name && (node.op === 'If' ? !isSettled(node) : side.data.has(name));
      return isOpen ? [{ side, node, name, seen: new Set<boolean>() }] : [];
    });
    this.awaitsSuppression = region.rewritten.some(({ side, node }) => side === before && suppresses(node));
    // What follows from sizes and constants alone is right once it is equal.
    const isEmpty = (name: string) => before.typeOf(name).shape?.includes(0);
    this.silent = new Set(region.outputs.filter((name) => before.data.has(name) && !isEmpty(name)));
    this.hasTold = this.silent.size === 0;
  }

  /** The tensors that say which image each region of a RoiAlign lies in. */
  get imageNumbers(): string[] {
    return this.region.rewritten.flatMap(({ node }) =>
      operatorKey(node) === 'RoiAlign' ? node.inputs.slice(2) : [],
    );
  }

  get selects(): boolean {
    return this.conditions.some(({ node }) => node.op !== 'If');
  }

  /** For an old model that stops with an error when nothing is selected. A branch for that case is then never seen. */
  excuseEmptyBranches(): void {
    const givesNothing = ({ nodes }: Graph) => nodes.every(isConstantNode);
    for (const { node, seen } of this.conditions) {
      if (seen.size === 1 && bodiesOf(node).some(givesNothing)) seen.add(true).add(false);
    }
  }

  /** Takes in one run on which the models agreed. */
  add(outputs: readonly Tensor[], valueOf: (side: GraphSide, name: string) => Tensor): void {
    const values = outputs.map(readNumbers);
    if (values.some(hasNaN)) return;
    this.hasTold ||= outputs.some(tellsSomething);
    outputs.forEach(({ name }, at) => values[at]!.some(Number.isFinite) && this.silent.delete(name));
    for (const { side, name, seen } of this.conditions) {
      const flags = readNumbers(valueOf(side, name));
      const found = [true, false].filter((flag) => flags.some((value) => !!value === flag));
      // A mask must be mixed within one run.
      if (found.length === 2 || flags.length === 1) for (const flag of found) seen.add(flag);
    }
  }

  /** Why the runs are no proof, or null. */
  get gap(): string | null {
    const { node } = this.conditions.find(({ seen }) => seen.size < 2) ?? {};
    if (this.hasTold && this.silent.size === 0) {
      if (!node)
        return this.awaitsSuppression
          ? 'No inputs were found on which a box is suppressed. Try real inputs (--data).'
          : null;
      return node.op === 'If'
        ? `No inputs were found that take both branches of ${titleOf(node)}.`
        : `No inputs were found on which ${titleOf(node)} selects some elements and not others. Try real inputs (--data).`;
    }
    const [name = this.region.outputs[0]] = this.silent;
    return `On all inputs that were tried, ${name} is empty, zero or not finite, which proves nothing.`;
  }
}
