import { describeCrash } from '../../base/process/outcome.ts';
import type { WorkerHost } from '../../base/process/worker-host.ts';
import type { WorkerProcess } from '../../base/process/worker-process.ts';
import { findWeightFaults } from '../../model/onnx/external-data.ts';
import type { Model, Tensor } from '../../model/onnx/model.ts';
import { packTensors, unpackTensors, type PackedTensors } from '../runner/packed-tensors.ts';
import { withOutputs, type Refusal, type Runner, type RunResult } from '../runner/runner.ts';
import { stageModel } from '../runner/stage-model.ts';
import { withLateWeights } from './late-weights.ts';
import { atRuntimeOpset } from './newer-opsets.ts';
import { HANG_MS, NEWEST_IR_VERSION, runtimeHost } from './runtime-worker.ts';

export interface RunOptions {
  readonly signal?: AbortSignal;
  /** Tensors of the top-level graph to return after the model's own outputs. */
  readonly extraOutputs?: readonly string[];
}

/** ONNX Runtime on the CPU, in a child process that starts on first use and is reused. Dispose of it when done. */
export class OnnxRuntime implements Disposable {
  private lastId = 0;
  private readonly host = runtimeHost('onnx-runtime');

  /** Several models can be loaded at once. Their runs take turns. */
  load(model: Model): Runner {
    return new SessionRunner(this.host, ++this.lastId, model);
  }

  /** One result for each of a few feeds. */
  async run(
    model: Model,
    feeds: readonly (readonly Tensor[])[],
    { signal, extraOutputs = [] }: RunOptions = {},
  ): Promise<RunResult[]> {
    using runner = this.load(withOutputs(model, extraOutputs));
    const results: RunResult[] = [];
    for (const feed of feeds) results.push(await runner.run(feed, signal));
    return results;
  }

  [Symbol.dispose](): void {
    this.host[Symbol.dispose]();
  }
}

class SessionRunner implements Runner {
  /** A cancel, or another model's crash, takes the session along with the process. */
  private loadedIn: WorkerProcess | null = null;
  /** What no other inputs would change. */
  private refusal: Refusal | null = null;
  private readonly held: Disposable[] = [];

  constructor(
    private readonly host: WorkerHost,
    private readonly id: number,
    private readonly model: Model,
  ) {}

  run(inputs: readonly Tensor[], signal?: AbortSignal): Promise<RunResult> {
    return this.host.turn(signal, async (process) => {
      if (!this.refusal && this.loadedIn !== process) await this.load(process, signal);
      const answer = this.refusal ?? (await this.ask<PackedTensors>(process, 'run', packTensors(inputs)));
      return 'refusal' in answer ? answer : { outputs: unpackTensors(answer) };
    });
  }

  [Symbol.dispose](): void {
    for (const staged of this.held.splice(0)) staged[Symbol.dispose]();
    if (!this.loadedIn?.alive) return;
    // This fails only if the process is being killed, which frees the session too.
    this.host.turn(undefined, (process) => this.ask(process, 'release', {})).catch(() => {});
  }

  private async load(process: WorkerProcess, signal?: AbortSignal): Promise<void> {
    const irVersion = Math.min(this.model.irVersion, NEWEST_IR_VERSION);
    const staged = await stageModel({ ...withLateWeights(atRuntimeOpset(this.model)), irVersion }, signal);
    this.held.push(staged);
    const answer = await this.ask<object>(process, 'load', staged.source);
    if (!('refusal' in answer)) return void (this.loadedIn = process);
    const [fault] = findWeightFaults(this.model);
    this.refusal = fault ? { stage: 'load', refusal: fault.explanation } : answer;
  }

  private async ask<Value>(process: WorkerProcess, name: string, body: object): Promise<Value | Refusal> {
    const request = { ...body, id: this.id };
    const { value, crash } = await process.send<Value | Refusal>(name, request, { hangMs: HANG_MS });
    if (!crash) return value;
    return (this.refusal = { stage: 'load', refusal: `ONNX Runtime ${describeCrash(crash)} on the model.` });
  }
}
