/**
 * From IR version 4, an initializer that is also listed as an input is only a default, which the caller may
 * replace. A rewrite must not build on its values.
 */
import { indexModel } from '../onnx/model-index.ts';
import type { Model } from '../onnx/model.ts';
import { inferShapes, type CustomOutputs } from '../shapes/infer.ts';
import { UNKNOWN, type InferredType } from '../shapes/types/inferred-type.ts';

/** The first IR version whose initializers need not be inputs too. */
const FREE_INITIALIZERS_IR = 4;

export function overridableInputs({ irVersion, graph }: Model): Set<string> {
  const weights = new Set(irVersion < FREE_INITIALIZERS_IR ? [] : graph.initializers.map(({ name }) => name));
  return new Set(graph.inputs.map(({ name }) => name).filter((name) => weights.has(name)));
}

/** No initializer is an input any more, so each is a constant. */
export function withConstantWeights(model: Model): Model {
  const { graph } = model;
  const weights = new Set(graph.initializers.map(({ name }) => name));
  const inputs = graph.inputs.filter(({ name }) => !weights.has(name));
  const irVersion = Math.max(model.irVersion, FREE_INITIALIZERS_IR);
  return { ...model, irVersion, graph: { ...graph, inputs } };
}

/** Lets an old model take new initializers. Its own were constants, although it had to list them as inputs. */
export function withFreeInitializers(model: Model): Model {
  return model.irVersion < FREE_INITIALIZERS_IR ? withConstantWeights(model) : model;
}

/** By TensorId: the types that hold whatever the caller passes in place of a default. */
export function typesForAnyInputs(model: Model, customOutputs?: CustomOutputs): readonly InferredType[] {
  const overridable = overridableInputs(model);
  if (overridable.size === 0) return inferShapes(indexModel(model), { customOutputs }).types;
  const initializers = model.graph.initializers.filter(({ name }) => !overridable.has(name));
  const open = indexModel({ ...model, graph: { ...model.graph, initializers } });
  const { types } = inferShapes(open, { customOutputs });
  return indexModel(model).tensors.map(
    ({ scope, name }) => types[open.scopes[scope]!.tensorsByName.get(name) ?? -1] ?? UNKNOWN,
  );
}
