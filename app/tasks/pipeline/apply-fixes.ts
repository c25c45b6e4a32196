import { customOutputsOf } from '../../model/declarations/declared-shapes.ts';
import type { DataSet } from '../../runtime/data/data-set.ts';
import type { RunInputs } from '../../runtime/data/run-inputs.ts';
import { OnnxRuntime } from '../../runtime/onnx-runtime/onnx-runtime.ts';
import { profilesKnownTo } from '../../runtime/profiles/declared-inputs.ts';
import type { TensorRTWorker } from '../../runtime/tensorrt/worker-client.ts';
import { checkModel } from '../check/check-model.ts';
import type { ExportJob } from '../export/export-engine.ts';
import { fixesWithout } from '../fix/chosen-fixes.ts';
import { fixAll, type FixAllResult } from '../fix/fix-all.ts';
import { Planner } from '../fix/plan-fix.ts';
import { Prover } from '../fix/proof/prover.ts';
import type { FixWish } from '../record/contract.ts';

interface FixJob extends Pick<ExportJob, 'file' | 'model' | 'options' | 'profiles'> {
  readonly wish: FixWish;
  readonly data: DataSet | null;
  readonly shapes: RunInputs['shapes'];
}

/** As `trtscope fix` does, but with trial builds for the engine's own targets. */
export async function applyFixes(
  worker: TensorRTWorker,
  { file, model, options, profiles, wish, data, shapes }: FixJob,
  onProgress: (text: string) => void,
  signal?: AbortSignal,
): Promise<FixAllResult> {
  const { toolchain } = worker;
  // The trial builds need only say whether it builds, and a search for FP16 kernels would double their time.
  const settings = { ...options, fp16: false, bf16: false, profiles: [] };
  using runtime = new OnnxRuntime();
  const prover = new Prover(
    runtime,
    { data, shapes: new Map(shapes.map(({ name, dims }) => [name, dims])) },
    signal,
  );
  return await fixAll(model, {
    check: (each, depth) =>
      checkModel(each, {
        ...depth,
        modelPath: file.path,
        toolchain,
        worker,
        settings,
        profiles: profilesKnownTo(each, profiles),
        signal,
      }),
    planner: new Planner(prover, customOutputsOf(toolchain.customOps.declarations)),
    prover,
    consent: wish.consent,
    allowUnproved: wish.allowUnproved,
    fixes: fixesWithout(wish.skip),
    onProgress,
  });
}
