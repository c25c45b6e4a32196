import { randomUUID } from 'node:crypto';
import { AppError } from '../../base/errors.ts';
import { makeTensor } from '../../model/onnx/make.ts';
import type { Tensor } from '../../model/onnx/model.ts';
import { readNumbers } from '../../model/onnx/tensor-data.ts';
import { packTensors, unpackTensors } from '../runner/packed-tensors.ts';
import type { Runner, RunResult } from '../runner/runner.ts';
import type { EngineFacts } from './engine/engine.ts';
import { chooseProfile, engineInputName } from './engine/network-inputs.ts';
import { describeCrash, type Outcome } from './library/outcome.ts';
import type { TensorRTWorker } from './worker-client.ts';
import type { EngineTimes, LoadRequest } from './worker/engine-requests.ts';

/** A Loop may never end on seeded inputs. */
const HANG_MS = 300_000;

/** An engine on a GPU. For further outputs, build it from `withOutputs(model, names)`. */
export class EngineRunner implements Runner {
  private readonly load: LoadRequest;
  private facts: EngineFacts | null = null;

  constructor(
    private readonly worker: TensorRTWorker,
    engine: LoadRequest,
  ) {
    this.load = { ...engine, keepAs: randomUUID() };
  }

  /** Throws `engine-unloadable` or `run-failed`. */
  async describe(signal?: AbortSignal): Promise<EngineFacts> {
    const options = { signal, hangMs: HANG_MS };
    return (this.facts ??= valueOf(await this.worker.request('describeEngine', this.load, options)));
  }

  /** In the first profile that admits the inputs, which have the model's names and types. */
  async run(inputs: readonly Tensor[], signal?: AbortSignal): Promise<RunResult> {
    try {
      const request = await this.request(inputs, signal);
      const outcome = await this.worker.request('runEngine', request, { signal, hangMs: HANG_MS });
      return { outputs: unpackTensors(valueOf(outcome)) };
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
      return { stage: this.facts ? 'run' : 'load', refusal: error.message };
    }
  }

  /** Runs the inputs many times, for a second or two. Throws as `describe` does, and `bad-input`. */
  async time(inputs: readonly Tensor[], signal?: AbortSignal): Promise<EngineTimes> {
    const request = await this.request(inputs, signal);
    return valueOf(await this.worker.request('timeEngine', request, { signal, hangMs: HANG_MS }));
  }

  [Symbol.dispose](): void {
    // This fails only if the process is being killed, which frees the engine too.
    if (this.worker.pid) this.worker.request('releaseEngine', this.load).catch(() => {});
  }

  /** Under the engine's names and in its types: TensorRT takes a double as a float. */
  private async request(inputs: readonly Tensor[], signal?: AbortSignal) {
    const facts = await this.describe(signal);
    const ports = facts.tensors.filter((tensor) => tensor.isInput);
    const given = inputs.flatMap((tensor) => {
      const port = ports.find(({ name }) => name === engineInputName(ports, tensor.name));
      if (!port) return [];
      const asked = port.isShapeTensor ? [...readNumbers(tensor)] : tensor.dims;
      return { name: tensor.name, port, tensor, asked };
    });
    const feed = given.map(({ port, tensor }) =>
      port.dtype === tensor.dtype
        ? { ...tensor, name: port.name }
        : makeTensor(port.name, port.dtype, tensor.dims, readNumbers(tensor)),
    );
    return { ...this.load, ...packTensors(feed), profile: chooseProfile(facts, given) };
  }
}

function valueOf<T>({ value, crash }: Outcome<T>): T {
  if (!crash) return value;
  const doing = crash.stage === 'run' ? 'ran' : 'loaded';
  throw new AppError('run-failed', `TensorRT ${describeCrash(crash)} while it ${doing} the engine.`);
}
