import { create } from 'zustand';
import type { NodeId } from '../../app/model/onnx/model-index.ts';
import type { CheckProgress, CheckResult, CheckUpdate } from '../../app/tasks/check/result/contract.ts';
import { nodeStatus, uncheckedReason } from '../../app/tasks/check/result/result.ts';
import type { Status } from '../components/status.tsx';
import { on } from '../host/client.ts';
import { useDocument } from './document.ts';

interface CheckStore {
  /** Always about `useDocument`'s `model`, or null. */
  readonly result: CheckResult | null;
  /** Newer than `result.progress`, and kept apart so that a tick redraws nothing else. */
  readonly progress: CheckProgress | null;
}

export const useCheck = create<CheckStore>(() => ({ result: null, progress: null }));

/** Calls `listener` with each new result, and with the present one: a check may end before the features are loaded. */
export function onCheck(listener: (result: CheckResult | null) => void): void {
  const present = useCheck.getState().result;
  if (present) listener(present);
  useCheck.subscribe(({ result }, previous) => result !== previous.result && listener(result));
}

/** As `nodeStatus`, but a node that the check has yet to reach is `pending`, not `unchecked`. */
export function shownStatus(result: CheckResult | null, node: NodeId): Status {
  if (!result) return 'pending';
  const kind = uncheckedReason(result, node)?.kind;
  return kind === 'pending' || kind === 'no-tensorrt' ? 'pending' : nodeStatus(result, node);
}

export function followCheck(): void {
  // A verdict can arrive before its graph does, and must not outlive it.
  let latest: CheckUpdate | null = null;
  const publish = () => {
    const { state, model } = useDocument.getState();
    if (state.status !== 'open' || state.document.revision !== latest?.revision) latest = null;
    const result = latest && latest.revision === model?.revision ? latest.result : null;
    if (result !== useCheck.getState().result) {
      useCheck.setState({ result, progress: result?.progress ?? null });
    }
  };
  useDocument.subscribe(publish);
  on('check.updated', (update) => {
    if (latest && update.revision < latest.revision) return;
    latest = update;
    publish();
  });
  on('check.progress', ({ revision, progress }) => {
    if (revision === latest?.revision && useCheck.getState().progress) useCheck.setState({ progress });
  });
}
