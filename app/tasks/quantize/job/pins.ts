/** The precisions that are settled before a search starts. */
import { AppError } from '../../../base/errors.ts';
import { indexModel, nodeLabel, type ModelIndex, type NodeEntry } from '../../../model/onnx/model-index.ts';
import { PRECISION_NAMES, type Precision, type QuantizeSettings } from '../result/contract.ts';
import type { NamedModel } from './named-model.ts';

export interface Choice {
  readonly precision: Precision;
  /** A full sentence. */
  readonly reason: string;
  readonly sensitivity?: number;
}

/** By the node's name. */
export type Choices = ReadonlyMap<string, Choice>;

export function pinsOf(
  named: NamedModel,
  { target, keepFp32 = [], overrides = [] }: QuantizeSettings,
): Choices {
  const index = indexModel(named.model);
  const nodes = index.nodes.map((entry) => ({
    name: entry.node.name,
    holders: withHolders(named, index, entry),
  }));
  const pins = new Map<string, Choice>();
  const pin = (fits: (holder: Holder) => boolean, choice: Choice) => {
    const found = nodes.filter(({ holders }) => holders.some(fits));
    for (const { name } of found) pins.set(name, choice);
    return found.length > 0;
  };
  for (const pattern of keepFp32) {
    const matches = matcherOf(pattern);
    const reason = `It matches "${pattern}", which you asked to keep in FP32.`;
    if (!pin(({ name, op }) => matches(name) || matches(op), { precision: 'fp32', reason }))
      throw new AppError(
        'bad-option',
        `No node's name or operator matches "${pattern}" (--keep-fp32). A pattern must match the whole name, and * stands for any text.`,
      );
  }
  for (const { node, precision, reason = `You chose ${PRECISION_NAMES[precision]} for it.` } of overrides) {
    if (precision !== 'fp32' && precision !== target && (precision !== 'fp16' || target === 'bf16'))
      throw new AppError(
        'bad-option',
        `The node "${node}" cannot be ${PRECISION_NAMES[precision]} in a conversion to ${PRECISION_NAMES[target]}.`,
      );
    if (!pin(({ name }) => name === node, { precision, reason }))
      throw new AppError('bad-option', `The model has no node named "${node}".`);
  }
  return pins;
}

interface Holder {
  readonly name: string;
  readonly op: string;
}

/** The node itself, the calls that lead to it, and the If, Loop and Scan nodes around it. */
function withHolders(named: NamedModel, index: ModelIndex, entry: NodeEntry): Holder[] {
  const calls = named.originOf(entry.id).callers.map((id) => named.original.nodes[id]!);
  const owner = index.nodes[index.scopes[entry.scope]!.owner ?? -1];
  return [
    entry.node,
    ...calls.map((call) => ({ name: nodeLabel(call), op: call.node.op })),
    ...(owner ? withHolders(named, index, owner) : []),
  ];
}

/** Without a regular expression, on which a pattern with many stars could take for ever. */
function matcherOf(pattern: string): (text: string) => boolean {
  const [first, ...parts] = pattern.split(/(?<!\\)\*/).map((part) => part.replaceAll('\\*', '*'));
  const last = parts.pop();
  return (text) => {
    if (last === undefined) return text === first;
    let at = first!.length;
    for (const part of parts) {
      const found = text.indexOf(part, at);
      if (found < 0) return false;
      at = found + part.length;
    }
    return text.startsWith(first!) && text.endsWith(last) && at <= text.length - last.length;
  };
}
