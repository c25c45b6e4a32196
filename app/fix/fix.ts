/** What a fix is. docs/fixes.md shows how to add one. */
import type { Blocker } from '../check/contract.ts';
import { isStandardDomain } from '../onnx/attributes.ts';
import type { NodeEntry, TensorId } from '../onnx/model-index.ts';
import type { Node } from '../onnx/model.ts';
import type { FixInfo } from './contract.ts';
import type { GraphEditor, Results } from './edit/graph-editor.ts';
import type { NodeSite } from './edit/node-site.ts';
import type { Value } from './edit/value.ts';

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

/** `Conv` for ONNX's own operators, `com.microsoft.FastGelu` for others. */
export function operatorKey({ domain, op }: Node): string {
  return isStandardDomain(domain) ? op : `${domain}.${op}`;
}

/** Looks a node's operator up in a table. An operator may be called `constructor`. */
export function forOperator<T>(table: Readonly<Record<string, T>>, node: Node): T | undefined {
  const key = operatorKey(node);
  return Object.hasOwn(table, key) ? table[key] : undefined;
}

export function inMicrosoftDomain<T>(table: Readonly<Record<string, T>>): Record<string, T> {
  return Object.fromEntries(Object.entries(table).map(([op, item]) => [`com.microsoft.${op}`, item]));
}

/** The usual fix: each refused node of some operators is replaced on its own. */
export function loweringFix(info: FixInfo, lowerings: Lowerings): Fix {
  return {
    ...info,
    rewrite(edit, { entry, stage }) {
      const lower = entry && forOperator(lowerings, entry.node);
      if (!entry || !lower) return;
      const replace = (node: NodeEntry) => {
        if (!edit.isReplaced(node)) edit.replace(node, lower(edit.site(node), edit));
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
