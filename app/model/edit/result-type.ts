import { isStandardDomain } from '../onnx/attributes.ts';
import { dataTypeCode, type DataType } from '../onnx/data-type.ts';
import { makeAttribute, makeTensor } from '../onnx/make.ts';
import type { Node } from '../onnx/model.ts';
import { convertedTensor } from '../onnx/tensor-data.ts';

const NAMES_A_TYPE = /^(to|dtype|output_dtype|output_datatype)$/;

/** For the operators whose result takes its type from an attribute, and not from their inputs. */
export function withResultType(node: Node, dtype: DataType): Node {
  if (!isStandardDomain(node.domain)) return node;
  if (node.op === 'ConstantOfShape') {
    const [fill] = node.attributes;
    const value =
      fill?.type === 'tensor' ? convertedTensor(fill.value, '', dtype) : makeTensor('', dtype, [1]);
    return { ...node, attributes: [makeAttribute('value', value)] };
  }
  if (!node.attributes.some(({ name }) => NAMES_A_TYPE.test(name))) return node;
  const attributes = node.attributes.map((attribute) =>
    NAMES_A_TYPE.test(attribute.name) ? makeAttribute(attribute.name, dataTypeCode(dtype)) : attribute,
  );
  return { ...node, attributes };
}
