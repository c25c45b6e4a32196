import type { NodeId } from '../../app/model/onnx/model-index.ts';
import type { CheckProgress, CheckResult } from '../../app/tasks/check/result/contract.ts';
import { nodeStatus, uncheckedReason } from '../../app/tasks/check/result/result.ts';
import type { Status } from '../components/status.tsx';
import { on } from '../host/client.ts';
import { revisionPart } from './document.ts';

interface CheckStore {
  readonly result: CheckResult | null;
  /** Newer than `result.progress`, and kept apart so that a tick redraws nothing else. */
  readonly progress: CheckProgress | null;
}

export const useCheck = revisionPart<CheckStore>({ result: null, progress: null });

export function onCheck(listener: (result: CheckResult | null, previous: CheckResult | null) => void): void {
  useCheck.subscribe(
    ({ result }, previous) => result !== previous.result && listener(result, previous.result),
  );
}

/** As `nodeStatus`, but a node that the check has yet to reach is `pending`, not `unchecked`. */
export function shownStatus(result: CheckResult | null, node: NodeId): Status {
  if (!result) return 'pending';
  const kind = uncheckedReason(result, node)?.kind;
  return kind === 'pending' || kind === 'no-tensorrt' ? 'pending' : nodeStatus(result, node);
}

export function followCheck(): void {
  on('check.updated', ({ result, building }) =>
    useCheck.setState({ result, progress: building ?? result.progress }),
  );
  on('check.progress', ({ progress }) => useCheck.getState().progress && useCheck.setState({ progress }));
}
