/** What can be told of an engine file, and why it does not load here. */
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { formatNumber } from '../../base/counts.ts';
import { AppError } from '../../base/errors.ts';
import { assertOrdinaryFile, describeFileError } from '../../base/files/file-error.ts';
import { readRange } from '../../model/onnx/tensor-data.ts';
import {
  HEADER_BYTES,
  holdsHostCode,
  readPlanHeader,
  START_BYTES,
  wrappedPlanOffset,
  type PlanHeader,
} from '../../runtime/tensorrt/engine/engine-header.ts';
import { readLayers } from '../../runtime/tensorrt/engine/engine-layers.ts';
import { describeGpu } from '../../runtime/tensorrt/engine/engine-targets.ts';
import type { Gpu } from '../../runtime/tensorrt/engine/engine.ts';
import { HARDWARE_LEVELS } from '../../runtime/tensorrt/engine/settings.ts';
import { listGpus, whyNoGpu } from '../../runtime/tensorrt/gpus.ts';
import { productName, releaseName, type Release } from '../../runtime/tensorrt/installations/installation.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { errorsOf } from '../export/export-engine.ts';
import { findRecord } from '../record/read-record.ts';
import type { EngineFault, EngineReport } from './contract.ts';

const LOAD_HANG_MS = 300_000;
const BUILD_AGAIN = 'Build it again here from its ONNX model.';

/** By their bit in TensorRT-RTX's `EngineInvalidityDiagnostics`. */
const DIAGNOSTICS: readonly EngineFault[] = [
  fault('other-release', 'It was built by another release of TensorRT.', BUILD_AGAIN),
  fault('other-gpu', "It was not built for this GPU's compute capability.", BUILD_AGAIN),
  fault('old-driver', 'The NVIDIA driver is older than the engine needs.', 'Update the driver.'),
  fault('old-cuda', 'The CUDA runtime is older than the engine needs.', BUILD_AGAIN),
  fault(
    'gpu-memory',
    'Its weights do not fit in the free memory of the GPU.',
    'Free some GPU memory, or build the engine in FP16.',
  ),
  fault('damaged', 'It does not have the form of an engine.', BUILD_AGAIN),
  fault('broken-cuda', 'The CUDA driver or runtime is not installed properly.', 'Run "trtscope doctor".'),
];

const HOST_CODE = fault(
  'host-code',
  'It holds a runtime or plugins of its own, and loading it would run their code.',
  'If you trust its source, load it with "trtscope inspect --allowHostCode".',
);

/** TensorRT 10 and 11 give their reasons only in the log. */
const LOGGED: readonly (readonly [RegExp, EngineFault])[] = [
  [/host code|HostCodeAllowed/i, HOST_CODE],
  [/Version tag does not match|not compatible with this version/i, DIAGNOSTICS[0]!],
  [/incompatible device|compute (capability )?\d+\.\d/i, DIAGNOSTICS[1]!],
  [
    /plugin|creator/i,
    fault('missing-plugin', 'It needs a plugin that is not loaded.', 'Load its library (--staticPlugins).'),
  ],
  [/out of memory|OutOfMemory/i, DIAGNOSTICS[4]!],
];

function fault(rule: string, explanation: string, advice: string): EngineFault {
  return { rule, explanation, advice };
}

export interface InspectOptions {
  readonly device?: number;
  readonly allowHostCode?: boolean;
  readonly signal?: AbortSignal;
}

/** Throws `not-an-engine`. With no TensorRT, it still tells what the file's header does. */
export async function inspectEngine(
  worker: TensorRTWorker,
  givenPath: string,
  { device = 0, allowHostCode = false, signal }: InspectOptions = {},
): Promise<EngineReport> {
  const path = resolve(givenPath);
  const { bytes, offset, start, header } = await readStart(path);
  const tensorrt = await worker.info(signal).then(
    ({ product, version }) => ({ product, version }),
    (error: unknown) => {
      if (error instanceof AppError && error.code === 'no-tensorrt') return null;
      throw error;
    },
  );
  const found = await findRecord(path, signal);
  const builtWith = header.builtWith ?? found.record?.tensorrt ?? null;
  const report = {
    path,
    bytes,
    builtWith,
    ...found,
    tensorrt,
    gpu: null,
    messages: [],
    content: null,
  };
  const damage = fileFaults(header, bytes, offset);
  const mismatch = releaseFaults(builtWith, tensorrt);
  if (!tensorrt) return { ...report, faults: [...damage, ...mismatch] };
  const list = await listGpus(worker, signal);
  const gpu = list.gpus[device];
  if (!gpu) {
    const cause = list.gpus.length ? `there is no GPU ${device}` : whyNoGpu(list);
    const noGpu = fault(
      'no-gpu',
      `An engine loads only on a GPU, and ${cause}.`,
      'Open it on a machine that has one.',
    );
    return { ...report, faults: [...damage, ...mismatch, noGpu] };
  }
  if (damage.length) return { ...report, gpu, faults: [...damage, ...mismatch] };
  // TensorRT 10.6 asks for leave to run a lean runtime, but takes an engine with a plugin library unasked.
  if (!allowHostCode && holdsHostCode(start)) return { ...report, gpu, faults: [HOST_CODE] };

  const { facts, messages } = await load(worker, { path, device, trusted: allowHostCode }, signal);
  if (facts) {
    const { layersJson, hardwareLevel, ...rest } = facts;
    const hardwareCompatibility = HARDWARE_LEVELS[hardwareLevel] ?? 'none';
    const content = { ...rest, hardwareCompatibility, layers: readLayers(layersJson) };
    return { ...report, gpu, faults: [], content };
  }
  const bits =
    (await worker.request('diagnosePlan', { header: start.subarray(0, HEADER_BYTES) }, { signal })).value ??
    0;
  const diagnosed = DIAGNOSTICS.filter((_, bit) => bits & (1 << bit));
  const faults = mismatch.length
    ? mismatch
    : diagnosed.length
      ? diagnosed
      : explainLoadFailure(messages, gpu);
  return { ...report, gpu, faults, messages };
}

function explainLoadFailure(messages: readonly string[], gpu: Gpu): EngineFault[] {
  const known = LOGGED.find(([pattern]) => messages.some((message) => pattern.test(message)));
  return [
    known?.[1] ?? fault('refused', `TensorRT does not load it on this ${describeGpu(gpu)}.`, BUILD_AGAIN),
  ];
}

async function load(
  worker: TensorRTWorker,
  request: { path: string; device: number; trusted: boolean },
  signal?: AbortSignal,
) {
  const messages: string[] = [];
  try {
    const outcome = await worker.request('describeEngine', request, {
      signal,
      hangMs: LOAD_HANG_MS,
      onLog: ({ severity, message }) => severity.endsWith('error') && messages.push(message.trim()),
    });
    return { facts: outcome.value, messages: errorsOf(outcome) };
  } catch (error) {
    if (!(error instanceof AppError) || error.code !== 'engine-unloadable') throw error;
    return { facts: null, messages: messages.length ? messages : [error.message] };
  }
}

export function isEngineFile(path: string): Promise<boolean> {
  return readStart(path).then(
    () => true,
    () => false,
  );
}

async function readStart(path: string) {
  const stats = await stat(path).catch((error: unknown) => {
    throw describeFileError(error, 'read', path);
  });
  assertOrdinaryFile(stats, 'read', path);
  const bytes = stats.size;
  const at = (offset: number) =>
    Buffer.from(readRange({ path, offset, length: Math.max(Math.min(START_BYTES, bytes - offset), 0) }));
  const offset = readPlanHeader(at(0)) ? 0 : (wrappedPlanOffset(at(0)) ?? 0);
  const start = at(offset);
  const header = readPlanHeader(start);
  if (!header) throw new AppError('not-an-engine', `${path} is not a TensorRT engine.`);
  return { bytes, offset, start, header };
}

function fileFaults({ declaredBytes }: PlanHeader, bytes: number, offset: number): EngineFault[] {
  const faults: EngineFault[] = [];
  if (offset > 0) {
    const explanation = `${offset} bytes of metadata stand before the engine, as Ultralytics writes it.`;
    faults.push(
      fault('wrapped', explanation, 'Load it with the tool that wrote it, or cut those bytes off.'),
    );
  }
  if (bytes - offset < (declaredBytes ?? HEADER_BYTES)) {
    const whole = declaredBytes === null ? '' : ` of ${formatNumber(declaredBytes + offset)}`;
    const explanation = `The file is cut off: it has ${formatNumber(bytes)}${whole} bytes.`;
    faults.push(fault('truncated', explanation, 'Copy it again.'));
  }
  return faults;
}

function releaseFaults(builtWith: Release | null, loaded: Release | null): EngineFault[] {
  if (!loaded) return [fault('no-tensorrt', 'No usable TensorRT was found.', 'Run "trtscope doctor".')];
  if (!builtWith || releaseName(builtWith) === releaseName(loaded)) return [];
  const advice = `Choose ${releaseName(builtWith)} (--tensorrt), or build the engine again from its ONNX model.`;
  if (builtWith.product !== loaded.product) {
    const explanation = `It was built by ${productName(builtWith.product)}, whose engines ${productName(loaded.product)} cannot load.`;
    return [fault('other-product', explanation, advice)];
  }
  const explanation = `It was built by ${releaseName(builtWith)}, and this is ${releaseName(loaded)}. Only a version-compatible engine loads in another release.`;
  return [fault('other-release', explanation, advice)];
}
