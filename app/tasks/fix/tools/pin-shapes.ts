import { AppError } from '../../../base/errors.ts';
import { wholeModelChange, type Change } from '../../../model/edit/change.ts';
import { indexModel, MAIN_SCOPE } from '../../../model/onnx/model-index.ts';
import type { Dim, Model, ValueInfo } from '../../../model/onnx/model.ts';
import { mapScopes } from '../../../model/onnx/walk.ts';
import { inferShapes, type CustomOutputs } from '../../../model/shapes/infer.ts';
import { dimName, isSize } from '../../../model/shapes/types/inferred-type.ts';
import { describeShape } from '../../../runtime/profiles/profile.ts';
import { unknownInputMessage } from '../../../runtime/profiles/validate-profile.ts';
import type { InputShape } from '../contract.ts';
import type { FixInfo } from '../definition/fix-info.ts';
import type { Prover } from '../proof/prover.ts';
import { tryChange, type Attempt, type ProofPolicy } from '../try-change.ts';

const INFO: FixInfo = {
  id: 'pin-shapes',
  title: 'Pin the input shapes',
  description: 'The model takes inputs of these sizes only, and needs no profile for them.',
  label: 'changes-interface',
};

function refuse(message: string): never {
  throw new AppError('bad-shape', message);
}

function shapeOf({ type }: ValueInfo): readonly Dim[] | null {
  return type?.kind === 'tensor' ? type.shape : null;
}

function withShape(info: ValueInfo, shape: readonly Dim[] | null | undefined): ValueInfo {
  if (!shape || info.type?.kind !== 'tensor' || shape.join() === info.type.shape?.join()) return info;
  return { ...info, type: { kind: 'tensor', dtype: info.type.dtype, shape } };
}

/** The size of each named dimension, once the shapes are found to suit the inputs. */
function bindNames(inputs: readonly ValueInfo[], shapes: readonly InputShape[]): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const { name, dims } of shapes) {
    const declared = shapeOf(
      inputs.find((input) => input.name === name) ?? refuse(unknownInputMessage(name, inputs)),
    );
    if (!dims.every((dim, axis) => isSize(dim) && (dim > 0 || declared?.[axis] === 0)))
      refuse(`The sizes of ${name} must be whole numbers, 1 or more.`);
    const fits = (dim: Dim, axis: number) => typeof dim !== 'number' || dim < 0 || dim === dims[axis];
    if (declared && (declared.length !== dims.length || !declared.every(fits))) {
      refuse(`Input ${name} is ${describeShape(declared)}, which ${describeShape(dims)} does not fit.`);
    }
    declared?.map(dimName).forEach((dim, axis) => {
      if (dim === null) return;
      const [size, earlier] = [dims[axis]!, sizes.get(dim)];
      if (earlier !== undefined && earlier !== size)
        refuse(`The dimension ${dim} cannot be both ${earlier} and ${size}.`);
      sizes.set(dim, size);
    });
  }
  return sizes;
}

/** A named dimension is pinned wherever it occurs, and the outputs get the sizes that follow. */
export function pinShapes(
  model: Model,
  shapes: readonly InputShape[],
  customOutputs?: CustomOutputs,
): Change {
  const index = indexModel(model);
  const names = new Set(index.scopes[MAIN_SCOPE]!.inputs.map((id) => index.tensors[id]!.name));
  const sizes = bindNames(
    model.graph.inputs.filter(({ name }) => names.has(name)),
    shapes,
  );
  const bound = (info: ValueInfo) =>
    withShape(
      info,
      shapeOf(info)?.map((dim) => sizes.get(String(dim)) ?? dim),
    );
  const inputs = model.graph.inputs.map((info) =>
    bound(withShape(info, shapes.find(({ name }) => name === info.name)?.dims)),
  );
  const changed = inputs.filter((info, position) => info !== model.graph.inputs[position]);
  if (changed.length === 0) refuse('The inputs have these shapes already.');

  const pinned = mapScopes({ ...model, graph: { ...model.graph, inputs } }, (scope) => ({
    ...scope,
    valueInfo: scope.valueInfo.map(bound),
  }));
  const pinnedIndex = indexModel(pinned);
  const { types, conflicts } = inferShapes(pinnedIndex, { ignoreDeclared: true, customOutputs });
  const open = inferShapes(index, { customOutputs });
  const earlier = new Set(open.conflicts.map(({ node }) => node));
  const conflict = conflicts.find(
    ({ node, kind, conditional }) => kind === 'shape' && !conditional && !earlier.has(node),
  );
  if (conflict) refuse(`The model does not work at these sizes. ${conflict.message}`);
  const outputs = pinned.graph.outputs.map((info, position) => {
    const inferred = types[pinnedIndex.scopes[MAIN_SCOPE]!.outputs[position]!]?.shape;
    return withShape(
      info,
      shapeOf(info)?.map((dim, axis) => (typeof inferred?.[axis] === 'number' ? inferred[axis] : dim)),
    );
  });
  const sentences = changed.map((info) => `Input ${info.name} becomes ${describeShape(shapeOf(info)!)}.`);
  return wholeModelChange({ ...pinned, graph: { ...pinned.graph, outputs } }, sentences, {
    narrowsInputs: true,
    types: open.types,
  });
}

export function tryPinning(
  prover: Prover,
  before: Model,
  shapes: readonly InputShape[],
  { customOutputs, ...policy }: ProofPolicy & { readonly customOutputs?: CustomOutputs } = {},
): Promise<Attempt> {
  return tryChange(prover, INFO, before, pinShapes(before, shapes, customOutputs), policy);
}
