import type { Against } from '../../../app/session/api/values.ts';
import { chooseFile } from '../../files/choose-file.tsx';
import { MODEL_EXTENSIONS } from '../../files/open-model.ts';
import { useDocument } from '../../stores/document.ts';
import { forgetJob, getJob, isRunning, startJob } from '../../stores/jobs.ts';
import { showPanel } from '../../stores/panels.ts';
import { baseName, folderOf } from '../../text/paths.ts';
import { getBuilt } from '../export/store.ts';

export const PANEL = 'values';

const openModel = () => useDocument.getState().model!;

function titleOf(against: Against | null): string {
  if (!against) return 'Running the model';
  if ('path' in against) return `Comparing with ${baseName(against.path)}`;
  return `Comparing with ${against.kind === 'fp16' ? 'its FP16 form' : 'the file as opened'}`;
}

export function runModel(against: Against | null = null): Promise<void> {
  const repro = getJob('values.reproduce');
  if (!isRunning(repro)) forgetJob(repro);
  showPanel('side', PANEL);
  return startJob('values.run', { revision: openModel().revision, against }, titleOf(against));
}

export async function chooseAndCompare(): Promise<void> {
  const path = await chooseFile({
    mode: 'open',
    title: 'Choose the model to compare with',
    extensions: MODEL_EXTENSIONS,
    defaultPath: openModel().document.visiblePath,
  });
  if (path !== null) await runModel({ kind: 'model', path, isReference: false });
}

/** The engine of the last export, if that was of the whole model as it is now. */
export function exportedEngine(): Against | null {
  const built = getBuilt();
  if (!built || built.cut || built.revision !== useDocument.getState().model?.revision) return null;
  return { kind: 'engine', path: built.engine.path, exportedWith: built.engine.settings };
}

export async function chooseEngineAndCompare(): Promise<void> {
  const path = await chooseFile({
    mode: 'open',
    title: 'Choose an engine of this model',
    extensions: ['engine', 'plan', 'trt'],
    defaultPath: folderOf(openModel().document.visiblePath),
  });
  if (path !== null) await runModel({ kind: 'engine', path });
}

export async function reproduce(culprit: number): Promise<void> {
  const { revision, document } = openModel();
  const parent = await chooseFile({
    mode: 'folder',
    title: 'Choose where the small model’s folder goes',
    extensions: [],
    defaultPath: folderOf(document.visiblePath),
  });
  if (parent !== null)
    await startJob('values.reproduce', { revision, culprit, parent }, 'Making the small model');
}
