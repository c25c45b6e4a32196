/**
 * Times `trtscope build` beside NVIDIA's Python bindings on the same libraries, each as a whole process.
 *   npm run bench:build -- [--tensorrt DIR] [--python PATH] [--module NAME] [--rounds N] MODEL...
 */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { parseArgs } from 'node:util';
import { packageRoot } from '../app/base/paths.ts';
import { formatShapeFlags } from '../app/runtime/profiles/shape-flags.ts';
import { median } from '../app/runtime/tensorrt/engine/engine-layers.ts';
import {
  defaultInstallation,
  installationAt,
} from '../app/runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain, requireInstallation } from '../app/runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../app/runtime/tensorrt/worker-client.ts';
import { suggestedProfiles } from '../e2e/gpu/suggested-profiles.ts';
import { CLI } from '../e2e/testing/run-cli.ts';

const GOAL = 1.1;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    tensorrt: { type: 'string' },
    python: { type: 'string', default: 'python3' },
    module: { type: 'string' },
    rounds: { type: 'string', default: '3' },
  },
});
if (!positionals.length) throw new Error('Name the models to build.');
const toolchain = makeToolchain(values.tensorrt ? installationAt(values.tensorrt) : defaultInstallation());
const { folder, product } = requireInstallation(toolchain);
const env = {
  ...process.env,
  LD_LIBRARY_PATH: [folder, process.env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter),
};
const scratch = mkdtempSync(join(tmpdir(), 'trtscope-bench-'));
const engine = join(scratch, 'model.engine');

function seconds(program: string, args: string[]): number {
  const start = performance.now();
  execFileSync(program, args, { env, stdio: ['ignore', 'ignore', 'inherit'] });
  const elapsed = (performance.now() - start) / 1000;
  console.error(`  ${basename(program)}: ${elapsed.toFixed(2)} s`);
  return elapsed;
}

for (const model of positionals) {
  const worker = new TensorRTWorker(toolchain);
  const profiles = await suggestedProfiles(worker, model);
  worker.dispose();
  const job = { model, profiles, engine, module: values.module ?? product.replace('-', '_') };
  const flags = [
    `--saveEngine=${engine}`,
    `--tensorrt=${folder}`,
    '--skipInference',
    ...formatShapeFlags(profiles),
  ];
  const sides = [
    {
      times: [] as number[],
      run: () => seconds(process.execPath, [CLI, 'build', model, ...flags]),
    },
    {
      times: [] as number[],
      run: () => seconds(values.python, [join(packageRoot(), 'bench/build-time.py'), JSON.stringify(job)]),
    },
  ];
  for (let round = 0; round < Number(values.rounds); round++) {
    // Each side goes first in turn, since the first warms the caches.
    for (const side of round % 2 ? sides.toReversed() : sides) side.times.push(side.run());
  }
  const [ours, theirs] = sides.map(({ times }) => times.map((time) => time.toFixed(1)).join(', '));
  const ratio = median(sides[0]!.times) / median(sides[1]!.times);
  console.log(
    `${basename(model)}: trtscope ${ours} s; Python ${theirs} s; ratio ${ratio.toFixed(2)} (goal ${GOAL})`,
  );
  if (ratio > GOAL) process.exitCode = 1;
}
rmSync(scratch, { recursive: true });
