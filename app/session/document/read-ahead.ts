import { currentStamp } from '../../model/onnx/file-stamp.ts';
import type { ModelFile } from '../../model/onnx/model-file.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import { readModel } from '../../model/onnx/read-model.ts';

let waiting: ModelFile | null = null;

/** Reads the command line's model while the page is still starting. A failure is met again when it is opened. */
export async function readAhead(path: string): Promise<void> {
  waiting = await readModel(path).catch(() => null);
  if (waiting) indexModel(waiting.model);
}

/** `readModel`, unless that has just been done and the file is still the same. */
export async function takeModel(path: string): Promise<ModelFile> {
  const file = waiting;
  waiting = null;
  return file?.path === path && file.stamp === currentStamp(path) ? file : readModel(path);
}
