import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import {
  convert,
  findStretch,
  integerRange,
  isMover,
  moveWide,
  widened,
} from '../../../model/edit/narrow-integers.ts';
import type { Value } from '../../../model/edit/value.ts';
import { bitsPerElement, type DataType } from '../../../model/onnx/data-type.ts';
import type { NodeEntry } from '../../../model/onnx/model-index.ts';
import { forOperator, operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';
import { BIT_OPERATORS, remainder } from '../lowerings/bits.ts';

/** Each with a type that holds its values and, for the two that fit, their products. */
export const WIDER: Partial<Record<DataType, DataType>> = {
  uint8: 'int32',
  int8: 'int32',
  int16: 'int32',
  uint16: 'int64',
  uint32: 'int64',
};

/** Div does for the lowest number over -1. */
const MAY_OVERFLOW = /^(Add|Sub|Mul|Div|Neg|Abs|ReduceSum|CumSum)$/;
const STAYS_IN_RANGE = /^(Mod|Sign|Equal|(Less|Greater)(OrEqual)?|Shape|Size)$/;
/** TensorRT has these for floats alone. FP32 holds every integer of 8 or 16 bits. */
const WANTS_FLOAT = /^(MaxPool|Resize|Clip|Relu|ArgMax|ArgMin)$/;

/** Keeps the low bits, as arithmetic in the narrow type would. */
function wrap(value: Value, dtype: DataType): Value {
  const [low, high] = integerRange(dtype);
  return remainder(value.sub(low), high - low + 1).add(low);
}

function canWiden(entry: NodeEntry): boolean {
  const name = operatorKey(entry.node);
  return (
    isMover(entry) ||
    Object.hasOwn(BIT_OPERATORS, name) ||
    /^(Cast|ArgMax|ArgMin)$/.test(name) ||
    MAY_OVERFLOW.test(name) ||
    STAYS_IN_RANGE.test(name)
  );
}

export function lacksInTensorRT(dtype: DataType): boolean {
  return dtype in WIDER && bitsPerElement(dtype) > 8;
}

function widenNode(edit: GraphEditor, entry: NodeEntry): void {
  const site = edit.site(entry);
  const narrow = [...site.inputs, ...site.outputs].find((value) => value && WIDER[value.dtype])?.dtype;
  if (!narrow) return;
  if (!canWiden(entry)) decline(`the small integers also go through a ${entry.node.op}`);
  for (const { id, origin, isOutput } of [...entry.inputs, ...entry.outputs].flatMap(
    (tensor) => edit.index.tensors[tensor] ?? [],
  )) {
    const { dtype } = edit.value(id);
    if ((origin === 'input' || isOutput) && lacksInTensorRT(dtype)) decline(`an input or output is ${dtype}`);
  }
  const name = operatorKey(entry.node);
  const computeBits = forOperator(BIT_OPERATORS, entry.node);
  if (computeBits) {
    const operands = entry.inputs.map((id) => widened(edit, id, 'int64'));
    return edit.replace(entry, convert(wrap(computeBits(operands, site), narrow), narrow));
  }
  const wide = WANTS_FLOAT.test(name) && bitsPerElement(narrow) <= 16 ? 'float32' : WIDER[narrow]!;
  if (isMover(entry)) return moveWide(edit, entry, wide);
  const inputs = site.inputs.map((input, position) =>
    input && WIDER[input.dtype] ? widened(edit, entry.inputs[position]!, wide) : input,
  );
  const target = site.outputType();
  if (name === 'Cast') {
    const x = inputs[0]!;
    if (!WIDER[target]) return edit.replace(entry, x.cast(target));
    const whole = x.cast(x.dtype === 'int64' ? 'int64' : WIDER[target]);
    return edit.replace(entry, convert(wrap(whole, target), target));
  }
  const [result] = site.copy(inputs, { dtype: () => (WIDER[target] ? wide : undefined) });
  edit.replace(
    entry,
    WIDER[target] ? convert(MAY_OVERFLOW.test(name) ? wrap(result!, target) : result!, target) : result!,
  );
}

export const widenIntegers: Fix = {
  id: 'widen-integers',
  title: 'Compute small integers in a wider type',
  description:
    'TensorRT takes UINT8 only at the edges of a model, and has no other unsigned or 16-bit integers. The stretch is computed in INT32 or INT64, and wraps around as it did before.',
  label: 'exact',
  rewrite(edit, { entry }) {
    if (!entry || edit.isReplaced(entry) || !canWiden(entry)) return;
    for (const member of findStretch(edit, entry, (dtype) => dtype in WIDER)) widenNode(edit, member);
  },
};
