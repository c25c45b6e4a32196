/** Runs fixes in tests against the real TensorRT and the real ONNX Runtime, which one test file shares. */
import { resolve } from 'node:path';
import { afterAll, expect } from 'vitest';
import { indexModel } from '../../app/model/onnx/model-index.ts';
import type { Model } from '../../app/model/onnx/model.ts';
import { OnnxRuntime } from '../../app/runtime/onnx-runtime/onnx-runtime.ts';
import { defaultInstallation } from '../../app/runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain } from '../../app/runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../app/runtime/tensorrt/worker-client.ts';
import { checkModel } from '../../app/tasks/check/check-model.ts';
import { FIXES } from '../../app/tasks/fix/catalogue.ts';
import {
  fixAll,
  type CheckDepth,
  type FixAllOptions,
  type FixAllResult,
} from '../../app/tasks/fix/fix-all.ts';
import { Planner } from '../../app/tasks/fix/plan-fix.ts';
import { Prover } from '../../app/tasks/fix/proof/prover.ts';
import type { SuppliedInputs } from '../../app/tasks/fix/proof/reference.ts';

type Options = Partial<FixAllOptions> & SuppliedInputs;

export function fixBench() {
  const toolchain = makeToolchain(defaultInstallation());
  const worker = new TensorRTWorker(toolchain);
  const runtime = new OnnxRuntime();
  // The models are in memory, so nothing is read from here.
  const modelPath = resolve('model.onnx');
  afterAll(() => {
    worker.dispose();
    runtime[Symbol.dispose]();
  });

  const check = (model: Model, depth: CheckDepth = { build: true }) =>
    checkModel(model, { modelPath, toolchain, worker, ...depth });
  const newProver = (supplied?: SuppliedInputs) => new Prover(runtime, supplied);

  function run(model: Model, options: Options = {}): Promise<FixAllResult> {
    const prover = newProver(options);
    return fixAll(model, { check, prover, planner: new Planner(prover), ...options });
  }

  /** What a fix would do if TensorRT refused every node, with these words. */
  function planFor(id: string, model: Model, { rule = '', message = '' } = {}) {
    const targets = indexModel(model).nodes.map((entry) => ({
      entry,
      blocker: entry.id,
      stage: 'parse' as const,
      rule,
      message,
    }));
    return new Planner(newProver()).plan(
      FIXES.find((fix) => fix.id === id)!,
      model,
      targets,
    );
  }

  /** TensorRT refuses the model, these fixes are each proved on two sets of inputs, and TensorRT builds the result. */
  async function expectFixed(
    model: Model,
    fixes: string | readonly string[],
    options?: Options,
  ): Promise<FixAllResult> {
    const result = await run(model, options);
    expect({
      steps: result.attempts.map(({ step: { id, rejection, proof } }) => [
        id,
        proof.outcome,
        rejection || proof.reason,
      ]),
      left: [
        ...result.check.blockers.map(({ message }) => message),
        ...result.remaining.obstructions.map(({ reason }) => reason),
      ],
      verdict: result.check.verdict,
    }).toEqual({ steps: [fixes].flat().map((id) => [id, 'proved', '']), left: [], verdict: 'builds' });
    return result;
  }

  return { check, newProver, planFor, run, expectFixed, runtime };
}

export function operatorsOf({ graph }: Model): string[] {
  return graph.nodes.map(({ op }) => op);
}
