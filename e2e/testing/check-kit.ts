/** Short ways to write a small model and to ask the real TensorRT about it. */
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import type { DataType } from '../../app/model/onnx/data-type.ts';
import {
  makeGraph,
  makeModel,
  makeNode,
  makeTensor,
  tensorInfo,
  type AttributeInput,
} from '../../app/model/onnx/make.ts';
import { indexModel } from '../../app/model/onnx/model-index.ts';
import type { Dim, Graph, Model, Node, Tensor, ValueInfo } from '../../app/model/onnx/model.ts';
import { inferShapes } from '../../app/model/shapes/infer.ts';
import { defaultInstallation } from '../../app/runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain } from '../../app/runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../app/runtime/tensorrt/worker-client.ts';
import { checkModel, type CheckOptions } from '../../app/tasks/check/check-model.ts';
import { checkReport, type CheckReport, type ReportedNode } from '../../app/tasks/check/report.ts';

/** `op('relu', 'Relu', 'x')` is named after its first output. A domain goes before the operator: `my.ops:Thing`. */
export function op(
  outputs: string,
  operator: string,
  inputs: string,
  attributes: Record<string, AttributeInput> = {},
): Node {
  const names = (list: string) => (list ? list.split(/, ?/) : []);
  const [name = '', domain = ''] = operator.split(':').reverse();
  return makeNode(name, names(inputs), names(outputs), attributes, {
    name: names(outputs).find(Boolean) ?? '',
    domain,
  });
}

export const f32 = (name: string, ...shape: Dim[]): ValueInfo => tensorInfo(name, 'float32', shape);
export const output = (name: string, dtype: DataType = 'float32'): ValueInfo => tensorInfo(name, dtype);
export const ints = (name: string, ...values: number[]): Tensor =>
  makeTensor(name, 'int64', [values.length], values);
export const ones = (name: string, ...dims: number[]): Tensor => makeTensor(name, 'float32', dims, 1);

/** Unless told otherwise, it takes `x`, a float32 [1, 4, 8, 8], and returns what its last node gives. */
export function model(
  nodes: readonly Node[],
  parts: Partial<Graph> = {},
  fields: Parameters<typeof makeModel>[1] = {},
): Model {
  return makeModel({ ...body(nodes), inputs: [f32('x', 1, 4, 8, 8)], ...parts }, fields);
}

export function body(nodes: readonly Node[], parts: Partial<Graph> = {}): Graph {
  return makeGraph({ nodes, outputs: [output(nodes.at(-1)?.outputs[0] ?? 'x')], ...parts });
}

/** Three turns over the state `x`, which the body sees as `state`. */
export function loop(name: string, nodes: readonly Node[], start = 'x', state = 'state'): Node[] {
  const [count, go] = [`${name}.count`, `${name}.go`];
  const inputs = [tensorInfo(`${name}.i`, 'int64', []), tensorInfo(`${name}.on`, 'bool', []), output(state)];
  const graph = body([op(`${name}.next`, 'Identity', `${name}.on`), ...nodes], { inputs });
  return [
    op(count, 'Constant', '', { value: makeTensor('', 'int64', [], 3) }),
    op(go, 'Constant', '', { value: makeTensor('', 'bool', [], 1) }),
    op(name, 'Loop', `${count}, ${go}, ${start}`, {
      body: { ...graph, outputs: [output(`${name}.next`, 'bool'), ...graph.outputs] },
    }),
  ];
}

/** An If whose condition depends on the values of `x`. */
export function branch(name: string, then: readonly Node[], otherwise: readonly Node[]): Node[] {
  return [
    op(`${name}.sum`, 'ReduceSum', 'x', { keepdims: 0 }),
    op(`${name}.if`, 'Cast', `${name}.sum`, { to: 9 }),
    op(name, 'If', `${name}.if`, { then_branch: body(then), else_branch: body(otherwise) }),
  ];
}

export interface Checked extends CheckReport {
  /** Each blocker's rule, by the name of its node, or else of its tensor. */
  readonly blamed: Record<string, string>;
  readonly explanations: string;
  node(name: string): ReportedNode;
}

/** One worker serves all the tests of a file. */
export function checker(): (model: Model, options?: Partial<CheckOptions>) => Promise<Checked> {
  const toolchain = makeToolchain(defaultInstallation());
  const worker = new TensorRTWorker(toolchain);
  afterAll(() => worker.dispose());
  return async (given, options) => {
    const index = indexModel(given);
    const result = await checkModel(given, {
      modelPath: join(tmpdir(), 'model.onnx'),
      toolchain,
      worker,
      ...options,
    });
    const report = checkReport('model.onnx', index, result, inferShapes(index));
    return {
      ...report,
      blamed: Object.fromEntries(
        report.blockers.map(({ node, tensors, rule }) => [node?.name ?? tensors[0] ?? '', rule]),
      ),
      explanations: report.blockers.map(({ explanation }) => explanation).join('\n'),
      node: (name) => report.nodes!.find((node) => node.name === name)!,
    };
  };
}
