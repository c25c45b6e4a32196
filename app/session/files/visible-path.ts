import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { cacheDir } from '../../base/paths.ts';
import { isInside } from '../../model/onnx/external-data.ts';

/** Where to suggest saving beside a model. Samples and dropped files lie in the cache, where nobody would look. */
export function visiblePath(modelPath: string): string {
  return isInside(cacheDir(), modelPath) ? join(homedir(), basename(modelPath)) : modelPath;
}
