import { runProgram } from '../../base/process/run-program.ts';
import { listGpus } from '../../runtime/tensorrt/gpus.ts';
import type { Installation } from '../../runtime/tensorrt/installations/installation.ts';
import { makeToolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import type { Gpu, GpuFacts } from './contract.ts';

/** A wedged driver makes nvidia-smi wait for ever. */
const TIME_LIMIT_MS = 15_000;

const numberOrNull = (text: string | undefined, scale: number) =>
  text && Number.isFinite(Number(text)) ? Math.round(Number(text) * scale) : null;

/** What nvidia-smi says. It needs no TensorRT, so it answers when no installation loads. */
async function askNvidiaSmi(signal?: AbortSignal): Promise<GpuFacts> {
  const smi = (...args: string[]) => runProgram('nvidia-smi', args, { signal, timeout: TIME_LIMIT_MS });
  const query = (fields: string) => smi(`--query-gpu=${fields}`, '--format=csv,noheader,nounits');
  const summary = await smi();
  if (!summary.ok) {
    const fault = summary.output.includes('ENOENT')
      ? null
      : summary.output.trim() || 'nvidia-smi did not answer.';
    return { driver: null, driverCuda: null, gpus: [], fault };
  }
  // Drivers before 510 refuse the whole query when it names compute_cap.
  let table = await query('name,driver_version,memory.total,compute_cap');
  if (!table.ok) table = await query('name,driver_version,memory.total');
  const rows = table.ok
    ? table.output
        .split('\n')
        .filter(Boolean)
        .map((row) => row.trim().split(/,\s*/))
    : [];
  const gpus = rows.map(([name, , memory, capability]): Gpu => ({
    name: name!,
    computeCapability: numberOrNull(capability, 10),
    memoryBytes: numberOrNull(memory, 2 ** 20),
  }));
  const driver = /^\d[\d.]+$/.exec(rows[0]?.[1] ?? '')?.[0] ?? null;
  return {
    driver,
    driverCuda: /CUDA (?:UMD )?Version:\s*([\d.]+)/.exec(summary.output)?.[1] ?? null,
    gpus,
    fault: null,
  };
}

/** A Jetson's nvidia-smi, where it has one, tells little. There the CUDA driver itself is asked, in a worker. */
export async function findGpuFacts(
  installation: Installation | null,
  signal?: AbortSignal,
): Promise<GpuFacts> {
  const facts = await askNvidiaSmi(signal);
  if (!installation || facts.gpus.some((gpu) => gpu.computeCapability)) return facts;
  using worker = new TensorRTWorker(makeToolchain(installation));
  // Why an installation does not load is reported when it is examined.
  const listed = await listGpus(worker, signal).catch(() => signal?.throwIfAborted());
  return listed?.gpus.length ? { ...facts, gpus: listed.gpus, fault: null } : facts;
}

export async function cudaToolkitVersion(signal?: AbortSignal): Promise<string | null> {
  const { output } = await runProgram('nvcc', ['--version'], { signal, timeout: TIME_LIMIT_MS });
  return /release (\d+\.\d+)/.exec(output)?.[1] ?? null;
}
