import type { NodeId, TensorId } from '../../../model/onnx/model-index.ts';
import type { Stage, Blocker } from '../result/contract.ts';
import type { Evidence } from './evidence.ts';

/** An entry of the catalogue. Its texts hold for every blocker of the rule, and head a group of them. */
export interface RuleText {
  /** Released: scripts match on it. */
  readonly id: string;
  readonly title: string;
  readonly summary: string;
  readonly advice: string;
  readonly modelIsWrong?: boolean;
}

export interface Rule extends RuleText {
  /** Left out when the parser and the builder can both say this. */
  readonly stage?: Stage;
  /** A stub that hides a constant or a size can bring this about, so behind one it is not believed. */
  readonly stubSensitive?: boolean;
  /** Null when the evidence is of something else. */
  explain(evidence: Evidence): Diagnosis | null;
}

export interface Diagnosis {
  /** Names the offending value. */
  readonly explanation: string;
  /** Each of these replaces the rule's own. */
  readonly advice?: string;
  readonly modelIsWrong?: boolean;
  readonly upstream?: { readonly node: NodeId; readonly text: string } | null;
  readonly tensors?: readonly TensorId[];
  /** The shapes at fault differ whatever the open sizes are, so a guess at those cannot be the cause. */
  readonly atAnySize?: boolean;
}

export interface Finding extends Omit<Blocker, 'cause' | 'rule'> {
  readonly rule: RuleText;
}
