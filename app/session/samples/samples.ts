import { mkdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describeFileError } from '../../base/files/file-error.ts';
import { writeWhole } from '../../base/files/write-whole.ts';
import { cacheDir } from '../../base/paths.ts';
import { encodeModel } from '../../model/onnx/write-model.ts';
import type { DataChoice } from '../../runtime/data/data-choice.ts';
import { encodeNpy } from '../../runtime/data/npy.ts';
import type { Sample } from '../api/session.ts';
import { classifier, detector, quantisedEncoder, sensorModel, sensorReadings } from './models.ts';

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
  {
    file: 'sensors.onnx',
    title: 'Sensor model, with its data',
    description: 'It builds, but one recording overflows FP16. Convert it without losing the result.',
    shows: 'overflow',
    make: sensorModel,
    data: { file: 'sensor-readings.npy', make: sensorReadings },
  },
] as const;

/** In the cache and not in the package, since an engine is saved beside its model by default. */
function samplePath(file: string): string {
  return join(cacheDir(), 'samples', file);
}

const sampleAt = (path: string) => SAMPLES.find(({ file }) => samplePath(file) === path);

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
  const sample = sampleAt(path);
  if (!sample) return false;
  await provideFile(path, encodeModel(sample.make()));
  if ('data' in sample) await provideFile(samplePath(sample.data.file), encodeNpy(sample.data.make()));
  return true;
}

/** The data that comes with the sample at this path, if there is any. */
export function sampleData(path: string): DataChoice | null {
  const sample = sampleAt(path);
  return sample && 'data' in sample ? { path: samplePath(sample.data.file) } : null;
}

async function provideFile(path: string, bytes: Uint8Array): Promise<void> {
  // Rewriting it would look like a change on disk to another window that has it open.
  if ((await readFile(path).catch(() => null))?.equals(bytes)) return;
  await mkdir(dirname(path), { recursive: true }).catch((error: unknown) => {
    throw describeFileError(error, 'write', path);
  });
  await writeWhole(path, bytes);
}
