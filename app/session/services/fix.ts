import { AppError } from '../../base/errors.ts';
import { resolveTypedPath } from '../../base/files/typed-path.ts';
import type { Model } from '../../model/onnx/model.ts';
import { modelFiles } from '../../model/onnx/protect-model.ts';
import { writeModel } from '../../model/onnx/write-model.ts';
import { OnnxRuntime } from '../../runtime/onnx-runtime/onnx-runtime.ts';
import { checkModel } from '../../tasks/check/check-model.ts';
import { diffModels } from '../../tasks/diff/diff-models.ts';
import { FIXES } from '../../tasks/fix/catalogue.ts';
import { fixAll, type CheckDepth } from '../../tasks/fix/fix-all.ts';
import { describe, Planner, targetsOf } from '../../tasks/fix/plan-fix.ts';
import { Prover } from '../../tasks/fix/proof/prover.ts';
import { tryPinning } from '../../tasks/fix/tools/pin-shapes.ts';
import { lostWeights, relinkWeights } from '../../tasks/fix/tools/relink-weights.ts';
import { tryChange, type Attempt } from '../../tasks/fix/try-change.ts';
import type { Handlers } from '../api/api.ts';
import type { FixCalls } from '../api/fix.ts';
import { dataOf } from '../document/chosen-data.ts';
import { checkOf } from '../document/revision-check.ts';
import type { Revision } from '../document/revision.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import { shapesOf } from '../document/workspace-shapes.ts';
import type { Workspace } from '../document/workspace.ts';

/** What one call works with. It ends with the call, so that ONNX Runtime holds no memory in between. */
interface Job {
  readonly document: Revision;
  readonly signal: AbortSignal;
  readonly prover: Prover;
  readonly planner: Planner;
}

export function fixService(workspace: Workspace): Handlers<FixCalls> {
  async function run<T>(
    params: { revision: number; onlyPlans?: boolean },
    callSignal: AbortSignal,
    work: (job: Job) => Promise<T>,
  ): Promise<T> {
    const document = workspace.require(params.revision);
    const signal = AbortSignal.any([callSignal, document.signal]);
    // Offers and previews prove nothing, so data that is gone must not keep them from being shown.
    const data = params.onlyPlans ? null : await dataOf(document, { onlyGiven: true });
    using runtime = new OnnxRuntime();
    const prover = new Prover(runtime, { data }, signal);
    const shapes = shapesOf(workspace);
    const known = { model: document.model, types: shapes.of(document).types };
    return await work({
      document,
      signal,
      prover,
      planner: new Planner(prover, shapes.customOutputs, known),
    });
  }

  async function targets({ document, signal }: Job) {
    return targetsOf(document.index, (await checkOf(document).settled(signal)).blockers);
  }

  async function plan(job: Job, params: { fix: string; blockers: readonly number[] }) {
    const fix = FIXES.find(({ id }) => id === params.fix);
    const chosen = new Set(params.blockers);
    const found =
      fix &&
      (await job.planner.plan(
        fix,
        job.document.model,
        (await targets(job)).filter(({ blocker }) => chosen.has(blocker)),
      ));
    if (fix && found?.change) return { fix, change: found.change, blockers: found.blockers };
    const reason = found?.obstructions[0]?.reason ?? 'it is not meant for these problems';
    throw new AppError('fix-does-not-apply', `The fix cannot be applied, because ${reason}.`);
  }

  function keep({ document, signal }: Pick<Job, 'document' | 'signal'>, attempt: Attempt) {
    signal.throwIfAborted();
    if (attempt.step.kept) checkOf(document.append([attempt])).buildOnceParsed();
    return attempt.step;
  }

  return {
    'fix.offers': (params, { signal }) =>
      run({ ...params, onlyPlans: true }, signal, async (job) =>
        job.planner.offers(job.document.model, await targets(job)),
      ),
    'fix.diff': (params, { signal }) =>
      run({ ...params, onlyPlans: true }, signal, async (job) =>
        diffModels(job.document.model, (await plan(job, params)).change.model, { signal: job.signal }),
      ),
    'fix.preview': (params, { signal }) =>
      run({ ...params, onlyPlans: true }, signal, async (job) => {
        const { fix, change, blockers } = await plan(job, params);
        return { ...describe(fix), blockers, preview: change.preview };
      }),
    'fix.apply': (params, { signal, progress }) =>
      run(params, signal, async (job) => {
        const { fix, change } = await plan(job, params);
        if (fix.label !== 'exact' && !params.consent.includes(fix.label)) {
          throw new AppError(
            'needs-consent',
            `"${fix.title}" changes the model's results or its inputs, and needs your consent.`,
          );
        }
        progress('Proving it in ONNX Runtime');
        return keep(job, await tryChange(job.prover, fix, job.document.model, change, params));
      }),
    'fix.all': (params, context) =>
      run(params, context.signal, async ({ document, signal, prover, planner }) => {
        const toolchain = toolchainOf(workspace).get();
        using worker = toolchainOf(workspace).createWorker(toolchain);
        const check = (model: Model, depth: CheckDepth) =>
          checkModel(model, { modelPath: document.file.path, toolchain, worker, ...depth, signal });
        const { attempts, check: verdict } = await fixAll(document.model, {
          check,
          planner,
          prover,
          consent: params.consent,
          allowUnproved: params.allowUnproved,
          onProgress: context.progress,
        });
        signal.throwIfAborted();
        const next = checkOf(document.append(attempts));
        // The builder has just been asked about this very model, which can take minutes.
        if (verdict.build.builds) {
          await next.settled(context.signal).then(
            () => next.adopt(toolchain, () => verdict),
            () => {},
          );
        }
        return attempts.map(({ step }) => step);
      }),
    'fix.pinShapes': (params, { signal }) =>
      run(params, signal, async (job) =>
        keep(
          job,
          await tryPinning(job.prover, job.document.model, params.shapes, {
            ...params,
            customOutputs: shapesOf(workspace).customOutputs,
          }),
        ),
      ),
    'fix.lostWeights': ({ revision }) => lostWeights(workspace.require(revision).model),
    'fix.relinkWeights'({ revision, location, path }, { signal }) {
      const document = workspace.require(revision);
      return keep({ document, signal }, relinkWeights(document.model, location, resolveTypedPath(path)));
    },
    'fix.undo': ({ revision, keep: count }) => workspace.require(revision).undo(count),
    'fix.redo': ({ revision }) => checkOf(workspace.require(revision).redo()).buildOnceParsed(),
    async 'fix.save'({ revision, path, replace }, { signal }) {
      const { document, file, model } = workspace.require(revision);
      const written = await writeModel(model, resolveTypedPath(path), {
        protect: modelFiles(file),
        mayReplace: () => !!replace,
        signal,
      });
      document.markSaved(model, written.path);
      return written;
    },
  };
}
