/** What a fix is. docs/architecture.md shows how to add one. */
import type { GraphEditor, Results } from '../../../model/edit/graph-editor.ts';
import type { NodeSite } from '../../../model/edit/node-site.ts';
import type { Value } from '../../../model/edit/value.ts';
import type { NodeEntry, TensorId } from '../../../model/onnx/model-index.ts';
import { operatorKey, forOperator } from '../../../model/onnx/operator-key.ts';
import type { Blocker } from '../../check/result/contract.ts';
import type { FixInfo } from './fix-info.ts';

/** A blocker, found again in the model that is being edited. */
export interface Target extends Pick<Blocker, 'stage' | 'rule' | 'message'> {
  /** The refused node, if there is one. */
  readonly entry: NodeEntry | null;
}

export interface FixTools {
  /** The tensor as a constant, if it is the same for all inputs. May run ONNX Runtime. */
  fold(tensor: TensorId): Promise<Value | null>;
}

export interface Fix extends FixInfo {
  /** It mends nothing by itself, and lets other fixes reach what they could not. */
  readonly prepares?: true;
  /**
   * Called once per blocker. Does nothing when the blocker is none of its business, and calls `decline` when it
   * is but cannot be helped. The fix is offered wherever this changes something.
   */
  rewrite(edit: GraphEditor, target: Target, tools: FixTools): void | Promise<void>;
}

/** Computes a node's outputs from its inputs with other operators. */
export type Lowering = (site: NodeSite, edit: GraphEditor) => Results;

/** By `operatorKey`. */
export type Lowerings = Readonly<Record<string, Lowering>>;

/** For operators that TensorRT has in part. Null leaves a node alone, since it was refused for something else. */
export type PartialLowerings = Readonly<Record<string, (...given: Parameters<Lowering>) => Results | null>>;

/** The usual fix: each refused node of some operators is replaced on its own. */
export function loweringFix(info: FixInfo, lowerings: PartialLowerings): Fix {
  return {
    ...info,
    rewrite(edit, { entry, stage }) {
      const lower = entry && forOperator(lowerings, entry.node);
      if (!entry || !lower) return;
      const replace = (node: NodeEntry) => {
        const results = edit.isReplaced(node) ? null : lower(edit.site(node), edit);
        if (results) edit.replace(node, results);
      };
      replace(entry);
      if (stage !== 'build') return;
      // The builder stops at its first failure, and would take one slow round for each layer of a transformer.
      for (const other of edit.index.nodes) {
        if (operatorKey(other.node) === operatorKey(entry.node)) edit.attempt(() => replace(other));
      }
    },
  };
}
