/** ONNX Runtime itself. For workers only: a run cannot be interrupted, and may crash. */
import { dirname } from 'node:path';
import type * as Ort from 'onnxruntime-node';
import type { ModelSource } from '../runner/stage-model.ts';

export async function loadRuntime(): Promise<typeof Ort> {
  // Where Node has this class, the binding wraps FP16 inputs in it, and its native half then reads them as empty.
  Reflect.deleteProperty(globalThis, 'Float16Array');
  return (await import('onnxruntime-node')).default;
}

/** `threads` is left to ONNX Runtime unless it is given. */
export function openSession(ort: typeof Ort, { model, modelPath }: ModelSource, threads = 0) {
  return ort.InferenceSession.create(model, {
    // Its optimiser would fuse the two models differently, and the difference would be its own.
    graphOptimizationLevel: 'disabled',
    logSeverityLevel: 4,
    enableCpuMemArena: false,
    intraOpNumThreads: threads,
    extra: {
      session: {
        model_external_initializers_file_folder_path: dirname(modelPath),
        intra_op: { allow_spinning: '0' },
      },
    },
  });
}

/** Its message as part of a sentence, without the source line that it quotes. */
export function runtimeWords(error: unknown): string {
  return (error instanceof Error ? error.message : String(error))
    .replace(/\S+\.(?:cc|cpp|h):\d+ [^\n]*?\)(?: const)?(?: \[with [^\]]*\])? /g, '')
    .replace(/\s+/g, ' ')
    .slice(0, 400)
    .replace(/[. ]+$/, '');
}
