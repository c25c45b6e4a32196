/** The samples that no converter saw, with the outputs that ONNX Runtime gives for them in FP32. */
import { indexModel, MAIN_SCOPE } from '../../app/model/onnx/model-index.ts';
import type { Model, Tensor } from '../../app/model/onnx/model.ts';
import { readModel } from '../../app/model/onnx/read-model.ts';
import { readNumbers } from '../../app/model/onnx/tensor-data.ts';
import { inferShapes } from '../../app/model/shapes/infer.ts';
import type { Batch } from '../../app/runtime/data/data-set.ts';
import { openData } from '../../app/runtime/data/open-data.ts';
import { ErrorMeter, wholeStretches } from '../../app/runtime/measure/error-meter.ts';
import { Padding } from '../../app/runtime/measure/padding.ts';
import { OnnxRuntime } from '../../app/runtime/onnx-runtime/onnx-runtime.ts';
import type { Runner } from '../../app/runtime/runner/runner.ts';
import type { Subject } from './converters.ts';

const BATCH_SIZE = 32;

export class TestSet {
  private expected: Promise<Tensor[]> | undefined;

  private constructor(
    private readonly model: Model,
    readonly batches: readonly Batch[],
  ) {}

  static async open({ model: path, test }: Subject): Promise<TestSet> {
    const { model } = await readModel(path);
    const data = await openData(model, { path: test });
    const batches: Batch[] = [];
    for await (const batch of data.batches({ batchSize: BATCH_SIZE })) batches.push(batch);
    return new TestSet(model, batches);
  }

  /** An optimization profile of exactly one batch. */
  get shapesFlag(): string {
    return `--optShapes=${this.batches[0]!.inputs.map(({ name, dims }) => `${name}:${dims.join('x')}`).join(',')}`;
  }

  /** Of the model's first output, padding left out. */
  async errorOf(engine: Runner): Promise<number> {
    const expected = await (this.expected ??= this.reference());
    const actual = await this.outputsOf(engine);
    const index = indexModel(this.model);
    const { types } = inferShapes(index);
    const typeOf = (name: string) => types[index.scopes[MAIN_SCOPE]!.tensorsByName.get(name)!];
    const meter = new ErrorMeter();
    this.batches.forEach(({ inputs, samples }, at) => {
      const { name, dims } = expected[at]!;
      const numbers = readNumbers(expected[at]!);
      const stretches =
        Padding.of(inputs, typeOf)?.stretchesOf(dims, typeOf(name)) ??
        wholeStretches(dims, numbers.length, samples.length);
      meter.add(numbers, readNumbers(actual[at]!), stretches, samples[0]!);
    });
    return meter.result.error;
  }

  private async reference(): Promise<Tensor[]> {
    using runtime = new OnnxRuntime();
    using runner = await runtime.load(this.model);
    return await this.outputsOf(runner);
  }

  private async outputsOf(runner: Runner): Promise<Tensor[]> {
    const outputs: Tensor[] = [];
    for (const { inputs } of this.batches) {
      const result = await runner.run(inputs);
      if ('refusal' in result) throw new Error(result.refusal);
      outputs.push(result.outputs.find(({ name }) => name === this.model.graph.outputs[0]!.name)!);
    }
    return outputs;
  }
}
