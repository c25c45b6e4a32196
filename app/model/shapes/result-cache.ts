/** A large model is one layer many times over, so most nodes repeat an earlier one in all that decides their types. */
import type { Node } from '../onnx/model.ts';
import { keyOf } from './expr/expr.ts';
import { isRatio, type Element, type InferredType } from './types/inferred-type.ts';

/** Longer attributes are data, and cost more to compare than their rule does to run. */
const MAX_ATTRIBUTE_LENGTH = 32;

export class ResultCache {
  readonly outputs = new Map<string, readonly InferredType[]>();
  private readonly ids = new Map<InferredType, number>();
  private readonly idsByContent = new Map<string, number>();

  /** Equal for two nodes of one rule that must give the same types. Null for a node that is not worth remembering. */
  keyOf(node: Node, opset: number, inputs: readonly (InferredType | null)[]): string | null {
    let key = `${node.domain} ${node.op} ${opset} ${node.outputs.length}`;
    for (const { name, type, value } of node.attributes) {
      const isShortList =
        (type === 'ints' || type === 'floats' || type === 'string') && value.length <= MAX_ATTRIBUTE_LENGTH;
      if (type !== 'int' && type !== 'float' && !isShortList) return null;
      key += ` ${name}:${type}=${String(value)}`;
    }
    for (const input of inputs) key += input ? ` ${this.idOf(input)}` : ' -';
    return key;
  }

  private idOf(type: InferredType): number {
    let id = this.ids.get(type);
    if (id !== undefined) return id;
    const content = type.container ? null : contentKey(type);
    id = (content === null ? undefined : this.idsByContent.get(content)) ?? this.ids.size;
    if (content !== null) this.idsByContent.set(content, id);
    this.ids.set(type, id);
    return id;
  }
}

function elementKey(element: Element): string {
  if (element === null) return '?';
  return isRatio(element) ? `${keyOf(element.numerator)}/${keyOf(element.denominator)}` : keyOf(element);
}

export function contentKey({ dtype, shape, values, fill, span }: InferredType): string {
  return `${dtype} [${shape?.map(keyOf).join()}] [${values?.map(elementKey).join()}] ${fill} ${span?.join()}`;
}
