import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describeFileError } from '../../base/files/file-error.ts';
import { writeWhole } from '../../base/files/write-whole.ts';
import { cacheDir } from '../../base/paths.ts';
import { encodeModel } from '../../model/onnx/write-model.ts';
import type { Sample } from '../api/session.ts';
import { classifier, detector, quantisedEncoder } from './models.ts';

const SAMPLES = [
  {
    file: 'classifier.onnx',
    title: 'Image classifier',
    description: 'A small ResNet with open batch and image sizes. Read its tensors and export an engine.',
    shows: 'builds',
    make: classifier,
  },
  {
    file: 'detector.onnx',
    title: 'Object detector',
    description: 'Blocked in three ways: a mask, RoI pooling and a custom operator.',
    shows: 'blocked',
    make: detector,
  },
  {
    file: 'quantised-encoder.onnx',
    title: 'Quantised text encoder',
    description: "Blocked by ONNX Runtime's quantisation, which a fix undoes.",
    shows: 'blocked',
    make: quantisedEncoder,
  },
] as const;

/** In the cache and not in the package, since an engine is saved beside its model by default. */
function samplePath(file: string): string {
  return join(cacheDir(), 'samples', file);
}

export function listSamples(): Sample[] {
  return SAMPLES.map(({ file, title, description, shows }) => ({
    path: samplePath(file),
    title,
    description,
    shows,
  }));
}

/** Writes the sample that belongs at this path, if one does, and says whether one does. */
export async function provideSample(path: string): Promise<boolean> {
  const sample = SAMPLES.find(({ file }) => samplePath(file) === path);
  if (!sample) return false;
  const bytes = encodeModel(sample.make());
  // Rewriting it would look like a change on disk to another window that has it open.
  if ((await readFile(path).catch(() => null))?.equals(bytes)) return true;
  await mkdir(dirname(path), { recursive: true }).catch((error: unknown) => {
    throw describeFileError(error, 'write', path);
  });
  await writeWhole(path, bytes);
  return true;
}
