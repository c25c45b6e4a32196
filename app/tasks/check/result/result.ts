/** Pure readers of a `CheckResult`, for the screen and the commands alike. */
import type { NodeId, TensorId } from '../../../model/onnx/model-index.ts';
import type { Blocker, CheckResult, NodeStatus, TensorRTType, UncheckedReason } from './contract.ts';

export const SUPPORTED = 0;
export const UNSUPPORTED = 1;
export const FIRST_UNCHECKED = 2;

/** For some operators the parser's whole message is the condition of a failed assertion, `false`. */
export function isWorthQuoting(message: string | null): message is string {
  return !!message && message !== 'false';
}

export function statusOfState(state: number | undefined): NodeStatus {
  if (state === SUPPORTED) return 'supported';
  return state === UNSUPPORTED ? 'unsupported' : 'unchecked';
}

export function nodeStatus(result: CheckResult, node: NodeId): NodeStatus {
  return statusOfState(result.nodeStates[node]);
}

export function uncheckedReason(result: CheckResult, node: NodeId): UncheckedReason | null {
  return result.uncheckedReasons[(result.nodeStates[node] ?? SUPPORTED) - FIRST_UNCHECKED] ?? null;
}

export function tensorrtType(result: CheckResult, tensor: TensorId): TensorRTType | null {
  return result.types[result.tensorTypes[tensor] ?? -1] ?? null;
}

/** The blockers that blame this node or one inside it, and those that it shares in when it has none of its own. */
export function blockersOfNode(result: CheckResult, node: NodeId): Blocker[] {
  const own = result.blockers.filter((blocker) => blocker.node === node || blocker.owners.includes(node));
  return own.length ? own : result.blockers.filter((blocker) => blocker.relatedNodes.includes(node));
}
