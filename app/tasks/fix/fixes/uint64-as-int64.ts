import { decline } from '../../../model/edit/decline.ts';
import type { GraphEditor } from '../../../model/edit/graph-editor.ts';
import {
  convert,
  findStretch,
  integerRange,
  isNarrow,
  widened,
} from '../../../model/edit/narrow-integers.ts';
import { constant, type Value } from '../../../model/edit/value.ts';
import { isFloat, type DataType } from '../../../model/onnx/data-type.ts';
import type { NodeEntry, TensorId } from '../../../model/onnx/model-index.ts';
import { forOperator, operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';
import { BIT_OPERATORS, remainder } from '../lowerings/bits.ts';

/** These give the same bits whether they read their inputs as signed or as unsigned. */
const SIGN_BLIND =
  /^(Add|Sub|Mul|Equal|Where|Identity|Reshape|Flatten|Squeeze|Unsqueeze|Transpose|Slice|Split|Concat|Expand|Tile|Gather(Elements|ND)?|Shape|Size)$/;

function signedBits(edit: GraphEditor, id: TensorId): Value {
  const value = edit.value(id);
  if (value.dtype !== 'uint64') return value;
  if (value.read) {
    const numbers = value.numbers('the value');
    if (!numbers.every(Number.isSafeInteger)) decline('a uint64 constant is 2^53 or more');
    return constant('int64', value.fixedDims!, numbers);
  }
  if (!edit.replacementOf(id)) decline('a uint64 tensor is an input');
  return widened(edit, id, 'int64');
}

function castFrom(bits: Value, dtype: DataType): Value {
  if (isFloat(dtype)) {
    const signed = bits.cast(dtype === 'float64' ? dtype : 'float32');
    return bits
      .less(0)
      .where(signed.add(2 ** 64), signed)
      .cast(dtype);
  }
  if (!isNarrow(dtype) && dtype !== 'int32') return bits.cast(dtype);
  const [low, high] = dtype === 'int32' ? [-(2 ** 31), 2 ** 31 - 1] : integerRange(dtype);
  return convert(remainder(bits.sub(low), high - low + 1).add(low), dtype);
}

function resultsOf(edit: GraphEditor, entry: NodeEntry): Value[] {
  const [site, name] = [edit.site(entry), operatorKey(entry.node)];
  const inputs = entry.inputs.map((id) => (id < 0 ? undefined : signedBits(edit, id)));
  const compute = forOperator(BIT_OPERATORS, entry.node);
  if (compute) return [compute(inputs as Value[], site)];
  if (SIGN_BLIND.test(name))
    return site.copy(inputs, { dtype: (at) => (site.outputType(at) === 'uint64' ? 'int64' : undefined) });
  if (name !== 'Cast') decline(`the uint64 values also go through a ${entry.node.op}`);
  if (site.outputType() !== 'uint64') return [castFrom(inputs[0]!, site.outputType())];
  if (isFloat(inputs[0]!.dtype)) decline('the uint64 values are made from floats');
  return [convert(inputs[0]!, 'int64')];
}

export const uint64AsInt64: Fix = {
  id: 'uint64-as-int64',
  title: 'Hold the UINT64 values in INT64',
  description:
    'TensorRT has no UINT64. An INT64 holds the same 64 bits, and shifts, masks, sums and products keep them right.',
  label: 'exact',
  rewrite(edit, { entry }) {
    const isUnsigned = (id: TensorId) => id >= 0 && edit.value(id).dtype === 'uint64';
    if (!entry || edit.isReplaced(entry) || ![...entry.inputs, ...entry.outputs].some(isUnsigned)) return;
    for (const member of findStretch(edit, entry, (dtype) => dtype === 'uint64')) {
      if (member.outputs.some((id) => isUnsigned(id) && edit.isReturned(id)))
        decline('a uint64 tensor is an output');
      const site = edit.site(member);
      edit.replace(
        member,
        resultsOf(edit, member).map((result, position) => result.cast(site.outputType(position))),
      );
    }
  },
};
