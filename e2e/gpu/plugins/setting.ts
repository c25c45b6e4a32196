/** The TensorRT under test, and the commands run on it. */
import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { writeModel } from '../../../app/model/onnx/write-model.ts';
import {
  defaultInstallation,
  installationAt,
} from '../../../app/runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain } from '../../../app/runtime/tensorrt/library/toolchain.ts';
import { DEFAULT_CUSTOM_OPS } from '../../../app/runtime/tensorrt/plugins/custom-ops.ts';
import { TensorRTWorker } from '../../../app/runtime/tensorrt/worker-client.ts';
import { runCli, runToEnd } from '../../testing/run-cli.ts';

export const { values: options } = parseArgs({
  options: {
    tensorrt: { type: 'string' },
    jobs: { type: 'string', default: '1' },
    python: { type: 'string', default: 'python3' },
  },
});

export const installation = options.tensorrt ? installationAt(options.tensorrt) : defaultInstallation();
if (installation?.product !== 'tensorrt') {
  console.error('The plugin tests need TensorRT 10 or 11: name one with --tensorrt DIR.');
  process.exit(1);
}

export const folder = mkdtempSync(join(tmpdir(), 'trtscope-plugins-'));

export function trtscope(...args) {
  return runCli([...args, `--tensorrt=${installation.folder}`]);
}

/** Returns what it printed. */
export async function succeeds(run) {
  const { code, stdout, stderr } = await run;
  assert.equal(code, 0, stderr + stdout);
  return stdout.trim();
}

export function program(name, ...args) {
  return succeeds(runToEnd(name, args));
}

export async function check(model, ...flags) {
  const { stdout, stderr } = await trtscope('check', model, '--nodes', '--json', ...flags);
  assert.ok(stdout, stderr);
  return JSON.parse(stdout);
}

export async function saved(name, model) {
  return (await writeModel(model, join(folder, `${name}.onnx`))).path;
}

export function workerWith(...libraries) {
  return new TensorRTWorker(makeToolchain(installation, { customOps: { ...DEFAULT_CUSTOM_OPS, libraries } }));
}

/** Runs `work` once, for all the tests that need its result. */
export function shared(work) {
  let result;
  return () => (result ??= work());
}
