import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cacheDir } from '../../../base/paths.ts';
import type { Model } from '../../../model/onnx/model.ts';
import { readModel } from '../../../model/onnx/read-model.ts';
import { allTensors } from '../../../model/onnx/walk.ts';
import { encodeForParser, writeModel } from '../../../model/onnx/write-model.ts';

/** Weights in the message are copied three times on their way to the parser, and protobuf stops at 2 GiB. */
const MOST_SENT_BYTES = 2 ** 28;

export interface ParserInput extends Disposable {
  readonly model: Uint8Array;
  readonly modelPath: string;
}

/** Weights that exist only in memory, as after a conversion, go through a temporary file when they are large. */
export async function parserInput(
  model: Model,
  modelPath: string,
  signal?: AbortSignal,
  mostSentBytes = MOST_SENT_BYTES,
): Promise<ParserInput> {
  const sent = allTensors(model).reduce(
    (sum, { storage }) => sum + (storage.kind === 'memory' ? storage.bytes.length : 0),
    0,
  );
  if (sent <= mostSentBytes)
    return { model: encodeForParser(model, modelPath), modelPath, [Symbol.dispose]() {} };
  // Not the system's temporary folder, which is often memory itself.
  mkdirSync(cacheDir(), { recursive: true });
  const folder = mkdtempSync(join(cacheDir(), 'export-'));
  // On Windows a worker that is still dying holds the weights open.
  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  try {
    const { path } = await writeModel(model, join(folder, 'model.onnx'), { externalWeights: true, signal });
    return {
      model: encodeForParser((await readModel(path)).model, path),
      modelPath: path,
      [Symbol.dispose]: remove,
    };
  } catch (error) {
    remove();
    throw error;
  }
}
