/** Rewrites are written for opset 11 and later, so an older model is brought up to it. */
import {
  findAttribute,
  floatAttribute,
  floatsAttribute,
  intAttribute,
  intsAttribute,
  isStandardDomain,
  stringAttribute,
} from '../onnx/attributes.ts';
import type { DataType } from '../onnx/data-type.ts';
import { makeNode, makeTensor } from '../onnx/make.ts';
import { indexModel } from '../onnx/model-index.ts';
import type { Model, Node } from '../onnx/model.ts';
import { mapScopes } from '../onnx/walk.ts';
import { inferShapes } from '../shapes/infer.ts';
import { FreshNames } from './fresh-names.ts';

export const BASE_OPSET = 11;
/** Before it, broadcasting worked differently. */
export const OLDEST_OPSET = 7;

type AddInput = (dtype: DataType, values: number | readonly (number | bigint)[] | undefined) => string;

/** Old spellings are told by their attributes, so nodes that are already new pass through. */
function respell(node: Node, dataType: DataType, input: AddInput): Node {
  const moved = (names: string[], inputs: string[]): Node => {
    const attributes = node.attributes.filter(({ name }) => !names.includes(name));
    return attributes.length === node.attributes.length
      ? node
      : { ...node, attributes, inputs: [node.inputs[0]!, ...inputs] };
  };
  const exactInts = (name: string) => {
    const found = findAttribute(node, name);
    return input('int64', found?.type === 'ints' ? found.value : undefined);
  };
  const floatInput = (name: string) => input(dataType, floatAttribute(node, name));
  switch (node.op) {
    case 'Clip':
      return moved(['min', 'max'], ['min', 'max'].map(floatInput));
    case 'Pad':
      return moved(['pads', 'value'], [input('int64', intsAttribute(node, 'pads')), floatInput('value')]);
    case 'Slice':
      return moved(['starts', 'ends', 'axes'], ['starts', 'ends', 'axes'].map(exactInts));
    case 'TopK': {
      const k = intAttribute(node, 'k');
      return k === undefined ? node : moved(['k'], [input('int64', [k])]);
    }
    case 'Scatter':
      return { ...node, op: 'ScatterElements' };
    case 'BatchNormalization':
      return moved(['spatial'], node.inputs.slice(1));
    case 'Upsample':
    case 'Resize': {
      const scales = node.inputs[1] ?? input('float32', floatsAttribute(node, 'scales'));
      const attributes = {
        mode: stringAttribute(node, 'mode'),
        coordinate_transformation_mode: 'asymmetric',
        nearest_mode: 'floor',
      };
      return makeNode('Resize', [node.inputs[0]!, input('float32', []), scales], node.outputs, attributes, {
        name: node.name,
      });
    }
    default:
      return node;
  }
}

export function raiseToBaseOpset(model: Model): Model {
  const index = indexModel(model);
  const names = new FreshNames(index);
  const { types } = inferShapes(index);
  const dataTypes = new Map(index.nodes.map(({ node, inputs }) => [node, types[inputs[0] ?? -1]?.dtype]));
  const raised = mapScopes(model, (scope) => ({
    ...scope,
    nodes: scope.nodes.flatMap((node) => {
      const constants: Node[] = [];
      const input: AddInput = (dtype, values) => {
        if (values === undefined) return '';
        const name = names.take(`${node.outputs[0]}/constant`);
        const value = makeTensor('', dtype, typeof values === 'number' ? [] : [values.length], values);
        constants.push(makeNode('Constant', [], [name], { value }));
        return name;
      };
      const respelled = isStandardDomain(node.domain)
        ? respell(node, dataTypes.get(node) ?? 'float32', input)
        : node;
      return [...constants, respelled];
    }),
  }));
  const opsets = model.opsets.map((opset) =>
    isStandardDomain(opset.domain) ? { ...opset, version: BASE_OPSET } : opset,
  );
  return { ...raised, opsets };
}
