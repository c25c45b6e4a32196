import { fork, type ChildProcess } from 'node:child_process';
import { dirname, resolve as resolvePath } from 'node:path';
import { distPath, workerNode } from '../../base/paths.ts';
import { rawTensor } from '../../model/onnx/make.ts';
import type { Model, Tensor } from '../../model/onnx/model.ts';
import { readTensorBytes } from '../../model/onnx/tensor-data.ts';
import { encodeForParser } from '../../model/onnx/write-model.ts';
import type { RawTensor, Refusal, RuntimeReply, RuntimeRequest } from './runtime-protocol.ts';

export type RunResult = { readonly outputs: readonly Tensor[] } | Refusal;

export interface RunOptions {
  readonly signal?: AbortSignal;
  /** Tensors of the top-level graph to return after the model's own outputs. */
  readonly extraOutputs?: readonly string[];
}

/** ONNX Runtime 1.31 refuses a later number outright, though the versions since only add element types. */
const NEWEST_IR_VERSION = 13;

/** A Loop that never ends on the chosen inputs must not hang a command. */
const TIME_LIMIT_MINUTES = 10;

/** ONNX Runtime on the CPU, in a child process that starts on first use and is reused. Dispose of it when done. */
export class OnnxRuntime implements Disposable {
  private child: ChildProcess | null = null;
  private queue: Promise<unknown> = Promise.resolve();

  /**
   * Loads the model once and gives one result per feed. A runtime that is missing, refuses or crashes is a
   * result too; only cancellation throws. Large weights are read from beside `modelPath`, not copied.
   */
  run(
    model: Model,
    modelPath: string,
    feeds: readonly (readonly Tensor[])[],
    { signal, extraOutputs = [] }: RunOptions = {},
  ): Promise<RunResult[]> {
    const result = this.queue.then(async () => {
      signal?.throwIfAborted();
      const request = {
        model: encodeForParser(forRuntime(model, extraOutputs), modelPath),
        folder: dirname(resolvePath(modelPath)),
        feeds: feeds.map((feed) => feed.map(toRaw)),
      };
      const reply = await this.exchange(request, signal);
      return reply.map((run) => ('outputs' in run ? { outputs: run.outputs.map(fromRaw) } : run));
    });
    this.queue = result.catch(() => {});
    return result;
  }

  [Symbol.dispose](): void {
    this.child?.kill('SIGKILL');
    this.child = null;
  }

  private start(): ChildProcess {
    const child = fork(distPath('onnx-runtime.worker.js'), {
      execPath: workerNode(),
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      env: { ...process.env, ALLOW_RELEASED_ONNX_OPSET_ONLY: '0' },
    });
    const forget = () => {
      if (this.child === child) this.child = null;
    };
    return child.on('exit', forget).on('error', forget);
  }

  private exchange(request: RuntimeRequest, signal?: AbortSignal): Promise<RuntimeReply> {
    signal?.throwIfAborted();
    const child = (this.child ??= this.start());
    return new Promise((resolve, reject) => {
      const stopListening = () => {
        clearTimeout(timer);
        child.off('message', onReply).off('exit', onExit).off('error', onError);
        signal?.removeEventListener('abort', onAbort);
      };
      const onReply = (reply: RuntimeReply) => {
        stopListening();
        resolve(reply);
      };
      const giveUp = (refusal: string) => {
        this[Symbol.dispose]();
        onReply(request.feeds.map(() => ({ stage: 'load', refusal })));
      };
      const onExit = (code: number | null, killedBy: string | null) =>
        giveUp(`ONNX Runtime crashed on the model (${killedBy ?? `exit code ${code}`}).`);
      const onError = (error: Error) => giveUp(`ONNX Runtime's process failed: ${error.message}.`);
      const onAbort = () => {
        stopListening();
        this[Symbol.dispose]();
        reject(signal?.reason);
      };
      const timer = setTimeout(
        () => giveUp(`ONNX Runtime did not finish within ${TIME_LIMIT_MINUTES} minutes.`),
        TIME_LIMIT_MINUTES * 60_000,
      );
      signal?.addEventListener('abort', onAbort);
      child.on('message', onReply).on('exit', onExit).on('error', onError).send(request);
    });
  }
}

function forRuntime(model: Model, names: readonly string[]): Model {
  const { graph } = model;
  const added = [...new Set(names)].filter((name) => !graph.outputs.some((output) => output.name === name));
  const outputs = [...graph.outputs, ...added.map((name) => ({ name }))];
  return { ...model, irVersion: Math.min(model.irVersion, NEWEST_IR_VERSION), graph: { ...graph, outputs } };
}

function toRaw(tensor: Tensor): RawTensor {
  return { name: tensor.name, dtype: tensor.dtype, dims: tensor.dims, bytes: readTensorBytes(tensor) };
}

function fromRaw({ name, dtype, dims, bytes }: RawTensor): Tensor {
  return rawTensor(name, dtype, dims, bytes);
}
