/** Runs models in ONNX Runtime. A process of its own, since a run cannot be interrupted and may crash. */
import type * as Ort from 'onnxruntime-node';
import type { DataType } from '../../model/onnx/data-type.ts';
import type { RawTensor, Refusal, RuntimeReply, RuntimeRequest } from './runtime-protocol.ts';

const ARRAYS = {
  float32: Float32Array,
  float64: Float64Array,
  float16: Uint16Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
};

function toRuntime(ort: typeof Ort, { name, dtype, dims, bytes }: RawTensor): Ort.Tensor {
  if (!(dtype in ARRAYS)) throw new Error(`input ${name} is ${dtype}, which its Node.js binding cannot pass`);
  const type = dtype as keyof typeof ARRAYS;
  // The copy aligns the elements.
  return new ort.Tensor(type, new ARRAYS[type](new Uint8Array(bytes).buffer), dims);
}

function fromRuntime(name: string, { type, dims, data }: Ort.Tensor): RawTensor {
  if (!ArrayBuffer.isView(data)) throw new Error(`output ${name} holds strings`);
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return { name, dtype: type as DataType, dims: [...dims], bytes };
}

function refuse(stage: Refusal['stage'], lead: string, error: unknown): Refusal {
  const words = (error instanceof Error ? error.message : String(error))
    // Its messages quote the source line that raised them.
    .replace(/\S+\.(?:cc|cpp|h):\d+ [^\n]*?\)(?: const)?(?: \[with [^\]]*\])? /g, '')
    .replace(/\s+/g, ' ')
    .slice(0, 400)
    .replace(/[. ]+$/, '');
  return { stage, refusal: `${lead}: ${words}.` };
}

async function answer({ model, folder, feeds }: RuntimeRequest): Promise<RuntimeReply> {
  let ort: typeof Ort;
  let session: Ort.InferenceSession;
  try {
    ort = (await import('onnxruntime-node')).default;
  } catch (error) {
    return feeds.map(() => refuse('missing', 'ONNX Runtime cannot be loaded', error));
  }
  try {
    session = await ort.InferenceSession.create(model, {
      // Its optimiser would fuse the two models differently, and the difference would be its own.
      graphOptimizationLevel: 'disabled',
      logSeverityLevel: 4,
      enableCpuMemArena: false,
      extra: {
        session: { model_external_initializers_file_folder_path: folder, intra_op: { allow_spinning: '0' } },
      },
    });
  } catch (error) {
    return feeds.map(() => refuse('load', 'ONNX Runtime refuses the model', error));
  }
  const reply: RuntimeReply = [];
  for (const feed of feeds) {
    try {
      const wanted = feed.filter(({ name }) => session.inputNames.includes(name));
      const inputs = Object.fromEntries(wanted.map((input) => [input.name, toRuntime(ort, input)]));
      const results = await session.run(inputs, { logSeverityLevel: 4 });
      reply.push({ outputs: session.outputNames.map((name) => fromRuntime(name, results[name]!)) });
    } catch (error) {
      reply.push(refuse('run', 'ONNX Runtime cannot run the model', error));
    }
  }
  await session.release();
  return reply;
}

process.on('message', (request: RuntimeRequest) => {
  void answer(request).then((reply) => process.send?.(reply));
});
process.on('disconnect', () => process.exit());
