/** Runs fixes in tests against the real TensorRT and the real ONNX Runtime, which one test file shares. */
import { resolve } from 'node:path';
import { afterAll, expect } from 'vitest';
import type { Model } from '../../app/model/onnx/model.ts';
import { OnnxRuntime } from '../../app/runtime/onnx-runtime/onnx-runtime.ts';
import { defaultInstallation } from '../../app/runtime/tensorrt/installations/find-installations.ts';
import { makeToolchain } from '../../app/runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../app/runtime/tensorrt/worker-client.ts';
import { checkModel } from '../../app/tasks/check/check-model.ts';
import {
  fixAll,
  type CheckDepth,
  type FixAllOptions,
  type FixAllResult,
} from '../../app/tasks/fix/fix-all.ts';
import { Planner } from '../../app/tasks/fix/plan-fix.ts';
import { Prover, type SuppliedInputs } from '../../app/tasks/fix/proof/prover.ts';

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

  return { check, newProver, run, expectFixed, runtime };
}

export function operatorsOf({ graph }: Model): string[] {
  return graph.nodes.map(({ op }) => op);
}
