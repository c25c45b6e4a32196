/** Brings a model to a later opset. Rewrites are written for opset 11 and later, and newer element types need more. */
import { AppError } from '../../base/errors.ts';
import {
  findAttribute,
  floatAttribute,
  floatsAttribute,
  intAttribute,
  intsAttribute,
  isStandardDomain,
  opsetVersion,
  stringAttribute,
} from '../onnx/attributes.ts';
import type { DataType } from '../onnx/data-type.ts';
import { makeNode, makeTensor } from '../onnx/make.ts';
import { indexModel, type ModelIndex } from '../onnx/model-index.ts';
import type { Model, Node, Opset } from '../onnx/model.ts';
import { operatorKey } from '../onnx/operator-key.ts';
import { mapScopes } from '../onnx/walk.ts';
import { constantValues } from '../shapes/types/inferred-type.ts';
import { FreshNames } from './fresh-names.ts';
import { cannotBeRespelled, NEWEST_RAISED_OPSET, respelled as respelledLater } from './later-opsets.ts';
import { typesForAnyInputs, withFreeInitializers } from './overridable.ts';

export const BASE_OPSET = 11;
/** Before it, broadcasting worked differently. */
const OLDEST_OPSET = 7;

/** The first opset of each IR version. */
const IR_VERSIONS = [
  [23, 11],
  [21, 10],
  [19, 9],
  [15, 8],
  [12, 7],
  [1, 6],
] as const;

type AddInput = (dtype: DataType, values: number | readonly (number | bigint)[] | undefined) => string;

/** Why the model cannot be raised with its results intact. Null if it can, or need not be. */
export function obstacleToRaising(
  { model, nodes, tensors }: ModelIndex,
  version = BASE_OPSET,
): string | null {
  const opset = opsetVersion(model) ?? version;
  if (opset >= version) return null;
  if (version > NEWEST_RAISED_OPSET) return `no model can be raised past opset ${NEWEST_RAISED_OPSET}`;
  if (opset < OLDEST_OPSET) return `the opset is older than ${OLDEST_OPSET}`;
  const changed = nodes.find(({ node, outputs }) => {
    const [name, mask] = [operatorKey(node), tensors[outputs[1] ?? -1]];
    if (
      isStandardDomain(node.domain) &&
      version > BASE_OPSET &&
      cannotBeRespelled(node, passing(opset, version))
    )
      return true;
    if (name === 'Dropout') return opset < 10 && !!mask && (mask.isOutput || mask.readers.length > 0);
    if (name === 'BatchNormalization') return intAttribute(node, 'spatial') === 0;
    return name === 'Scan' && opset < 9;
  });
  return changed ? `the model's ${changed.node.op} means something else from opset ${version} on` : null;
}

const passing = (from: number, to: number) => (opset: number) => from < opset && opset <= to;

/**
 * Opset 10 rounds to the nearest pixel upwards on an axis that shrinks, and downwards on one that grows. Later
 * opsets round one way on all axes, so a node that may do both becomes two.
 */
function respellResize(
  node: Node,
  known: readonly number[] | null,
  input: AddInput,
  names: FreshNames,
): Node[] {
  const mode = stringAttribute(node, 'mode') ?? 'nearest';
  const [x, scales = input('float32', floatsAttribute(node, 'scales'))] = node.inputs;
  const resize = (from: string, by: string, rounding: string, to = node.outputs, name = node.name) => {
    const attributes = { mode, coordinate_transformation_mode: 'asymmetric', nearest_mode: rounding };
    return makeNode('Resize', [from, input('float32', []), by], to, attributes, { name });
  };
  if (node.op === 'Upsample' || mode !== 'nearest' || known?.every((scale) => scale >= 1))
    return [resize(x!, scales, 'floor')];
  if (known?.every((scale) => scale <= 1)) return [resize(x!, scales, 'ceil')];
  const bounds: Node[] = [];
  const bounded = (op: 'Min' | 'Max') => {
    if (known)
      return input(
        'float32',
        known.map((scale) => (op === 'Min' ? Math.min : Math.max)(scale, 1)),
      );
    bounds.push(makeNode(op, [scales, input('float32', 1)], [names.take(`${node.outputs[0]}/scales`)]));
    return bounds.at(-1)!.outputs[0]!;
  };
  const shrunk = names.take(`${node.outputs[0]}/shrunk`);
  const steps = [resize(x!, bounded('Min'), 'ceil', [shrunk], ''), resize(shrunk, bounded('Max'), 'floor')];
  return [...bounds, ...steps];
}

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
    default:
      return node;
  }
}

export function raiseToBaseOpset(model: Model): Model {
  const index = indexModel(model);
  const names = new FreshNames(index);
  const types = typesForAnyInputs(model);
  const inputTypes = new Map(index.nodes.map(({ node, inputs }) => [node, inputs.map((id) => types[id])]));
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
      if (!isStandardDomain(node.domain)) return [node];
      const [data, scales] = inputTypes.get(node) ?? [];
      const respelled =
        /^(Upsample|Resize)$/.test(node.op) && node.inputs.length <= 2
          ? respellResize(node, scales ? constantValues(scales) : null, input, names)
          : [respell(node, data?.dtype ?? 'float32', input)];
      return [...constants, ...respelled];
    }),
  }));
  return withOpset(raised, BASE_OPSET);
}

/** The model itself if its opset is high enough. Nodes keep their names. Throws where `obstacleToRaising` objects. */
export function raiseOpset(given: Model, version: number): Model {
  const opset = opsetVersion(given) ?? version;
  if (opset >= version) return given;
  const obstacle = obstacleToRaising(indexModel(given), version);
  if (obstacle)
    throw new AppError('opset-too-old', `The conversion needs opset ${version}, and ${obstacle}.`);
  const model = opset < BASE_OPSET ? raiseToBaseOpset(given) : given;
  const index = indexModel(model);
  const types = typesForAnyInputs(model);
  const ranks = new Map(index.nodes.map(({ node, inputs }) => [node, types[inputs[0] ?? -1]?.shape?.length]));
  const raising = { passes: passing(opset, version), names: new FreshNames(index) };
  const raised = mapScopes(model, (scope) => ({
    ...scope,
    nodes: scope.nodes.flatMap((node) =>
      isStandardDomain(node.domain) ? respelledLater(node, ranks.get(node), raising) : node,
    ),
  }));
  const [, irVersion] = IR_VERSIONS.find(([first]) => first <= version)!;
  const free = withFreeInitializers(raised);
  return withOpset(
    { ...free, irVersion: Math.max(free.irVersion, irVersion) },
    Math.max(version, BASE_OPSET),
  );
}

function withOpset(model: Model, version: number): Model {
  const raise = (opsets: readonly Opset[]) =>
    opsets.map((opset) => (isStandardDomain(opset.domain) ? { ...opset, version } : opset));
  const functions = model.functions.map((fn) => ({ ...fn, opsets: raise(fn.opsets) }));
  return { ...model, opsets: raise(model.opsets), functions };
}
