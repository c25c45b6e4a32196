/** Runs models in ONNX Runtime. A process of its own, since a run cannot be interrupted and may crash. */
import type * as Ort from 'onnxruntime-node';
import { endWithParent, serve } from '../../base/process/inside-worker.ts';
import type { DataType } from '../../model/onnx/data-type.ts';
import type { PackedTensors } from '../runner/packed-tensors.ts';
import type { Refusal } from '../runner/runner.ts';
import type { ModelSource } from '../runner/stage-model.ts';
import { loadRuntime, openSession, runtimeWords } from './open-session.ts';
import { ARRAYS } from './runtime-arrays.ts';

/** FP16 is passed as its bits. */
const INPUT_ARRAYS = { ...ARRAYS, float16: Uint16Array };

let ort: typeof Ort;
const sessions = new Map<number, Ort.InferenceSession>();

function toRuntime({ name, dtype, dims }: PackedTensors['tensors'][number], bytes: Uint8Array): Ort.Tensor {
  if (!(dtype in INPUT_ARRAYS))
    throw new Error(`input ${name} is ${dtype}, which its Node.js binding cannot pass`);
  const type = dtype as keyof typeof INPUT_ARRAYS;
  // Each part of a message has a buffer to itself.
  return new ort.Tensor(type, new INPUT_ARRAYS[type](bytes.buffer as ArrayBuffer), dims);
}

function bytesOf(name: string, { data }: Ort.Tensor): Uint8Array {
  if (!ArrayBuffer.isView(data)) throw new Error(`output ${name} holds strings`);
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

function refuse(stage: Refusal['stage'], lead: string, error: unknown): Refusal {
  return { stage, refusal: `${lead}: ${runtimeWords(error)}.` };
}

async function load(id: number, source: ModelSource): Promise<Refusal | object> {
  try {
    ort = await loadRuntime();
  } catch (error) {
    return refuse('missing', 'ONNX Runtime cannot be loaded', error);
  }
  try {
    sessions.set(id, await openSession(ort, source));
    return {};
  } catch (error) {
    return refuse('load', 'ONNX Runtime refuses the model', error);
  }
}

async function run(id: number, { tensors, bytes }: PackedTensors): Promise<Refusal | PackedTensors> {
  const session = sessions.get(id)!;
  try {
    const inputs = tensors.flatMap((input, at) =>
      session.inputNames.includes(input.name) ? [[input.name, toRuntime(input, bytes[at]!)] as const] : [],
    );
    const results = await session.run(Object.fromEntries(inputs), { logSeverityLevel: 4 });
    const outputs = session.outputNames.map((name) => [name, results[name]!] as const);
    return {
      tensors: outputs.map(([name, { type, dims }]) => ({ name, dtype: type as DataType, dims })),
      bytes: outputs.map(([name, output]) => bytesOf(name, output)),
    };
  } catch (error) {
    return refuse('run', 'ONNX Runtime cannot run the model', error);
  }
}

async function release(id: number): Promise<void> {
  await sessions.get(id)?.release();
  sessions.delete(id);
}

endWithParent();
serve(({ name, body }) => {
  const request = body as { id: number } & ModelSource & PackedTensors;
  return { load, run, release }[name]!(request.id, request);
});
