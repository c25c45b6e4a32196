/** Quantises small models with seeded data, and looks at what was written. */
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { elementCount } from '../../app/model/onnx/data-type.ts';
import { makeTensor } from '../../app/model/onnx/make.ts';
import type { Model, Node, Tensor } from '../../app/model/onnx/model.ts';
import { readNumbers } from '../../app/model/onnx/tensor-data.ts';
import type { DataSet } from '../../app/runtime/data/data-set.ts';
import { dataSetOf } from '../../app/runtime/data/sample-source.ts';
import { seededRandom } from '../../app/runtime/data/seeded-inputs.ts';
import { OnnxRuntime } from '../../app/runtime/onnx-runtime/onnx-runtime.ts';
import { defaultInstallation } from '../../app/runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain } from '../../app/runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../app/runtime/tensorrt/worker-client.ts';
import { checkModel } from '../../app/tasks/check/check-model.ts';
import { quantize, type QuantizeOptions } from '../../app/tasks/quantize/quantize.ts';
import type { Check } from '../../app/tasks/quantize/refusals.ts';

export function samples(count: number, make: (sample: number) => Tensor[]): DataSet {
  return dataSetOf({
    place: 'the test',
    count,
    stacking: null,
    async *read(wanted) {
      for (const sample of wanted) yield make(sample);
    },
  });
}

/** Bell-shaped noise. `shape` may change each element, given its position. */
export function noise(
  seed: number,
  dims: number[],
  shape = (value: number, _at: number) => value,
  name = 'input0',
): Tensor {
  const random = seededRandom(seed, name);
  const values = Array.from({ length: elementCount(dims) }, (_, at) =>
    shape(2 * (random() + random() + random()) - 3, at),
  );
  return makeTensor(name, 'float32', dims, values);
}

export function quantizeBench() {
  const runtime = new OnnxRuntime();
  const toolchain = makeToolchain(defaultInstallation());
  const worker = new TensorRTWorker(toolchain);
  afterAll(() => [runtime, worker].forEach((each) => each[Symbol.dispose]()));
  const check: Check = (model, depth) =>
    checkModel(model, { modelPath: join(tmpdir(), 'model.onnx'), toolchain, worker, ...depth });

  return async (given: Model, { builds, ...options }: QuantizeOptions & { builds?: boolean }) => {
    const { model, report } = await quantize(given, options, { runtime, check: builds ? check : undefined });
    const { nodes, initializers } = model.graph;
    const named = (name: string) => nodes.find((node) => node.name === name)!;
    const producer = (node: Node, position = 0) =>
      nodes.find(({ outputs }) => outputs.includes(node.inputs[position]!));
    const stored = (node: Node, position: number) =>
      initializers.find(({ name }) => name === node.inputs[position])!;
    return {
      model,
      report,
      named,
      producer,
      stored,
      withOp: (op: string) => nodes.filter((node) => node.op === op),
      choiceOf: (name: string) => report.nodes.find((node) => node.name === name)!,
      /** The scale of the DequantizeLinear that gives a node this input. */
      scaleOf: (name: string, position = 0) => readNumbers(stored(producer(named(name), position)!, 1))[0]!,
    };
  };
}
