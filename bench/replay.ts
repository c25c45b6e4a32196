/**
 * Shows that a refactoring changed no answer. Record what `check --build --json` and `fix --json` say of many
 * models before it and after it, and compare the two records.
 *
 *   npm run replay -- record FILE.jsonl FOLDER...
 *   npm run replay -- compare BEFORE.jsonl AFTER.jsonl
 *
 * All models share one TensorRT worker, since starting one for each would take an hour.
 */
import { createHash } from 'node:crypto';
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { toFailure } from '../app/base/errors.ts';
import { customOutputsOf } from '../app/model/declarations/declared-shapes.ts';
import type { Model } from '../app/model/onnx/model.ts';
import { readModel } from '../app/model/onnx/read-model.ts';
import { writeModel } from '../app/model/onnx/write-model.ts';
import { OnnxRuntime } from '../app/runtime/onnx-runtime/onnx-runtime.ts';
import { defaultInstallation } from '../app/runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain } from '../app/runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../app/runtime/tensorrt/worker-client.ts';
import { checkFile } from '../app/tasks/check/check-file.ts';
import { checkModel } from '../app/tasks/check/check-model.ts';
import { fixAll, type CheckDepth } from '../app/tasks/fix/fix-all.ts';
import { Planner } from '../app/tasks/fix/plan-fix.ts';
import { Prover } from '../app/tasks/fix/proof/prover.ts';
import { fixReport } from '../app/tasks/fix/report.ts';

async function record(output: string, folders: readonly string[]): Promise<void> {
  const toolchain = makeToolchain(defaultInstallation());
  using worker = new TensorRTWorker(toolchain);
  using runtime = new OnnxRuntime();
  const scratch = mkdtempSync(join(tmpdir(), 'trtscope-replay-'));

  async function fix(path: string) {
    const { model, path: modelPath } = await readModel(path);
    const prover = new Prover(runtime);
    const result = await fixAll(model, {
      check: (edited: Model, depth: CheckDepth) =>
        checkModel(edited, { modelPath, toolchain, worker, ...depth }),
      planner: new Planner(prover, customOutputsOf(toolchain.customOps.declarations)),
      prover,
    });
    const written = await writeModel(result.model, join(scratch, 'fixed.onnx'));
    const saved = createHash('sha256').update(readFileSync(written.path)).digest('hex');
    return { ...fixReport(path, result, null), saved };
  }

  writeFileSync(output, '');
  for (const folder of folders) {
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
    for (const name of names.filter((each) => each.endsWith('.onnx')).sort()) {
      const path = join(folder, name);
      const answers = {
        check: await checkFile(path, { toolchain, worker, build: true }).catch(toFailure),
        fix: await fix(path).catch(toFailure),
      };
      appendFileSync(output, `${JSON.stringify([path, answers])}\n`);
    }
  }
  rmSync(scratch, { recursive: true });
}

/** Times differ from run to run. A field that only `after` has changes no answer. */
function* differences(before: unknown, after: unknown, place: string): Generator<string> {
  const isComposite = (value: unknown): value is Record<string, unknown> =>
    typeof value === 'object' && value !== null;
  if (isComposite(before) && isComposite(after) && before.length === after.length) {
    for (const key of Object.keys(before)) {
      if (!/milliseconds$/i.test(key)) yield* differences(before[key], after[key], `${place}.${key}`);
    }
  } else if (before !== after) {
    const [was, is] = [before, after].map((value) => String(JSON.stringify(value)).slice(0, 300));
    yield `  ${place}\n    was ${was}\n    is  ${is}`;
  }
}

function compare(files: readonly string[]): boolean {
  const [before, after] = files.map((file) => {
    const lines = readFileSync(file, 'utf8').split('\n').filter(Boolean);
    return new Map(lines.map((line) => JSON.parse(line) as [string, unknown]));
  });
  const models = new Set([...before!.keys(), ...after!.keys()]);
  let changed = 0;
  for (const model of models) {
    const found = [...differences(before!.get(model), after!.get(model), '')];
    if (found.length === 0) continue;
    changed++;
    console.log([model, ...found].join('\n'));
  }
  console.log(`${models.size - changed} of ${models.size} models have the same answers.`);
  return models.size > 0 && changed === 0;
}

const [action, ...paths] = process.argv.slice(2);
if (action === 'record' && paths.length > 1) await record(paths[0]!, paths.slice(1));
else if (action === 'compare' && paths.length === 2) process.exitCode = compare(paths) ? 0 : 1;
else {
  console.error('Give "record FILE.jsonl FOLDER..." or "compare BEFORE.jsonl AFTER.jsonl".');
  process.exitCode = 2;
}
