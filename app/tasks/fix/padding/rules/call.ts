import { decline } from '../../../../model/edit/decline.ts';
import { NodeSite } from '../../../../model/edit/node-site.ts';
import type { Value } from '../../../../model/edit/value.ts';
import type { DataType } from '../../../../model/onnx/data-type.ts';
import type { Expr } from '../../../../model/shapes/expr/expr.ts';
import type { InferredType } from '../../../../model/shapes/types/inferred-type.ts';
import { wholeOrNull } from '../../../../model/shapes/types/operator-call.ts';
import type { Lengths } from '../tensors/lengths.ts';
import { Padded, type Reader } from '../tensors/padded.ts';

/** A tensor behind a selection, or one that such a tensor is computed from. */
export interface Followed {
  readonly tensor: Padded;
  /** Its true shape, and the elements of a list of sizes. */
  readonly type: InferredType;
  /** Whether its elements follow from the data, and not from shapes alone. */
  readonly isData: boolean;
  /** For the result of an Expand: what it repeats. */
  readonly repeats?: Padded;
}

/** Gives the node's results, each at the capacity of its true shape. */
export type PaddingRule = (call: PaddedCall) => Padded | readonly Padded[];
export type PaddingRules = Readonly<Record<string, PaddingRule>>;

/** What a rule sees of a node that reads or makes a padded tensor. */
export class PaddedCall {
  constructor(
    readonly lengths: Lengths,
    /** For the attributes. Its inputs are those of the old model. */
    readonly site: NodeSite,
    readonly inputs: readonly (Followed | undefined)[],
    /** As shape inference gives them, from the true shapes of the inputs. */
    private readonly types: readonly InferredType[],
    /** How many leading entries along an axis of its results the model ever reads. */
    readonly wanted: (axis: number) => number,
  ) {}

  input(position: number): Padded {
    return this.inputs[position]?.tensor ?? decline(`input ${position} of a ${this.site.node.op} is missing`);
  }

  /** The elements of a list of integers, from an input or else from the attribute of older opsets. */
  list(position: number, attribute = ''): Expr[] | undefined {
    const given = this.inputs[position];
    if (!given)
      return this.site.node.attributes.some(({ name }) => name === attribute)
        ? [...this.site.ints(attribute)]
        : undefined;
    const elements = given.type.values?.map(wholeOrNull);
    return elements?.every((element) => element !== null) ? elements : this.refuse();
  }

  numbers(position: number, attribute = ''): number[] | undefined {
    return this.list(position, attribute)?.map((element) =>
      typeof element === 'number' ? element : this.refuse(),
    );
  }

  shape(position = 0): readonly Expr[] {
    const shape = this.types[position]?.shape;
    return shape?.every((dim) => this.lengths.knows(dim)) ? shape : this.refuse();
  }

  dtype(position = 0): DataType {
    return this.types[position]?.dtype ?? this.site.outputType(position);
  }

  /** Whether a list of sizes is the same whatever the data. */
  isSteadyList(...positions: number[]): boolean {
    return positions.every((position) => !this.inputs[position]?.isData);
  }

  result(content: Value | Reader, shape = this.shape(), position = 0): Padded {
    return new Padded(this.lengths, this.dtype(position), shape, content);
  }

  /** The node as it reads the stored tensors, or `changed` ones in place of the first few. */
  storedSite(changed: readonly (Value | undefined)[] = []): NodeSite {
    const { entry, opset, outputs } = this.site;
    const inputs = this.inputs.map((input, at) => changed[at] ?? input?.tensor.value);
    return new NodeSite(entry, opset, inputs, outputs);
  }

  apply(changed?: readonly (Value | undefined)[]): Value[] {
    return this.storedSite(changed).copy(undefined, { dtype: (position) => this.dtype(position) });
  }

  /** For a node whose true results do not depend on what lies in the padding. */
  copy(changed?: readonly (Value | undefined)[], shape?: readonly Expr[]): Padded[] {
    return this.apply(changed).map((value, at) => this.result(value, shape ?? this.shape(at), at));
  }

  refuse(): never {
    const { op, name, outputs } = this.site.node;
    return decline(
      `the selected rows go through ${op} "${name || outputs[0]}", which cannot work on padded rows`,
    );
  }
}
