/** Cuts a culprit out of both models, with the reference's values as its inputs. */
import { AppError } from '../../../base/errors.ts';
import type { DataType } from '../../../model/onnx/data-type.ts';
import { rawTensor, tensorInfo } from '../../../model/onnx/make.ts';
import type { TensorId } from '../../../model/onnx/model-index.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { extractSubgraph } from '../../../model/onnx/subgraph.ts';
import { readTensorBytes } from '../../../model/onnx/tensor-data.ts';
import { mapScopes, mapTensors } from '../../../model/onnx/walk.ts';
import { stepsBehind, type Plan, type Step } from '../../../runtime/stepwise/plan.ts';
import type { Stepper } from '../../../runtime/stepwise/stepper.ts';
import { relabel, tensorOf, type Value } from '../../../runtime/stepwise/value.ts';
import type { Counterparts } from './counterparts.ts';
import type { Feed } from './feed.ts';
import { computeTensors, tensorNamed } from './one-tensor.ts';

export interface CulpritPieces {
  readonly reference: Model;
  readonly other: Model;
  /** Both pieces call them `input0`, `input1` and so on. */
  readonly inputs: readonly Tensor[];
}

/** What a piece reads from the rest of its model. Sizes become constants, since an engine needs them to be. */
interface Port {
  readonly value: Value;
  readonly inputName: string | null;
}

export async function cutCulprit(
  { reference, other, inReference, inOther }: Counterparts,
  stepper: Stepper,
  { name: tensorName, inside = [] }: { name: string; inside?: readonly string[] },
  feed: Feed,
  onStep: (stepper: Stepper, step: Step) => void,
): Promise<CulpritPieces> {
  const result = tensorNamed(reference, tensorName);
  const otherResult = inOther.get(result);
  if (otherResult === undefined)
    throw new AppError('no-such-tensor', `The other model has no tensor that stands for "${tensorName}".`);
  const regionOf = (plan: Plan, end: TensorId, isShared: (id: TensorId) => boolean) => {
    const steps = stepsBehind(plan, [end], (id) => isShared(id) && plan.varying.has(id));
    const written = new Set(steps.flatMap(({ outputs }) => outputs));
    const read = steps
      .flatMap(({ inputs }) => inputs)
      .filter((id) => !written.has(id) && !plan.weights.has(id));
    return { steps, read };
  };
  const within = new Set(inside.map((name) => tensorNamed(reference, name)));
  const here = regionOf(reference, result, (id) => inOther.has(id) && !within.has(id));
  const there = regionOf(
    other,
    otherResult,
    (id) => inReference.has(id) && !within.has(inReference.get(id)!),
  );
  const read = [...new Set([...here.read, ...there.read.map((id) => inReference.get(id)!)])];
  const [expected, ...values] = (await computeTensors(stepper, [result, ...read], feed, onStep)) as [
    Value,
    ...Value[],
  ];

  const holdsSizes = ({ dtype, dims }: Value) => dtype === 'int64' && dims.length <= 1;
  let inputCount = 0;
  const ports = new Map(
    values.map((value, at): [TensorId, Port] => {
      const isInput = !holdsSizes(value) || values.every(holdsSizes);
      return [read[at]!, { value, inputName: isInput ? `input${inputCount++}` : null }];
    }),
  );
  const typeIn = (id: TensorId, { dtype }: Value) => other.types[id]!.dtype ?? dtype;
  const otherPorts = there.read.map((id): [TensorId, Port] => {
    const { value, inputName } = ports.get(inReference.get(id)!)!;
    return [id, { value: relabel(value, typeIn(id, value)), inputName }];
  });
  return {
    reference: piece(reference, here.steps, ports, result, expected.dtype, expected.dims.length),
    other: piece(
      other,
      there.steps,
      new Map(otherPorts),
      otherResult,
      typeIn(otherResult, expected),
      expected.dims.length,
    ),
    inputs: [...ports.values()].flatMap(({ value, inputName }) =>
      inputName ? tensorOf(inputName, value) : [],
    ),
  };
}

function piece(
  { index }: Plan,
  steps: readonly Step[],
  ports: ReadonlyMap<TensorId, Port>,
  result: TensorId,
  dtype: DataType,
  rank: number,
): Model {
  const nodes = steps.flatMap(({ node, helpers }) => [node, ...helpers]);
  const { model } = extractSubgraph(index, nodes, { outputs: [result] });
  const named = Array.from(ports, ([id, port]) => ({ name: index.tensors[id]!.name, ...port }));
  const graph = {
    ...model.graph,
    inputs: named.flatMap(({ value, inputName }) =>
      inputName ? tensorInfo(inputName, value.dtype, value.dims) : [],
    ),
    outputs: [
      tensorInfo(
        index.tensors[result]!.name,
        dtype,
        Array.from({ length: rank }, () => null),
      ),
    ],
    initializers: [
      ...model.graph.initializers,
      ...named.flatMap(({ name, value, inputName }) => (inputName ? [] : tensorOf(name, value))),
    ],
    valueInfo: [],
  };
  const renamed = new Map(named.map(({ name, inputName }) => [name, inputName]));
  const wired = mapScopes({ ...model, graph }, (scope) => ({
    ...scope,
    nodes: scope.nodes.map((node) => ({
      ...node,
      inputs: node.inputs.map((name) => renamed.get(name) ?? name),
    })),
  }));
  // The files that the weights lie in may be temporary.
  return mapTensors(wired, (tensor) =>
    tensor.storage.kind === 'external'
      ? rawTensor(tensor.name, tensor.dtype, tensor.dims, readTensorBytes(tensor))
      : tensor,
  );
}
