/** Describes tensors in the terms of `Lengths`: the model's own, and the results of rules. */
import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import { constant, op, Value, vector } from '../../../model/edit/value.ts';
import { elementCount, isInteger } from '../../../model/onnx/data-type.ts';
import { MAIN_SCOPE, type TensorId } from '../../../model/onnx/model-index.ts';
import { atomOf, type Expr } from '../../../model/shapes/expr/expr.ts';
import { isNonNegative } from '../../../model/shapes/expr/order.ts';
import {
  allNumbers,
  constantValues,
  isRatio,
  type InferredType,
} from '../../../model/shapes/types/inferred-type.ts';
import { wholeOrNull } from '../../../model/shapes/types/operator-call.ts';
import type { Followed } from './rules/call.ts';
import { Lengths } from './tensors/lengths.ts';
import { Padded } from './tensors/padded.ts';

/** An integer tensor of at most this many elements may be a list of sizes, so each element gets a symbol. */
const LONGEST_LIST = 16;

export class KnownTensors {
  readonly lengths = new Lengths();
  /** What follows from the values of the inputs, and not from their shapes alone. */
  private readonly data: Set<TensorId>;

  constructor(private readonly edit: GraphEditor) {
    const { inputs } = edit.index.scopes[MAIN_SCOPE]!;
    for (const id of inputs) {
      edit.typeOf(id).shape?.forEach((dim, axis) => {
        const atom = atomOf(dim);
        if (atom?.kind === 'dimension' && !this.lengths.knows(dim))
          this.lengths.bind(atom, edit.value(id).size(axis));
      });
    }
    this.data = new Set(inputs);
    for (const id of this.data) {
      for (let reader of edit.readers(id)) {
        if (/^(Shape|Size)$/.test(reader.node.op)) continue;
        while (reader.scope !== MAIN_SCOPE && edit.index.scopes[reader.scope]!.owner !== null)
          reader = edit.index.nodes[edit.index.scopes[reader.scope]!.owner!]!;
        for (const output of reader.outputs) this.data.add(output);
      }
    }
  }

  /** A tensor that lies before every selection, or the weights of a body. */
  given(id: TensorId): Followed {
    const { scope, initializer } = this.edit.index.tensors[id]!;
    const own = this.edit.value(id);
    // A body's nodes move out of it, and cannot read its weights from there.
    const value =
      scope === MAIN_SCOPE
        ? own
        : new Value(
            op('Constant', [], { value: initializer ?? decline('a tensor is missing') }, own.dtype).source,
            own.dtype,
            own.dims,
            own.read,
          );
    return this.steady(value, this.edit.typeOf(id), this.data.has(id));
  }

  /** A tensor without padding. Its type may hold symbols that mean nothing here, and those get stand-ins. */
  steady(value: Value, type: InferredType, isData: boolean): Followed {
    const { lengths } = this;
    const dims = type.shape ?? decline('the rank of a tensor near the selection is not known');
    const ranked = value.withDims(dims.map((dim) => (typeof dim === 'number' ? dim : null)));
    const shape = dims.map((dim, axis) =>
      lengths.knows(dim) ? dim : lengths.alias(dim, () => lengths.steadySize(ranked.size(axis))),
    );
    return this.described(new Padded(lengths, value.dtype, shape, ranked), type.values, isData);
  }

  described(tensor: Padded, inferred: InferredType['values'], isData: boolean): Followed {
    const { lengths } = this;
    const { dtype, shape } = tensor;
    const count = allNumbers(shape) ? elementCount(shape) : Infinity;
    const isList = isInteger(dtype) && count <= LONGEST_LIST;
    const elements = inferred ?? (isList ? Array<null>(count).fill(null) : undefined);
    const values = elements?.map((element, at) => {
      const parts = isRatio(element) ? [element.numerator, element.denominator] : [element];
      if (parts.every((part) => part !== null && lengths.knows(part))) return element;
      if (!isList) return null;
      const own = tensor.value
        .cast('int64')
        .reshape([-1])
        .slice(0, at, at + 1);
      const whole = wholeOrNull(element);
      if (whole === null || isData) return lengths.integer(own, isData);
      return lengths.alias(whole, () =>
        isNonNegative(whole) ? lengths.steadySize(own) : lengths.integer(own, false),
      );
    });
    const type = { dtype, shape, values };
    const known = constantValues(type);
    if (!known) return { tensor, type, isData };
    const { source, dims, read } = tensor.value;
    return {
      tensor: tensor.with(shape, new Value(source, dtype, dims, read ?? (() => known))),
      type,
      isData: false,
    };
  }

  /** A list of sizes, computed from the counts alone. Null for any other tensor. */
  list({ dtype, shape, values }: InferredType): Followed | null {
    const { lengths } = this;
    const elements = values?.map(wholeOrNull);
    const isKnown = (element: Expr | null): element is Expr => element !== null && lengths.knows(element);
    if (!dtype || !(isInteger(dtype) || dtype === 'bool') || !allNumbers(shape) || !elements?.every(isKnown))
      return null;
    const flat = allNumbers(elements) ? null : vector(elements.map((element) => lengths.value(element)));
    const value = flat
      ? (shape.length === 0 ? flat.squeeze(0) : shape.length === 1 ? flat : flat.reshape(shape)).cast(dtype)
      : constant(dtype, shape, elements as number[]);
    const isData = elements.some((element) => lengths.varies(element));
    return { tensor: new Padded(lengths, dtype, shape, value), type: { dtype, shape, values }, isData };
  }
}
