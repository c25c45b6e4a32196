/** The rows of `npm run bench:memory` for `trtscope fix` on 2.35 GB of weights. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { makeModel, makeNode, tensorInfo } from '../app/model/onnx/make.ts';
import type { Tensor } from '../app/model/onnx/model.ts';
import { writeModel } from '../app/model/onnx/write-model.ts';
import type { FixReport } from '../app/tasks/fix/report.ts';
import { workersOf } from '../e2e/support/processes.ts';
import { CLI } from '../e2e/testing/run-cli.ts';

export type MemoryRow = [work: string, result: string, goal: string, met: boolean];

const [LAYERS, WIDTH] = [35, 4096];
const WEIGHT_BYTES = LAYERS * WIDTH * WIDTH * 4;
const SAMPLE_MS = 20;

/** It has one blocker to fix. */
function blockedChain() {
  const elements = new Float32Array(WIDTH * WIDTH).map((_, at) => Math.sin(at * at) * Math.sqrt(2 / WIDTH));
  const bytes = new Uint8Array(elements.buffer);
  // Each layer's begin elsewhere, since ONNX Runtime keeps equal weights only once.
  const weights = (at: number): Tensor => {
    const pieces = () => [bytes.subarray(at * 4), bytes.subarray(0, at * 4)];
    return {
      name: `w${at}`,
      dtype: 'float32',
      dims: [WIDTH, WIDTH],
      storage: { kind: 'computed', sources: [], pieces },
    };
  };
  const layers = Array.from({ length: LAYERS }, (_, at) => at);
  return makeModel({
    nodes: [
      ...layers.map((at) => makeNode('MatMul', [`x${at}`, `w${at}`], [`x${at + 1}`])),
      makeNode('QuickGelu', [`x${LAYERS}`], ['y'], {}, { domain: 'com.microsoft' }),
    ],
    initializers: layers.map(weights),
    inputs: [tensorInfo('x0', 'float32', [1, WIDTH])],
    outputs: [tensorInfo('y', 'float32', [1, WIDTH])],
  });
}

/** Empty once the process has ended. */
function procFile(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function counter(pid: number, file: string, name: string): number {
  return Number(new RegExp(`${name}:\\s+(\\d+)`).exec(procFile(pid, file))?.[1] ?? 0);
}

const residentOf = (pids: readonly number[]) =>
  pids.reduce((sum, pid) => sum + counter(pid, 'status', 'VmRSS') * 1024, 0);

/** Runs `fix` to its end, or interrupts it as soon as `isTime` says so. */
async function watchFix(path: string, flags: string[], isTime?: (pid: number, resident: number) => boolean) {
  const child = spawn(process.execPath, [CLI, 'fix', path, '--output', `${path}.fixed`, '--json', ...flags]);
  const [printed, closed, pid] = [text(child.stdout), once(child, 'close'), child.pid!];
  let [peak, peakWithBuild, interruptedAt] = [0, 0, NaN];
  while (child.exitCode === null && child.signalCode === null) {
    const all = [pid, ...workersOf(pid)];
    const resident = residentOf(all.filter((each) => !procFile(each, 'cmdline').includes('tensorrt.worker')));
    peak = Math.max(peak, resident);
    peakWithBuild = Math.max(peakWithBuild, residentOf(all));
    if (isTime?.(pid, resident)) {
      interruptedAt = performance.now();
      child.kill('SIGINT');
      break;
    }
    await setTimeout(SAMPLE_MS);
  }
  const [code] = await closed;
  return {
    code,
    peak,
    peakWithBuild,
    stopSeconds: (performance.now() - interruptedAt) / 1000,
    printed: await printed,
  };
}

export async function fixRows(folder: string): Promise<MemoryRow[]> {
  const { path } = await writeModel(blockedChain(), join(folder, 'blocked.onnx'));
  const rows: MemoryRow[] = [];
  for (const flags of [[], ['--fp16']]) {
    const { peak, peakWithBuild, printed } = await watchFix(path, flags);
    const { fixes, output } = JSON.parse(printed) as FixReport;
    assert(output, 'The model was not saved');
    assert.deepEqual(
      fixes.map(({ proof }) => proof.outcome),
      ['proved', ...flags.map(() => 'proved')],
    );
    const ratio = peak / WEIGHT_BYTES;
    const result = `${Math.round(peak / 1e6)} MB: ${ratio.toFixed(2)} times the weights (${Math.round(peakWithBuild / 1e6)} MB with TensorRT)`;
    rows.push([
      `\`${['fix', ...flags].join(' ')}\` on 2.35 GB`,
      result,
      '1.5 times, TensorRT aside',
      ratio < 1.5,
    ]);
  }
  const moments = {
    'a proof': (_pid: number, resident: number) => resident > WEIGHT_BYTES / 2,
    'the conversion': (pid: number) => counter(pid, 'io', 'wchar') > WEIGHT_BYTES / 8,
  };
  for (const [moment, isTime] of Object.entries(moments)) {
    const { code, stopSeconds } = await watchFix(path, ['--fp16'], isTime);
    rows.push([
      `Ctrl+C during ${moment}`,
      `${stopSeconds.toFixed(2)} s`,
      '1 s',
      code === 130 && stopSeconds < 1,
    ]);
  }
  return rows;
}
