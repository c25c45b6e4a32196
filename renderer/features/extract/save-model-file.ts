import { chooseFile } from '../../files/choose-file.tsx';
import { openModel } from '../../files/open-model.ts';
import { onJobEnd } from '../../stores/jobs.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { showError, toast } from '../../stores/toasts.ts';
import { formatBytes } from '../../text/format.ts';
import { baseName, replaceExtension } from '../../text/paths.ts';

/** Proposes a name beside the open model: `model.SUFFIX.onnx`. */
export function chooseModelPath(
  { document }: ModelView,
  title: string,
  suffix: string,
): Promise<string | null> {
  const defaultPath = replaceExtension(document.visiblePath, `${suffix}.onnx`);
  return chooseFile({ mode: 'save', title, extensions: ['onnx'], defaultPath });
}

export function announceSavedModels(): void {
  onJobEnd('extract.save', ({ result: saved }) => {
    if (!saved) return;
    const weights = saved.weightsPath ? `, with its weights in ${baseName(saved.weightsPath)}` : '';
    announce(`Saved ${baseName(saved.path)}${weights} (${formatBytes(saved.bytes)}).`, saved.path);
  });
  onJobEnd('extract.saveRepro', ({ result: saved }) => {
    if (saved)
      announce(`Saved ${baseName(saved.path)}, and the text as ${baseName(saved.textPath)}.`, saved.path);
  });
}

function announce(message: string, path: string): void {
  toast('success', message, { label: 'Open it', run: () => void openModel(path).catch(showError) });
}
