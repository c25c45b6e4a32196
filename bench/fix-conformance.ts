/**
 * Runs the exact fixes on ONNX's node conformance models, as `trtscope fix` does, and tests each changed model
 * against the outputs that ONNX expects. The fixes never see that test data.
 *
 *   npm run conformance:fix -- FOLDER [--only NAMES.txt] [--save FOLDER] [--list]
 *
 * FOLDER holds one folder per test, with `model.onnx` and `test_data_set_0/{input,output}_N.pb`.
 */
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { Model, ValueInfo } from '../app/model/onnx/model.ts';
import { readModel } from '../app/model/onnx/read-model.ts';
import { writeModel } from '../app/model/onnx/write-model.ts';
import { readTensorFile } from '../app/runtime/data/input-files.ts';
import { judge, roundingTolerance } from '../app/runtime/measure/judge.ts';
import { OnnxRuntime } from '../app/runtime/onnx-runtime/onnx-runtime.ts';
import { defaultInstallation } from '../app/runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain } from '../app/runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../app/runtime/tensorrt/worker-client.ts';
import { checkModel } from '../app/tasks/check/check-model.ts';
import { fixAll, type CheckDepth } from '../app/tasks/fix/fix-all.ts';
import { Planner } from '../app/tasks/fix/plan-fix.ts';
import { describeStep } from '../app/tasks/fix/proof-text.ts';
import { Prover } from '../app/tasks/fix/proof/prover.ts';

const GOAL = 500;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: 'string' }, save: { type: 'string' }, list: { type: 'boolean' } },
});
const [folder] = positionals;
if (!folder || !existsSync(folder)) {
  console.error('Give the folder of the conformance models.');
  process.exit(2);
}

const toolchain = makeToolchain(defaultInstallation());
const worker = new TensorRTWorker(toolchain);
const runtime = new OnnxRuntime();

/** Null when ONNX Runtime cannot tell. */
async function givesExpected(test: string, model: Model): Promise<boolean | null> {
  const samples = (kind: string, infos: readonly ValueInfo[]) =>
    Promise.all(
      infos.map(async ({ name }, at) => ({
        ...(await readTensorFile(join(test, 'test_data_set_0', `${kind}_${at}.pb`))),
        name,
      })),
    );
  const data = await Promise.all([
    samples('input', model.graph.inputs),
    samples('output', model.graph.outputs),
  ]).catch(() => null);
  const [result] = data ? await runtime.run(model, [data[0]]) : [];
  if (!data || !result || 'refusal' in result) return null;
  return data[1].every(
    (expected, at) => judge(expected, result.outputs[at], roundingTolerance(model)).matches,
  );
}

async function outcomeOf(name: string, test: string): Promise<[outcome: string, detail: string]> {
  const { path: modelPath, model } = await readModel(join(test, 'model.onnx'));
  const prover = new Prover(runtime);
  const check = (edited: Model, depth: CheckDepth) =>
    checkModel(edited, { modelPath, toolchain, worker, ...depth });
  const result = await fixAll(model, { check, prover, planner: new Planner(prover), allowUnproved: true });
  const detail = [
    ...result.attempts.map(({ step }) => `${step.id}: ${describeStep(step)}`),
    ...result.remaining.obstructions.map(({ reason }) => reason),
    ...result.check.blockers.map(({ message }) => message.slice(0, 200)),
    result.check.build.reason,
  ].join(' ');
  const builds = result.check.verdict === 'builds';
  if (result.model === model) return [builds ? 'built already' : 'no fix kept', detail];
  if (flags.save) await writeModel(result.model, join(flags.save, `${name}.onnx`));
  const isRight = await givesExpected(test, result.model);
  if (isRight === false) {
    const wasWrong =
      (await givesExpected(test, model)) === false &&
      result.attempts.every(({ step }) => step.proof.outcome === 'proved');
    return [wasWrong ? 'as the original, which ONNX Runtime gets wrong' : 'made wrong', detail];
  }
  if (!builds) return ['changed, does not build', detail];
  const isProved = result.attempts.every(({ step }) => !step.kept || step.proof.outcome === 'proved');
  if (!isProved)
    return [`needs --allow-unproved, ${isRight ? 'and is right' : 'cannot be run here'}`, detail];
  return [isRight ? 'rescued' : 'builds, cannot be run here', detail];
}

if (flags.save) mkdirSync(flags.save, { recursive: true });
const names = flags.only
  ? (readFileSync(flags.only, 'utf8').match(/\S+/g) ?? [])
  : readdirSync(folder).sort();
const counts = new Map([
  ['rescued', 0],
  ['made wrong', 0],
]);
for (const name of names.filter((each) => existsSync(join(folder, each, 'model.onnx')))) {
  const [outcome, detail] = await outcomeOf(name, join(folder, name));
  counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  if (flags.list || outcome === 'made wrong')
    console.log(`${name}\t${outcome}\t${detail.replace(/\s+/g, ' ')}`);
}
worker.dispose();
runtime[Symbol.dispose]();
for (const [outcome, count] of counts) console.log(`${String(count).padStart(5)}  ${outcome}`);
process.exitCode = counts.get('rescued')! >= GOAL && counts.get('made wrong') === 0 ? 0 : 1;
