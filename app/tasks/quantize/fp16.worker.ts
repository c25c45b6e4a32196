/** Converts a model on a thread of its own. A large one takes long, and Cancel must not wait for it. */
import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { toFailure, type Failure } from '../../base/errors.ts';
import { allowWeightsFolder } from '../../model/onnx/external-data.ts';
import type { Model } from '../../model/onnx/model.ts';
import { weightFiles } from '../../model/onnx/protect-model.ts';
import { convertToFp16 } from './convert-to-fp16.ts';

/** `model` is null when no node could be converted. */
export type Fp16Reply = { readonly model: Model | null } | { readonly failure: Failure };

function convert(model: Model): Fp16Reply {
  try {
    // The caller has found every weights file to be permitted, and a thread does not inherit that leave.
    for (const path of weightFiles(model)) allowWeightsFolder(dirname(realpathSync(path)));
    const converted = convertToFp16(model);
    return { model: converted === model ? null : converted };
  } catch (error) {
    return { failure: toFailure(error) };
  }
}

parentPort!.postMessage(convert(workerData as Model));
