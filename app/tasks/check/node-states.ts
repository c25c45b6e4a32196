/** Turns the check's answers, which are about the working model, into a state for each node of the original. */
import { memoize } from '../../base/per-owner.ts';
import { nodeLabel, type NodeId, type TensorId } from '../../model/onnx/model-index.ts';
import { formatType } from '../../model/shapes/types/inferred-type.ts';
import { UNUSED_FUNCTION, type CheckState } from './check-state.ts';
import type { CheckResult, UncheckedReason } from './result/contract.ts';
import { FIRST_UNCHECKED, SUPPORTED, UNSUPPORTED } from './result/result.ts';

const NO_STATE = -1;

/** TensorRT leaves these nodes out of the engine, so they need no answer. */
export function isIrrelevant({ kind }: UncheckedReason): boolean {
  return kind === 'dead-branch' || kind === 'unused-function';
}

export function nodeStates(checkState: CheckState): Pick<CheckResult, 'nodeStates' | 'uncheckedReasons'> {
  const { facts, answers } = checkState;
  const { working } = facts;
  const reasons: UncheckedReason[] = [];
  const stateOf = memoize((reason: UncheckedReason) => FIRST_UNCHECKED + reasons.push(reason) - 1);
  const reasonBehind = memoize((obstacle: TensorId) => behind(checkState, obstacle));
  const workingState = (id: NodeId): number => {
    if (answers.refused.has(id)) return UNSUPPORTED;
    const reason = answers.setAside.get(id) ?? answers.passedOver.get(id);
    if (reason) return stateOf(reason);
    if (answers.imported[id]) return SUPPORTED;
    const obstacle = answers.skipped.get(id);
    return stateOf(obstacle === undefined ? checkState.rest : reasonBehind(obstacle));
  };
  /** A function's node has one answer for each call, and the worst counts. */
  const badness = (state: number) => {
    if (state === NO_STATE) return 0;
    if (state >= FIRST_UNCHECKED) return isIrrelevant(reasons[state - FIRST_UNCHECKED]!) ? 1 : 3;
    return state === SUPPORTED ? 2 : 4;
  };
  const states = working.original.nodes.map(() => NO_STATE);
  const merge = (id: NodeId, state: number) => {
    if (badness(state) > badness(states[id]!)) states[id] = state;
  };
  for (const { id } of facts.index.nodes) {
    const state = workingState(id);
    const { node, callers } = working.originOf(id);
    merge(node, state);
    for (const caller of callers) merge(caller, state);
  }
  for (const { node, owners } of checkState.findings) {
    for (const id of node === null ? owners : [node, ...owners]) states[id] = UNSUPPORTED;
  }
  const final = states.map((state) => (state === NO_STATE ? stateOf(UNUSED_FUNCTION) : state));
  return { nodeStates: final, uncheckedReasons: reasons };
}

function behind({ facts, answers }: CheckState, tensor: TensorId): UncheckedReason {
  const { producer, scope, origin } = facts.index.tensors[tensor]!;
  const source = producer ?? facts.index.scopes[scope]!.owner;
  const node = source === null ? null : facts.working.originOf(source).node;
  const entry = facts.working.original.nodes[node ?? -1];
  const from = entry
    ? `${entry.node.op} "${nodeLabel(entry)}"`
    : `the ${origin} "${facts.tensorName(tensor)}"`;
  const inferred = facts.inferred(tensor);
  let text = `It depends on ${from}, whose output has no known type and shape, so the parser cannot be asked about it.`;
  if (answers.badTensors.has(tensor) && !entry) text = `It depends on ${from}, which was refused.`;
  else if (inferred.container || facts.typeOf(tensor)) {
    text = `It depends on ${from}, which gives ${formatType(inferred)}. TensorRT has no such tensors, so the parser cannot be asked about it.`;
  }
  return { kind: 'unknown-type', text, node };
}
