import { chooseFile } from '../../files/choose-file.tsx';
import { openModel } from '../../files/open-model.ts';
import type { ModelView } from '../../stores/model-view.ts';
import { showError, toast } from '../../stores/toasts.ts';
import { replaceExtension } from '../../text/paths.ts';

/** Proposes a name beside the open model: `model.SUFFIX.onnx`. */
export function chooseModelPath(
  { document }: ModelView,
  title: string,
  suffix: string,
): Promise<string | null> {
  const defaultPath = replaceExtension(document.path, `${suffix}.onnx`);
  return chooseFile({ mode: 'save', title, extensions: ['onnx'], defaultPath });
}

export function announceSaved(message: string, path: string): void {
  toast('success', message, { label: 'Open it', run: () => void openModel(path).catch(showError) });
}
