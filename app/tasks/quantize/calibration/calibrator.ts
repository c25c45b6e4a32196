/** The caller's end of `calibration.worker.ts`. */
import { AppError } from '../../../base/errors.ts';
import { describeCrash } from '../../../base/process/outcome.ts';
import type { WorkerProcess } from '../../../base/process/worker-process.ts';
import type { Model } from '../../../model/onnx/model.ts';
import type { Batch, DataSet } from '../../../runtime/data/data-set.ts';
import { HANG_MS, runtimeHost } from '../../../runtime/onnx-runtime/runtime-worker.ts';
import { packTensors } from '../../../runtime/runner/packed-tensors.ts';
import { stageModel } from '../../../runtime/runner/stage-model.ts';
import type { ChannelTally } from './channel-tally.ts';
import type { PackedBatch, Requests, Trial, Watched } from './requests.ts';

export interface Observation {
  readonly tally: ChannelTally;
  /** In one sample, on average. */
  readonly elements: number;
}

interface Subject {
  readonly model: Model;
  readonly watched: readonly Watched[];
  /** The tensors whose error a trial measures. */
  readonly compared: readonly string[];
  readonly signal?: AbortSignal;
}

const pack = ({ inputs, samples, rows }: Batch): PackedBatch => ({ ...packTensors(inputs), samples, rows });

export class Calibrator {
  private constructor(
    private readonly process: WorkerProcess,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** Has a worker to itself, which ends with `work`. */
  static async of<Result>(
    { model, watched, compared, signal }: Subject,
    work: (calibrator: Calibrator) => Promise<Result>,
  ): Promise<Result> {
    using staged = await stageModel(model, signal);
    using host = runtimeHost('calibration');
    return await host.turn(signal, async (process) => {
      const calibrator = new Calibrator(process, signal);
      try {
        await calibrator.ask('open', { ...staged.source, watched, compared });
        return await work(calibrator);
      } finally {
        // Also after a failure, which would blame a half-written file for being damaged.
        await staged.confirm();
      }
    });
  }

  async addAll(data: DataSet, onFraction: (fraction: number) => void): Promise<void> {
    let done = 0;
    for await (const batch of data.batches({ signal: this.signal })) {
      onFraction(done / data.count);
      const spoiled = await this.ask('add', pack(batch));
      if (spoiled !== null)
        throw new AppError(
          'cannot-calibrate',
          `On ${data.sampleName(batch.samples[0]!)} of the data, "${spoiled}" holds NaN or an infinity before any conversion. No scale can be found from that.`,
        );
      done += batch.samples.length;
    }
  }

  /** Once for each watched tensor. Null if ONNX Runtime did not compute it. */
  async take(tensor: string, samples: number): Promise<Observation | null> {
    const answer = await this.ask('tally', { tensor });
    if (!answer) return null;
    // Each part of a message has a buffer to itself.
    const [bins, sums, peaks] = answer.arrays.map(({ buffer }) => buffer as ArrayBuffer);
    return {
      tally: {
        count: answer.count,
        bins: new Uint32Array(bins!),
        sums: new Float64Array(sums!),
        peaks: new Float32Array(peaks!),
      },
      elements: answer.elements / samples,
    };
  }

  async hold(data: DataSet): Promise<void> {
    for await (const batch of data.batches({ signal: this.signal })) await this.ask('hold', pack(batch));
  }

  errorOf(trial: Trial): Promise<number> {
    return this.ask('trial', trial);
  }

  private async ask<Name extends keyof Requests>(
    name: Name,
    body: Parameters<Requests[Name]>[0],
  ): Promise<ReturnType<Requests[Name]>> {
    const { value, crash } = await this.process.send<ReturnType<Requests[Name]>>(name, body, {
      hangMs: HANG_MS,
    });
    if (crash)
      throw new AppError('runtime-crashed', `ONNX Runtime ${describeCrash(crash)} during calibration.`);
    return value;
  }
}
