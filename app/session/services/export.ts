import { AppError } from '../../base/errors.ts';
import { resolveTypedPath } from '../../base/files/typed-path.ts';
import { customOutputsOf } from '../../model/declarations/declared-shapes.ts';
import type { Model } from '../../model/onnx/model.ts';
import { chooseGpu } from '../../runtime/tensorrt/gpus.ts';
import type { Toolchain } from '../../runtime/tensorrt/library/toolchain.ts';
import { callerFiles, writeCaller } from '../../tasks/callers/generate-caller.ts';
import type { CheckResult } from '../../tasks/check/result/contract.ts';
import type { BuiltEngine } from '../../tasks/export/contract.ts';
import { explainFailure, failureCauses } from '../../tasks/export/explain-failure.ts';
import { refuseSizes } from '../../tasks/export/runnable-sizes.ts';
import { runPipeline } from '../../tasks/pipeline/run-pipeline.ts';
import { inspectEngine } from '../../tasks/run/inspect-engine.ts';
import { runEngine } from '../../tasks/run/run-engine.ts';
import { objectionTo } from '../../tasks/run/run-text.ts';
import type { Handlers } from '../api/api.ts';
import type { BuildCalls } from '../api/export.ts';
import { chosenData, dataOf } from '../document/chosen-data.ts';
import { exportableOf } from '../document/exportable.ts';
import { checkOf } from '../document/revision-check.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import type { Workspace } from '../document/workspace.ts';
import { accountOf, runOnScreen } from '../export/account.ts';
import { lastExports } from '../export/last-export.ts';
import { earlierSteps, readyForm, rememberedIn } from '../export/ready-form.ts';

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

export function buildService(workspace: Workspace): Handlers<BuildCalls> {
  const toolchains = toolchainOf(workspace);
  const lastExport = () => workspace.document && lastExports.get(workspace.document);

  /** The verdict on screen learns of an export only when that was of the very model on screen. */
  function tellCheck(model: Model, toolchain: Toolchain, change: (latest: CheckResult) => CheckResult): void {
    const { current } = workspace;
    if (current?.model === model) checkOf(current).adopt(toolchain, change);
  }

  return {
    'build.prepare': (asked, { signal }) => readyForm(workspace, asked, signal),

    'build.checkSizes': async ({ inputs, profiles, ...asked }, { signal }) => {
      const { model } = await exportableOf(workspace, asked, signal);
      return refuseSizes(model, inputs, profiles, customOutputsOf(toolchains.get().customOps.declarations));
    },

    'build.export': async (asked, { signal, progress: onProgress }) => {
      const revision = workspace.require(asked.revision);
      const { document } = revision;
      const whole = asked.cut ? null : revision;
      const subject = await exportableOf(workspace, asked, signal);
      if (!asked.enginePath.trim()) throw new AppError('bad-option', 'Name a file for the engine.');
      const { settingsSchema } = await import('../../runtime/tensorrt/engine/settings-schema.ts');
      const { profiles, timingCacheFile, ...rest } = settingsSchema.parse(asked.settings);
      const options = { ...rest, timingCacheFile: timingCacheFile && resolveTypedPath(timingCacheFile) };
      const enginePath = resolveTypedPath(asked.enginePath);
      const { precisionSchema } = await import('../../tasks/export/remembered-settings.ts');
      const precision = precisionSchema.parse(asked.precision);
      const [data, earlier] = whole ? [chosenData(document).choice, earlierSteps(whole)] : [null, undefined];
      using worker = toolchains.createWorker();
      const outcome = await runPipeline(
        worker,
        { ...subject, enginePath, options, profiles, plan: { fix: null, precision }, data, earlier },
        { signal, onProgress },
      );
      lastExports.set(document, { subject, whole, toolchain: worker.toolchain, outcome });
      if (outcome.status === 'bad-profile') {
        throw new AppError('bad-profile', outcome.problems.map(({ message }) => message).join(' '));
      }
      if (outcome.status === 'bad-sizes') throw new AppError('bad-profile', outcome.refusal.message);
      if (outcome.status === 'failed')
        return { status: 'failed', stage: outcome.stage, messages: outcome.messages };
      const [fixes, report] = [earlier?.fixes ?? [], outcome.precision ?? whole?.conversion?.report ?? null];
      if (outcome.status !== 'built') return { status: 'exceeds', account: accountOf(fixes, report) };
      const { engine, run, record, model } = outcome;
      if (whole) {
        const settings = { ...options, profiles };
        await (await rememberedIn(workspace)).write(subject.savedAs, { enginePath, settings, precision });
      }
      if (!objectionTo(run)) tellCheck(model, worker.toolchain, (latest) => withBuild(latest, engine));
      const account = accountOf(fixes, report, record);
      return { status: 'built', engine, run: runOnScreen(run, model, outcome.precision), account, data };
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
      const { subject, whole, toolchain, outcome } = last;
      const { engine, model, precision, record } = outcome;
      const reference = (whole && earlierSteps(whole).conversion?.reference) ?? subject.model;
      const inputs = { data: whole && (await dataOf(whole, { onlyGiven: true })), shapes: [], seed: 1 };
      const job = { engine, model, reference, maxError: record.conversion?.maxError, inputs };
      using worker = toolchains.createWorker(toolchain);
      return runOnScreen(await runEngine(worker, job, { signal, onProgress }), model, precision);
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
