import { chooseFile } from '../../files/choose-file.tsx';
import { MODEL_EXTENSIONS } from '../../files/open-model.ts';
import { useDocument } from '../../stores/document.ts';
import { startJob } from '../../stores/jobs.ts';
import { showPanel } from '../../stores/panels.ts';
import { baseName } from '../../text/paths.ts';
import type { DiffView } from './diff-view.ts';

export const PANEL = 'diff';

const openDocument = () => useDocument.getState().model?.document;

export function diffWith(path: string, open: DiffView['open']): void {
  const revision = useDocument.getState().model?.revision ?? -1;
  showPanel('side', PANEL);
  void startJob('diff.run', { revision, path, open }, `Comparing with ${baseName(path)}`);
}

export async function chooseAndDiff(): Promise<void> {
  const title = 'Choose the other model';
  const path = await chooseFile({
    mode: 'open',
    title,
    extensions: MODEL_EXTENSIONS,
    defaultPath: openDocument()?.visiblePath,
  });
  if (path !== null) diffWith(path, 'before');
}

/** From the file on disk to the working copy. */
export const diffWithFile = () => diffWith(openDocument()?.path ?? '', 'after');
