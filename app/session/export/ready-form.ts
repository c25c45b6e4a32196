import type { ExportFailure, Subject } from '../../tasks/export/contract.ts';
import { prepareForm } from '../../tasks/export/prepare-form.ts';
import { originOf, type EarlierSteps } from '../../tasks/pipeline/origin.ts';
import type { ReadyForm } from '../api/export.ts';
import { overridesUnder } from '../api/precision.ts';
import { exportableOf } from '../document/exportable.ts';
import type { Revision } from '../document/revision.ts';
import { toolchainOf } from '../document/toolchain-state.ts';
import type { Workspace } from '../document/workspace.ts';

/** Loaded late, since zod would delay the first drawing of the graph. */
export async function rememberedIn({ warn }: Workspace) {
  return new (await import('../../tasks/export/remembered-settings.ts')).RememberedSettings(warn);
}

/** The conversion is told as if only its own precision had been asked for, which repeats it on any machine. */
export function earlierSteps({ steps, conversion }: Revision): EarlierSteps {
  const fixes = steps.filter((_, at) => at !== conversion?.position).map(({ step }) => step);
  if (!conversion) return { fixes, conversion: null };
  const { wish, candidate, before, position } = conversion;
  const { precision: target, maxError } = candidate;
  const overrides = wish.overrides?.filter(({ precision }) => overridesUnder(target).includes(precision));
  // A later step may have changed the inputs or outputs, and the engine can then be compared only with the working copy.
  const reference = position === steps.length - 1 ? before : steps.at(-1)!.model;
  return {
    fixes,
    conversion: { wish: { target, maxError, overrides }, report: candidate.conversion!, reference },
  };
}

export async function readyForm(
  workspace: Workspace,
  asked: Subject,
  signal: AbortSignal,
): Promise<ReadyForm | ExportFailure> {
  const revision = workspace.require(asked.revision);
  const subject = await exportableOf(workspace, asked, signal);
  // A working copy or a piece starts from its file's settings, but not from the path of that one's engine.
  const kept = (await rememberedIn(workspace)).read(subject.savedAs, subject.file.path);
  const enginePath = kept?.path === subject.savedAs ? kept.enginePath : subject.enginePath;
  const worker = toolchainOf(workspace).worker();
  const stronglyTyped = worker.toolchain.stronglyTyped || revision.conversion !== null;
  const form = await prepareForm(
    worker,
    { ...subject, enginePath },
    kept?.settings ?? null,
    signal,
    stronglyTyped,
  );
  if (form.status !== 'ready') return form;
  const earlier = earlierSteps(revision);
  const { fix, precision, unrepeatable } = originOf(
    earlier,
    { fix: null, precision: null },
    { fixes: [], precision: null },
    null,
  );
  return {
    ...form,
    isFixed: fix !== null && !asked.cut,
    converted: revision.conversion?.candidate.precision ?? null,
    rememberedPrecision: asked.cut ? null : (kept?.precision ?? null),
    recipe: asked.cut || unrepeatable.length > 0 ? null : { modelPath: revision.file.path, fix, precision },
  };
}
