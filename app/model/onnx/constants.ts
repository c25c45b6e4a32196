import { isStandardDomain } from './attributes.ts';
import { makeTensor } from './make.ts';
import type { ModelIndex, TensorId } from './model-index.ts';
import type { Node, Tensor } from './model.ts';

export function isConstantNode(node: Node): boolean {
  return node.op === 'Constant' && isStandardDomain(node.domain);
}

/** What a Constant node gives, under its output's name. Null for any other node, and for a sparse or referred value. */
function constantNodeValue(node: Node): Tensor | null {
  const [attribute] = node.attributes;
  if (!attribute || !isConstantNode(node)) return null;
  const name = node.outputs[0] ?? '';
  const { type, value } = attribute;
  switch (type) {
    case 'tensor':
      return { ...value, name };
    case 'float':
      return makeTensor(name, 'float32', [], [value]);
    case 'floats':
      return makeTensor(name, 'float32', [value.length], value);
    case 'int':
      return makeTensor(name, 'int64', [], [value]);
    case 'ints':
      return makeTensor(name, 'int64', [value.length], value);
    case 'string':
      return { name, dtype: 'string', dims: [], storage: { kind: 'strings', values: [value] } };
    case 'strings':
      return { name, dtype: 'string', dims: [value.length], storage: { kind: 'strings', values: value } };
    default:
      return null;
  }
}

/** The stored value of an initializer or of a Constant's output. Nothing is computed, and no data is read. */
export function constantOf(index: ModelIndex, id: TensorId): Tensor | null {
  const tensor = index.tensors[id];
  if (!tensor) return null;
  return tensor.producer === null
    ? tensor.initializer
    : constantNodeValue(index.nodes[tensor.producer]!.node);
}
