import { confirm } from '../components/dialog.tsx';
import { contributions } from '../features/registry.ts';
import { call } from '../host/client.ts';
import { useDocument } from '../stores/document.ts';
import { toast } from '../stores/toasts.ts';
import { chooseFile } from './choose-file.tsx';

/** Protobuf's text and JSON forms are converted when they are read. */
export const MODEL_EXTENSIONS = ['onnx', 'pb', 'pbtxt', 'prototxt', 'textproto', 'txtpb', 'onnxjson'];

export function unsavedWork(): string[] {
  return contributions('unsavedWork').flatMap((ask) => ask() ?? []);
}

async function mayDiscard(action: string): Promise<boolean> {
  const losses = unsavedWork();
  return (
    losses.length === 0 ||
    confirm({ title: 'Discard unsaved work?', message: losses.join(' '), action, danger: true })
  );
}

/** These four ask first when work would be lost. A failure to open arrives as the document's state. */
export async function openModel(path: string): Promise<void> {
  if (await mayDiscard('Discard and open')) await call('document.open', { path });
}

export async function reloadModel(): Promise<void> {
  const document = useDocument.getState().model?.document;
  if (document?.isCopy) {
    const advice = 'To see its changes, drop it again, or open it from the File menu.';
    return toast(
      'info',
      `A browser cannot read a dropped file twice, so this is a copy of ${document.name}. ${advice}`,
    );
  }
  if (await mayDiscard('Discard and reload')) await call('document.reload', {});
}

export async function closeModel(): Promise<void> {
  if (await mayDiscard('Discard and close')) await call('document.close', {});
}

export async function allowWeightsFolder(folder: string): Promise<void> {
  if (await mayDiscard('Discard and reload')) await call('document.allowFolder', { folder });
}

export async function chooseModel(): Promise<void> {
  const path = await chooseFile({ mode: 'open', title: 'Open a model', extensions: MODEL_EXTENSIONS });
  if (path !== null) await openModel(path);
}
