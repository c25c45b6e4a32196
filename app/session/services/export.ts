import { AppError } from '../../base/errors.ts';
import { resolveTypedPath } from '../../base/files/typed-path.ts';
import { customOutputsOf } from '../../model/declarations/declared-shapes.ts';
import type { Model } from '../../model/onnx/model.ts';
import { builderFeatures, convertsToFp16 } from '../../runtime/tensorrt/engine/builder-features.ts';
import { chooseGpu } from '../../runtime/tensorrt/gpus.ts';
import type { Toolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { callerFiles, writeCaller } from '../../tasks/callers/generate-caller.ts';
import type { CheckResult } from '../../tasks/check/result/contract.ts';
import type { BuiltEngine } from '../../tasks/export/contract.ts';
import { explainFailure, failureCauses } from '../../tasks/export/explain-failure.ts';
import type { ExportOutcome } from '../../tasks/export/export-engine.ts';
import type { Exportable } from '../../tasks/export/exportable.ts';
import { prepareForm } from '../../tasks/export/prepare-form.ts';
import { refuseSizes } from '../../tasks/export/runnable-sizes.ts';
import { exportAndRun } from '../../tasks/run/export-and-run.ts';
import { inspectEngine } from '../../tasks/run/inspect-engine.ts';
import { runEngine } from '../../tasks/run/run-engine.ts';
import { objectionTo } from '../../tasks/run/run-text.ts';
import type { Handlers } from '../api/api.ts';
import type { BuildCalls } from '../api/export.ts';
import { dataOf } from '../document/chosen-data.ts';
import type { Document } from '../document/document.ts';
import { exportableOf } from '../document/exportable.ts';
import { checkOf } from '../document/revision-check.ts';
import type { Revision } from '../document/revision.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import type { Workspace } from '../document/workspace.ts';

function withBuild(latest: CheckResult, { buildMilliseconds }: BuiltEngine): CheckResult {
  if (latest.verdict !== 'parses') return latest;
  const reason = 'An engine was exported.';
  return {
    ...latest,
    verdict: 'builds',
    build: {
      ...latest.build,
      outcome: 'builds',
      reason,
      builds: 1,
      milliseconds: buildMilliseconds,
      profile: [],
    },
  };
}

async function runInputs(revision: Revision | null) {
  return { data: revision && (await dataOf(revision, { onlyGiven: true })), shapes: [], seed: 1 };
}

export function buildService(workspace: Workspace): Handlers<BuildCalls> {
  const toolchains = toolchainOf(workspace);
  const exports = new WeakMap<
    Document,
    { subject: Exportable; dataFor: Revision | null; toolchain: Toolchain; outcome: ExportOutcome }
  >();
  const lastExport = () => workspace.document && exports.get(workspace.document);

  // Loaded late, since zod would delay the first drawing of the graph.
  const memory = async () =>
    new (await import('../../tasks/export/remembered-settings.ts')).RememberedSettings(workspace.warn);

  /** The verdict on screen learns of an export only when that was of the very model on screen. */
  function tellCheck(model: Model, toolchain: Toolchain, change: (latest: CheckResult) => CheckResult): void {
    const { current } = workspace;
    if (current?.model === model) checkOf(current).adopt(toolchain, change);
  }

  return {
    'build.prepare': async (asked, { signal }) => {
      const subject = await exportableOf(workspace, asked, signal);
      // A working copy or a piece starts from its file's settings, but not from the path of that one's engine.
      const kept = (await memory()).read(subject.savedAs, subject.file.path);
      const enginePath = kept?.path === subject.savedAs ? kept.enginePath : subject.enginePath;
      return prepareForm(toolchains.worker(), { ...subject, enginePath }, kept?.settings ?? null, signal);
    },

    'build.checkSizes': async ({ inputs, profiles, ...asked }, { signal }) => {
      const { model } = await exportableOf(workspace, asked, signal);
      return refuseSizes(model, inputs, profiles, customOutputsOf(toolchains.get().customOps.declarations));
    },

    'build.export': async (asked, { signal, progress: onProgress }) => {
      const revision = workspace.require(asked.revision);
      const { document } = revision;
      // A piece has other inputs than the model that the data is for.
      const dataFor = asked.cut ? null : revision;
      const subject = await exportableOf(workspace, asked, signal);
      if (!asked.enginePath.trim()) throw new AppError('bad-option', 'Name a file for the engine.');
      const { settingsSchema } = await import('../../runtime/tensorrt/engine/settings-schema.ts');
      const { profiles, timingCacheFile, ...rest } = settingsSchema.parse(asked.settings);
      const options = { ...rest, timingCacheFile: timingCacheFile && resolveTypedPath(timingCacheFile) };
      const enginePath = resolveTypedPath(asked.enginePath);
      using worker = toolchains.createWorker();
      const outcome = await exportAndRun(
        worker,
        { ...subject, enginePath, options, profiles },
        await runInputs(dataFor),
        { signal, onProgress },
      );
      exports.set(document, { subject, dataFor, toolchain: worker.toolchain, outcome });
      if (outcome.status === 'bad-profile') {
        throw new AppError('bad-profile', outcome.problems.map(({ message }) => message).join(' '));
      }
      if (outcome.status === 'bad-sizes') throw new AppError('bad-profile', outcome.refusal.message);
      if (outcome.status === 'failed')
        return { status: 'failed', stage: outcome.stage, messages: outcome.messages };
      if (!asked.cut) {
        await (await memory()).write(subject.savedAs, { enginePath, settings: { ...options, profiles } });
      }
      if (!objectionTo(outcome.run) && !convertsToFp16(builderFeatures(outcome.engine.tensorrt), options))
        tellCheck(subject.model, worker.toolchain, (latest) => withBuild(latest, outcome.engine));
      return outcome;
    },

    'build.explain': async (_, { signal, progress: onProgress }) => {
      const last = lastExport();
      if (last?.outcome.status !== 'failed')
        throw new AppError('no-failure', 'The last export did not fail.');
      const { subject, toolchain, outcome } = last;
      using worker = toolchains.createWorker(toolchain);
      await chooseGpu(worker, outcome.settings, signal);
      const result = await explainFailure(worker, outcome, subject.file.path, { signal, onProgress });
      tellCheck(outcome.model, toolchain, () => result);
      return failureCauses(result, outcome.model, subject.model);
    },

    'build.run': async (_, { signal, progress: onProgress }) => {
      const last = lastExport();
      if (last?.outcome.status !== 'built')
        throw new AppError('no-engine', 'No engine has been exported yet.');
      const { subject, dataFor, toolchain, outcome } = last;
      const job = { engine: outcome.engine, model: subject.model, inputs: await runInputs(dataFor) };
      using worker = toolchains.createWorker(toolchain);
      return await runEngine(worker, job, { signal, onProgress });
    },

    'build.inspect': async ({ path, allowHostCode }, { signal }) => {
      using worker = toolchains.createWorker();
      return await inspectEngine(worker, resolveTypedPath(path), {
        allowHostCode: allowHostCode === true,
        signal,
      });
    },

    'build.caller': ({ enginePath, kind }) => callerFiles(resolveTypedPath(enginePath), kind),

    'build.saveCaller': ({ enginePath, kind, folder }) =>
      writeCaller(resolveTypedPath(enginePath), kind, resolveTypedPath(folder)),
  };
}
