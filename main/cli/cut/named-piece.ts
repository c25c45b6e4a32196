/** Finds the tensors and nodes that the command line names. */
import { AppError } from '../../../app/base/errors.ts';
import {
  MAIN_SCOPE,
  nodeLabel,
  type ModelIndex,
  type TensorId,
} from '../../../app/model/onnx/model-index.ts';
import type { Piece } from '../../../app/tasks/cut/contract.ts';

export interface Names {
  readonly to?: readonly string[];
  readonly from?: readonly string[];
  readonly node?: readonly string[];
}

const MOST_SUGGESTIONS = 5;

export function namedPiece(index: ModelIndex, { to = [], from = [], node = [] }: Names): Piece {
  if (node.length > 0) return { kind: 'nodes', nodes: node.flatMap((pattern) => nodesNamed(index, pattern)) };
  const find = (name: string) => tensorNamed(index, name);
  return { kind: 'between', from: from.map(find), to: to.map(find) };
}

function notFound(kind: string, name: string, known: readonly string[]): AppError {
  const part = name.trim().toLowerCase();
  const similar = known.filter((other) => other.toLowerCase().includes(part)).slice(0, MOST_SUGGESTIONS);
  const hint =
    similar.length > 0
      ? ` Names that hold it: ${similar.join(', ')}.`
      : ' "trtscope check --nodes" lists them.';
  return new AppError('usage', `The model has no ${kind} named "${name}".${hint}`);
}

function tensorNamed(index: ModelIndex, name: string): TensorId {
  const { tensorsByName } = index.scopes[MAIN_SCOPE]!;
  const found =
    tensorsByName.get(name) ??
    tensorsByName.get(name.trim()) ??
    index.tensors.find((tensor) => tensor.name === name)?.id;
  if (found === undefined) throw notFound('tensor', name, [...tensorsByName.keys()]);
  return found;
}

function nodesNamed(index: ModelIndex, pattern: string): number[] {
  const labels = index.nodes.map(nodeLabel);
  const isMatch = labels.includes(pattern)
    ? (label: string) => label === pattern
    : (label: string) => matches(label, pattern.trim());
  const found = labels.flatMap((label, id) => (isMatch(label) ? id : []));
  if (found.length === 0) throw notFound('node', pattern, labels);
  return found;
}

/** `*` matches any text, slashes included. */
function matches(label: string, pattern: string): boolean {
  const [first = '', ...parts] = pattern.split('*');
  const last = parts.pop();
  if (last === undefined || !label.startsWith(first)) return label === pattern;
  let position = first.length;
  for (const part of parts) {
    const at = label.indexOf(part, position);
    if (at < 0) return false;
    position = at + part.length;
  }
  return label.slice(position).endsWith(last);
}
