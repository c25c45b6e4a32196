/** The caller's end of `values.worker.ts`. */
import { AppError } from '../../../base/errors.ts';
import { describeCrash } from '../../../base/process/outcome.ts';
import type { WorkerProcess } from '../../../base/process/worker-process.ts';
import { findWeightFaults } from '../../../model/onnx/external-data.ts';
import { ModelFileError } from '../../../model/onnx/file-fault.ts';
import type { Model, Tensor } from '../../../model/onnx/model.ts';
import { heldFileOf } from '../../../model/onnx/opening.ts';
import { payloadRange } from '../../../model/onnx/tensor-data.ts';
import { allTensors } from '../../../model/onnx/walk.ts';
import type { Batch, DataSet } from '../../../runtime/data/data-set.ts';
import { HANG_MS, runtimeHost } from '../../../runtime/onnx-runtime/runtime-worker.ts';
import { packTensors } from '../../../runtime/runner/packed-tensors.ts';
import { stageModel, type StagedModel } from '../../../runtime/runner/stage-model.ts';
import type { RunProgress } from './contract.ts';
import type { PackedFeed, Requests } from './requests.ts';
import type { Readings } from './stretches.ts';

export interface RunOptions {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: RunProgress) => void;
}

/** The part of the whole progress that one request fills. */
interface Phase {
  readonly text: string;
  readonly from: number;
  readonly to: number;
}

/** The worker reads these by their paths for as long as it runs, so a new export would mix two models. */
async function filesInPlace(models: readonly Model[]): Promise<string[]> {
  const ranges = models.flatMap(allTensors).flatMap((tensor) => payloadRange(tensor) ?? []);
  const paths: string[] = [];
  for (const file of new Set(ranges.map(heldFileOf)))
    if (await file?.isAt(file.realPath)) paths.push(file!.path);
  return paths;
}

/** A change also replaces a failure of `work`, which would blame the half-written file for being damaged. */
async function whileFilesStay<Result>(
  models: readonly Model[],
  work: () => Promise<Result>,
): Promise<Result> {
  const files = await filesInPlace(models);
  return work().finally(async () => {
    const remaining = await filesInPlace(models);
    const changed = files.find((path) => !remaining.includes(path));
    if (changed)
      throw new AppError('model-changed', `${changed} changed on disk during the run. Open the model again.`);
  });
}

export class ValuesRun {
  constructor(
    private readonly process: WorkerProcess,
    private readonly data: DataSet,
    private readonly options: RunOptions,
  ) {}

  /** Has a worker to itself, which ends with `work`. */
  static async of<Result>(
    models: readonly Model[],
    data: DataSet,
    options: RunOptions,
    work: (run: ValuesRun) => Promise<Result>,
  ): Promise<Result> {
    const [fault] = models.flatMap((model) => findWeightFaults(model));
    if (fault) throw new ModelFileError(fault);
    const staged: StagedModel[] = [];
    try {
      using host = runtimeHost('values');
      return await host.turn(options.signal, (process) =>
        whileFilesStay(models, async () => {
          for (const model of models) staged.push(await stageModel(model, options.signal));
          const run = new ValuesRun(process, data, options);
          const body = {
            models: staged.map(({ source }) => source.model),
            paths: staged.map(({ source }) => source.modelPath),
            keepsWeights: data.count > 1,
          };
          await run.ask('open', body, { text: 'Preparing the run', from: 0, to: 0 });
          return work(run);
        }),
      );
    } finally {
      for (const model of staged) model[Symbol.dispose]();
    }
  }

  async ask<Name extends keyof Requests>(
    name: Name,
    body: Parameters<Requests[Name]>[0],
    { text, from, to }: Phase,
  ): Promise<ReturnType<Requests[Name]>> {
    const onEvent = (done: unknown) =>
      this.options.onProgress?.({ text, fraction: from + (to - from) * Number(done) });
    this.options.signal?.throwIfAborted();
    onEvent(0);
    const { value, crash } = await this.process.send<ReturnType<Requests[Name]>>(name, body, {
      onEvent,
      hangMs: HANG_MS,
    });
    if (!crash) return value;
    const place = [
      crash.stage !== name && ` at ${crash.stage}`,
      'label' in body && ` on ${String(body.label)}`,
    ];
    throw new AppError(
      'runtime-crashed',
      `ONNX Runtime ${describeCrash(crash)}${place.filter(Boolean).join('')}.`,
    );
  }

  async *feeds(): AsyncGenerator<PackedFeed> {
    for await (const batch of this.data.batches({ signal: this.options.signal })) yield this.pack(batch);
  }

  /** Streams the data through the models. Returns the phase that is left, which is about one sample's work. */
  async addAll(): Promise<Phase> {
    const { count } = this.data;
    let done = 0;
    for await (const feed of this.feeds()) {
      const text = count === 1 ? 'Running the model' : `Running sample ${done + 1} of ${count}`;
      await this.ask('add', feed, {
        text,
        from: done / (count + 1),
        to: (done += feed.samples.length) / (count + 1),
      });
    }
    return { text: 'Reading the weights', from: count / (count + 1), to: 1 };
  }

  /** `exposed` are an engine's tensors for this batch, under the reference's names. */
  readStretches(batch: Batch, exposed: readonly Tensor[]): Promise<Readings> {
    const feed = this.pack({ ...batch, inputs: [...batch.inputs, ...exposed] });
    return this.ask('stretches', { ...feed, exposed: exposed.length }, { text: 'Comparing', from: 0, to: 1 });
  }

  private pack({ inputs, samples, rows }: Batch): PackedFeed {
    const names = [...new Set([samples[0]!, samples.at(-1)!])].map((sample) => this.data.sampleName(sample));
    return { ...packTensors(inputs), samples, rows, label: names.join(' to ') };
  }
}
