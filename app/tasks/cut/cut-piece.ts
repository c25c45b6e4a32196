/** Cuts a piece out as a model that stands on its own, with the types of its new inputs and outputs filled in. */
import { AppError } from '../../base/errors.ts';
import { makeTensor } from '../../model/onnx/make.ts';
import {
  MAIN_SCOPE,
  producerOf,
  tensorsRead,
  type ModelIndex,
  type NodeEntry,
  type TensorId,
} from '../../model/onnx/model-index.ts';
import type { Model, Tensor, ValueType } from '../../model/onnx/model.ts';
import { sortNodes } from '../../model/onnx/node-order.ts';
import { drawsRandomNumbers } from '../../model/onnx/random-operators.ts';
import { ancestorsOf, extractSubgraph } from '../../model/onnx/subgraph.ts';
import { typeText } from '../../model/onnx/value-text.ts';
import type { Shapes } from '../../model/shapes/infer.ts';
import { contradicts } from '../../model/shapes/types/declared-types.ts';
import {
  constantValues,
  fixedShape,
  toValueType,
  type InferredType,
} from '../../model/shapes/types/inferred-type.ts';
import type { CheckResult } from '../check/result/contract.ts';
import { tensorrtType } from '../check/result/result.ts';
import { withByteOutputsCast } from './byte-outputs.ts';
import { chooseNodes, readsOnlyShape, supportedNodes, type Choice } from './choose-nodes.ts';
import type { Piece } from './contract.ts';

export interface Source {
  readonly index: ModelIndex;
  readonly shapes: Shapes;
  /** Needed for the supported piece. For the others it supplies types that inference lacks. */
  readonly check: CheckResult | null;
}

export interface CheckedSource extends Source {
  readonly check: CheckResult;
}

export interface CutModel {
  readonly model: Model;
  readonly warnings: readonly string[];
}

export function cutPiece(source: Source, piece: Piece): CutModel {
  const cut = cutChoice(source, chooseNodes(source.index, piece, source.check));
  return { ...cut, model: withByteOutputsCast(cut.model) };
}

export function cutChoice(source: Source, choice: Choice): CutModel {
  const { index, shapes } = source;
  const bare = extractSubgraph(index, choice.nodes, { outputs: choice.outputs });
  if (bare.outputs.length === 0)
    throw new AppError('bad-cut', 'These nodes compute nothing: choose more than constants.');
  const loose = bare.inputs.filter(
    (id) => index.tensors[id]!.producer !== null && !choice.from?.includes(id),
  );
  const helpers = choice.bare ? [] : helperNodes(source, choice, bare.inputs, loose);

  const warnings: string[] = [];
  const typeOf = (tensor: TensorId) => {
    const known = knownType(source, tensor);
    if (known) return known;
    const guess = guessedType(source, tensor);
    warnings.push(
      `The type of "${index.tensors[tensor]!.name}" is not known. It is declared as ${typeText(guess)}, which is a guess.`,
    );
    return guess;
  };
  const { model, inputs } = extractSubgraph(index, [...choice.nodes, ...helpers], {
    outputs: bare.outputs,
    typeOf,
  });

  // A constant that became an input would change what TensorRT accepts.
  const folded = inputs.flatMap((id) =>
    choice.from?.includes(id) ? [] : (asConstant(index.tensors[id]!.name, shapes.types[id]!) ?? []),
  );
  const foldedNames = new Set(folded.map(({ name }) => name));
  const { tensorsByName } = index.scopes[MAIN_SCOPE]!;
  const graph = {
    ...model.graph,
    inputs: model.graph.inputs.filter(({ name }) => !foldedNames.has(name)),
    initializers: [...model.graph.initializers, ...folded],
    valueInfo: model.graph.valueInfo.filter(
      ({ name, type }) => type && !contradicts(type, shapes.types[tensorsByName.get(name)!]!),
    ),
  };
  return { model: { ...model, graph }, warnings };
}

/**
 * The nodes outside the choice that compute its loose inputs from weights and from the shapes of tensors that it
 * has anyway. Without them a weight behind an Identity, or the target of every Reshape, would be an input.
 */
function helperNodes(
  { index, check }: Source,
  { nodes, from = [] }: Choice,
  inputs: readonly TensorId[],
  loose: readonly TensorId[],
) {
  const present = new Set([...inputs, ...[...nodes].flatMap((id) => index.nodes[id]!.outputs)]);
  // A piece that TensorRT takes must not gain a node that it refuses.
  const supported = check && supportedNodes(check);
  const allowed = supported && [...nodes].every((id) => supported.has(id)) ? supported : null;
  const derived = new Set<TensorId>();
  const isFree = (tensor: TensorId) => derived.has(tensor) || index.tensors[tensor]!.origin === 'initializer';
  for (const id of sortNodes(index, MAIN_SCOPE).order) {
    const entry = index.nodes[id]!;
    if (
      allowed?.has(id) === false ||
      drawsRandomNumbers(entry.node) ||
      entry.outputs.some((tensor) => from.includes(tensor))
    )
      continue;
    const isUsable = (tensor: TensorId) => isFree(tensor) || (readsOnlyShape(entry) && present.has(tensor));
    if (tensorsRead(entry).every(isUsable)) for (const output of entry.outputs) derived.add(output);
  }
  return ancestorsOf(index, loose, (tensor) => !derived.has(tensor));
}

function asConstant(name: string, type: InferredType): Tensor | null {
  const [dims, values] = [fixedShape(type), constantValues(type)];
  if (!type.dtype || !dims || !values) return null;
  const isExact = !type.dtype.endsWith('int64') || values.every(Number.isSafeInteger);
  return isExact ? makeTensor(name, type.dtype, dims, values) : null;
}

/** Null unless the element type and the rank are known, without which `onnx.checker` refuses an input or an output. */
export function knownType({ index, shapes, check }: Source, tensor: TensorId): ValueType | null {
  const reported = check && tensorrtType(check, tensor);
  const candidates: (ValueType | null)[] = [
    toValueType(shapes.types[tensor]!),
    index.tensors[tensor]!.declaredType,
    reported && {
      kind: 'tensor',
      dtype: reported.dtype,
      shape: reported.shape.map((dim) => (dim < 0 ? null : dim)),
    },
  ];
  return (
    candidates.find(
      (type) =>
        type && type.kind !== 'unknown' && (!('dtype' in type) || (type.shape && type.dtype !== 'undefined')),
    ) ?? null
  );
}

/** An If gives what its branches give, and most other operators keep the type and the rank of their first input. */
function lookalikes(index: ModelIndex, producer: NodeEntry, output: TensorId): TensorId[] {
  if (producer.node.op !== 'If') return tensorsRead(producer).slice(0, 1);
  return producer.bodies.flatMap(
    (body) => index.scopes[body]!.outputs[producer.outputs.indexOf(output)] ?? [],
  );
}

function guessedType(source: Source, tensor: TensorId): ValueType {
  const { index, shapes } = source;
  let { dtype } = shapes.types[tensor]!;
  const chain = new Set([tensor]);
  for (const id of chain) {
    const type = knownType(source, id);
    if (type?.kind === 'tensor')
      return { kind: 'tensor', dtype: dtype ?? type.dtype, shape: type.shape!.map(() => null) };
    dtype ??= shapes.types[id]!.dtype;
    const producer = producerOf(index, id);
    for (const model of producer ? lookalikes(index, producer, id) : []) chain.add(model);
  }
  return { kind: 'tensor', dtype: dtype ?? 'float32', shape: [null] };
}
