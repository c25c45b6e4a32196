import { create } from 'zustand';
import type { Installation } from '../../../app/runtime/tensorrt/installations/installation.ts';
import type { ToolchainView } from '../../../app/session/api/tensorrt.ts';
import { call, on } from '../../host/client.ts';
import { useCheck } from '../../stores/check.ts';
import { useDocument } from '../../stores/document.ts';
import { onSession } from '../../stores/session.ts';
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

let probed: ToolchainView | null = null;

/** Loading TensorRT must not take the processor from the first drawing, so an open model's check goes first. */
function probeWhenQuiet(): void {
  const { toolchain } = useTensorRT.getState();
  const { status } = useDocument.getState().state;
  const busy = status === 'opening' || (status === 'open' && useCheck.getState().result?.progress !== null);
  if (busy || !toolchain?.installation || toolchain === probed) return;
  probed = toolchain;
  call('tensorrt.probe', {}).then((fault) => {
    if (probed === toolchain) useTensorRT.setState({ fault });
  }, showError);
}

function show(toolchain: ToolchainView): void {
  probed = null;
  useTensorRT.setState({ toolchain, fault: null });
  if (useTensorRT.getState().list) void refreshList();
  probeWhenQuiet();
}

export function followTensorRT(): void {
  on('tensorrt.changed', show);
  useDocument.subscribe(probeWhenQuiet);
  useCheck.subscribe(probeWhenQuiet);
  onSession(() => void call('tensorrt.current', {}).then(show, showError));
}
