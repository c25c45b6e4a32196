import { create } from 'zustand';
import type { ToolchainView } from '../../../app/tensorrt/contract.ts';
import type { Installation } from '../../../app/tensorrt/installation.ts';
import { call, on } from '../../host/client.ts';
import { appendLog } from '../../stores/log.ts';
import { useSession } from '../../stores/session.ts';
import { showError } from '../../stores/toasts.ts';

interface TensorRTStore {
  /** Null until the host has answered. */
  readonly toolchain: ToolchainView | null;
  /** Why the installation in use can give no verdict. */
  readonly fault: string | null;
  /** Null until something has asked for it: the search is kept off the way to the first drawing. */
  readonly list: readonly Installation[] | null;
}

export const useTensorRT = create<TensorRTStore>(() => ({ toolchain: null, fault: null, list: null }));

export function refreshList(): Promise<void> {
  return call('tensorrt.list', {}).then((list) => useTensorRT.setState({ list }), showError);
}

function show(toolchain: ToolchainView): void {
  useTensorRT.setState({ toolchain, fault: null });
  if (useTensorRT.getState().list) void refreshList();
  if (!toolchain.installation) return;
  call('tensorrt.probe', {}).then((fault) => {
    if (useTensorRT.getState().toolchain === toolchain) useTensorRT.setState({ fault });
  }, showError);
}

export function followTensorRT(): void {
  on('tensorrt.changed', show);
  on('tensorrt.log', ({ lines }) =>
    appendLog(
      lines.map(({ severity, message, source }) => ({
        source: source === 'logger' ? 'TensorRT' : source,
        level: severity === 'internal-error' ? 'error' : severity,
        text: message,
      })),
    ),
  );
  useSession.subscribe(() => void call('tensorrt.current', {}).then(show, showError));
}
