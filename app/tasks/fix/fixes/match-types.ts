import { bitsPerElement, isFloat, type DataType } from '../../../model/onnx/data-type.ts';
import { operatorKey } from '../../../model/onnx/operator-key.ts';
import type { Fix } from '../definition/fix.ts';

/** Operators whose inputs, but for Where's condition, must all have one type. */
const ONE_TYPE =
  /^(Add|Sub|Mul|Div|Mod|Min|Max|Sum|Mean|Equal|(Less|Greater)(OrEqual)?|Concat|Where|Clip|Range|PRelu|MatMul|Gemm|Einsum|Conv|ConvTranspose|(Layer|Instance|Group)Normalization)$/;

/** A type that holds the values of them all, unless floats are mixed with integers. */
function commonType(dtypes: readonly DataType[]): DataType | null {
  if (dtypes.every((dtype) => dtype === 'int32' || dtype === 'int64')) return 'int64';
  if (!dtypes.every((dtype) => isFloat(dtype) && bitsPerElement(dtype) >= 16)) return null;
  return dtypes.includes('float64') ? 'float64' : 'float32';
}

export const matchTypes: Fix = {
  id: 'match-types',
  title: 'Give the inputs one type',
  description:
    'Where FP16 meets FP32, or INT32 meets INT64, the node computes in the wider type and casts its result back.',
  label: 'exact',
  rewrite(edit, { entry }) {
    if (!entry || !ONE_TYPE.test(operatorKey(entry.node))) return;
    const site = edit.site(entry);
    const first = entry.node.op === 'Where' ? 1 : 0;
    const operands = site.inputs.slice(first).filter((input) => input !== undefined);
    const dtypes = [...new Set(operands.map(({ dtype }) => dtype))];
    const common = dtypes.length > 1 ? commonType(dtypes) : null;
    if (!common) return;
    const inputs = site.inputs.map((input, position) => (position < first ? input : input?.cast(common)));
    const isComparison = /^(Equal|Less|Greater)/.test(entry.node.op);
    const [result] = site.copy(inputs, { dtype: () => (isComparison ? 'bool' : common) });
    // A conversion that forgot something usually forgot a constant, so the data's type is the one that was meant.
    const declared = edit.index.tensors[entry.outputs[0]!]?.declaredType;
    const [data, ...others] = new Set(operands.filter(({ read }) => !read).map(({ dtype }) => dtype));
    const meant = declared?.kind === 'tensor' ? declared.dtype : data && !others.length ? data : common;
    edit.replace(entry, isComparison ? result! : result!.cast(meant));
  },
};
