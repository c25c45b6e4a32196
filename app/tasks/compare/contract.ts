import type { NodeId } from '../../model/onnx/model-index.ts';
import type { Release } from '../../runtime/tensorrt/installations/installation.ts';
import type { NodeStatus, Stage, Verdict } from '../check/result/contract.ts';

/** One installation's verdict on the whole model. */
export interface Side extends Release {
  readonly folder: string;
  readonly verdict: Verdict;
  readonly counts: Readonly<Record<NodeStatus, number>>;
  /** Why it gave no answer at all. It then has no part in the differences. */
  readonly failure: string | null;
}

/** One installation's answer on one node. */
export interface Answer {
  readonly status: NodeStatus;
  /** Its output types, or why it is refused or unchecked. */
  readonly summary: string;
  /** Of its blocker, when it has one. */
  readonly rule: string | null;
  readonly stage: Stage | null;
  readonly message: string | null;
}

/**
 * From the first installation to the last. `tensors`: all accept it, with outputs of other types or shapes.
 * `differs`: one in between disagrees, or one left it unchecked. `blocked`: all refuse it.
 */
export type Change = 'broken' | 'fixed' | 'tensors' | 'differs' | 'blocked';

export interface Difference<Node = NodeId> {
  /** Null for a blocker that blames no node. */
  readonly node: Node | null;
  readonly change: Change;
  /** One per side; null for a side that failed. */
  readonly answers: readonly (Answer | null)[];
}

export interface Comparison {
  readonly sides: readonly Side[];
  /** In the order of `Change`, then of the nodes. What every side accepts alike is left out. */
  readonly differences: readonly Difference[];
}
