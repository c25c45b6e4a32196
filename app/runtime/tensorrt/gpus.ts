import { AppError } from '../../base/errors.ts';
import type { BuildOptions } from './engine/build-flags.ts';
import { canTarget, describeGpu } from './engine/engine-targets.ts';
import type { Gpu, GpuList } from './engine/engine.ts';
import { releaseName } from './installations/installation.ts';
import { describeCrash } from './library/outcome.ts';
import type { TensorRTWorker } from './worker-client.ts';

/** Starting the driver takes seconds on a machine with many GPUs. */
const DRIVER_HANG_MS = 60_000;

export async function listGpus(worker: TensorRTWorker, signal?: AbortSignal): Promise<GpuList> {
  const { value, crash } = await worker.request('listGpus', {}, { signal, hangMs: DRIVER_HANG_MS });
  return crash ? { gpus: [], fault: `The CUDA driver ${describeCrash(crash)}` } : value;
}

/** A clause on why there is no GPU. A missing driver is the usual case, and needs no loader's words. */
export function whyNoGpu({ fault }: GpuList): string {
  return !fault || /libcuda|nvcuda|CUDA error 100\)/.test(fault)
    ? 'no NVIDIA GPU was found'
    : `the NVIDIA driver does not work (${fault})`;
}

/** Makes the GPU that the options ask for current. Null where the build needs none and there is none. */
export async function chooseGpu(
  worker: TensorRTWorker,
  { device, useGpu, refit }: BuildOptions,
  signal?: AbortSignal,
): Promise<Gpu | null> {
  const list = await listGpus(worker, signal);
  const gpu = list.gpus[device ?? 0] ?? null;
  // TensorRT-RTX builds without a GPU, but not a refittable engine.
  const wish = useGpu ? 'A build for this machine (--useGpu)' : 'A refittable engine (--refit)';
  if (!gpu && (useGpu || refit || device !== null)) {
    const known = list.gpus.map(({ name }, index) => `${index} (${name})`).join(', ');
    const asked = device === null ? `${wish} needs a GPU` : `There is no GPU ${device}`;
    throw new AppError('bad-option', `${asked}: ${known ? `this machine has ${known}` : whyNoGpu(list)}.`);
  }
  const library = await worker.info(signal);
  if (gpu && (useGpu || refit) && !canTarget(library, gpu)) {
    throw new AppError(
      'bad-option',
      `${wish} needs a GPU that ${releaseName(library)} supports, and the ${describeGpu(gpu)} is none.`,
    );
  }
  if (device !== null) await worker.selectGpu(device, signal);
  return gpu;
}
