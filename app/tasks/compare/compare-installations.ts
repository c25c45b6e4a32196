import { AppError } from '../../base/errors.ts';
import { indexModel } from '../../model/onnx/model-index.ts';
import type { Model } from '../../model/onnx/model.ts';
import { releaseName, type Installation } from '../../runtime/tensorrt/installations/installation.ts';
import type { LogLine } from '../../runtime/tensorrt/library/log.ts';
import { flagsFor } from '../../runtime/tensorrt/library/parser-flags.ts';
import type { Toolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { checkModel, type CheckOptions } from '../check/check-model.ts';
import type { CheckResult } from '../check/result/contract.ts';
import type { Comparison, Side } from './contract.ts';
import { findDifferences } from './differences.ts';

export interface CompareOptions extends Pick<CheckOptions, 'modelPath' | 'build' | 'profiles' | 'signal'> {
  /** In the order of the upgrade. */
  readonly installations: readonly Installation[];
  /** For all of them. A parser flag that one lacks is left off there. */
  readonly toolchain: Omit<Toolchain, 'installation'>;
  readonly onProgress?: (text: string) => void;
  readonly onLog?: (line: LogLine) => void;
}

async function checkWith(
  installation: Installation,
  model: Model,
  options: CompareOptions,
): Promise<CheckResult> {
  const parserFlags = flagsFor(installation, options.toolchain.parserFlags);
  const toolchain = { ...options.toolchain, installation, parserFlags };
  using worker = new TensorRTWorker(toolchain, options.onLog);
  return await checkModel(model, {
    ...options,
    toolchain,
    worker,
    onProgress: ({ text }) => options.onProgress?.(`${releaseName(installation)}: ${text}`),
  });
}

/** Checks the model with each installation in turn, since builds side by side would share one GPU's memory. */
export async function compareInstallations(model: Model, options: CompareOptions): Promise<Comparison> {
  if (new Set(options.installations.map(({ id }) => id)).size < 2) {
    throw new AppError(
      'no-tensorrt',
      'A comparison needs two different installations. "trtscope install 1.4" fetches another release of TensorRT-RTX.',
    );
  }
  const sides: Side[] = [];
  const results: (CheckResult | null)[] = [];
  for (const installation of options.installations) {
    const result = await checkWith(installation, model, options);
    const { verdict, counts, tensorrt } = result;
    const failure = tensorrt ? null : result.parse.reason || 'It could not be loaded.';
    const { product, version, folder } = installation;
    sides.push({ product, version: tensorrt?.version ?? version, folder, verdict, counts, failure });
    results.push(tensorrt && result);
  }
  return { sides, differences: findDifferences(indexModel(model), results) };
}
