/** How operators changed their spelling between opsets 11 and 23. */
import {
  findAttribute,
  floatAttribute,
  intAttribute,
  intsAttribute,
  stringAttribute,
} from '../onnx/attributes.ts';
import { makeAttribute, makeNode, makeTensor, type AttributeInput } from '../onnx/make.ts';
import type { Node, Tensor } from '../onnx/model.ts';
import type { FreshNames } from './fresh-names.ts';

export const NEWEST_RAISED_OPSET = 23;

export interface Raising {
  /** Whether the model passes the opset in which something changed. */
  passes(opset: number): boolean;
  readonly names: FreshNames;
}

/** Whether no spelling in the new opset does what the node does. */
export function cannotBeRespelled(node: Node, passes: Raising['passes']): boolean {
  if (node.attributes.some(({ type }) => type === 'reference')) return true;
  if (node.op === 'GroupNormalization') return passes(21);
  if (node.op === 'BatchNormalization') return passes(14) && node.outputs.filter(Boolean).length > 1;
  return passes(13) && stringAttribute(node, 'coordinate_transformation_mode') === 'tf_half_pixel_for_nn';
}

/** `rank` is that of its first input, where it is known. The node keeps its name. */
export function respelled(node: Node, rank: number | undefined, { passes, names }: Raising): Node[] {
  const { op } = node;
  const before: Node[] = [];
  const add = (type: string, inputs: string[], attributes?: Record<string, AttributeInput>) => {
    const name = names.take(`${node.outputs[0]}/${type}`);
    before.push(makeNode(type, inputs, [name], attributes, { name }));
    return name;
  };
  const others = (name: string) => node.attributes.filter((attribute) => attribute.name !== name);
  const set = (name: string, value: string | number) => ({
    ...node,
    attributes: [...others(name), makeAttribute(name, value)],
  });
  const toInput = (name: string, value: Tensor, position = 1) => {
    const inputs = Array.from({ length: position }, (_, at) => node.inputs[at] ?? '');
    inputs.push(add('Constant', [], { value }));
    return [...before, { ...node, inputs, attributes: others(name) }];
  };

  const list = op === 'Split' ? 'split' : 'axes';
  const values = intsAttribute(node, list);
  const movesAt = /^(Squeeze|Unsqueeze|Split|ReduceSum)$/.test(op) ? 13 : op.startsWith('Reduce') ? 18 : null;
  if (values && movesAt && passes(movesAt))
    return toInput(list, makeTensor('', 'int64', [values.length], values));
  if (op === 'Split' && passes(18) && !node.inputs[1]) return [set('num_outputs', node.outputs.length)];
  if (op === 'Dropout' && passes(12) && findAttribute(node, 'ratio'))
    return toInput('ratio', makeTensor('', 'float32', [], floatAttribute(node, 'ratio')));
  if (op === 'RoiAlign' && passes(16)) return [set('coordinate_transformation_mode', 'output_half_pixel')];
  if (op === 'DFT' && passes(20))
    return toInput('axis', makeTensor('', 'int64', [], intAttribute(node, 'axis') ?? 1), 2);
  if (op === 'GridSample' && passes(20))
    return [set('mode', (stringAttribute(node, 'mode') ?? 'linear').replace(/^bi/, ''))];
  if (/^(Softmax|LogSoftmax|Hardmax)$/.test(op) && passes(13)) {
    // They used to work on all axes from `axis` on, and now work on one.
    const axis = intAttribute(node, 'axis') ?? 1;
    if (axis === -1 || axis + 1 === rank) return [set('axis', -1)];
    const [flat, shape] = [add('Flatten', [node.inputs[0]!], { axis }), add('Shape', [node.inputs[0]!])];
    const result = names.take(`${node.outputs[0]}/flat`);
    const name = names.take(`${node.outputs[0]}/Reshape`);
    return [
      ...before,
      { ...set('axis', -1), inputs: [flat], outputs: [result] },
      makeNode('Reshape', [result, shape], node.outputs, passes(14) ? { allowzero: 1 } : {}, { name }),
    ];
  }
  return [node];
}
