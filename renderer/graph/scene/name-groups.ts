/** The tree that node names spell out: `/encoder/layer.0/attention/MatMul` is in three nested groups. */
import { memoize, per } from '../../../app/base/per-owner.ts';
import type { NodeId, ScopeId } from '../../../app/model/onnx/model-index.ts';
import type { ModelGraph, NodeView } from '../../../app/session/api/view.ts';

export interface NameGroup {
  readonly id: number;
  /** Names the group in any revision of the model. */
  readonly key: string;
  readonly path: string;
  /** The part of the path below its parent. */
  readonly label: string;
  readonly parent: NameGroup | null;
  readonly depth: number;
  /** At any depth, without Constant nodes. */
  readonly size: number;
  /** It holds nearly all the nodes: the model itself under another name. */
  readonly isWrapper: boolean;
}

export interface NameGroups {
  /** Parents come first. */
  readonly groups: readonly NameGroup[];
  readonly innermost: (node: NodeId) => NameGroup | null;
}

interface Prefix {
  readonly path: string;
  readonly parent: Prefix | null;
  size: number;
  largestChild: number;
  group: NameGroup | null;
}

const DEEPEST = 24;
const WRAPPER_SHARE = 0.9;
const groupsByScope = per((graph: ModelGraph) => memoize((scope: ScopeId) => findGroups(graph, scope)));

export function nameGroupsOf(graph: ModelGraph, scope: ScopeId): NameGroups {
  return groupsByScope(graph)(scope);
}

/** From the innermost outwards. */
export function lineage(group: NameGroup | null): NameGroup[] {
  return group ? [group, ...lineage(group.parent)] : [];
}

export function isWithin(inner: NameGroup | null, outer: NameGroup): boolean {
  while (inner && inner.depth > outer.depth) inner = inner.parent;
  return inner === outer;
}

export function nodesOfGroup(graph: ModelGraph, scope: ScopeId, group: NameGroup): NodeId[] {
  const { innermost } = nameGroupsOf(graph, scope);
  const { firstNode, nodeCount } = graph.scopes[scope]!;
  const nodes: NodeId[] = [];
  for (let id = firstNode; id < firstNode + nodeCount; id++) {
    if (graph.nodes[id]!.op !== 'Constant' && isWithin(innermost(id), group)) nodes.push(id);
  }
  return nodes;
}

function findGroups(graph: ModelGraph, scope: ScopeId): NameGroups {
  const { firstNode, nodeCount, path: scopePath } = graph.scopes[scope]!;
  const nodes = graph.nodes.slice(firstNode, firstNode + nodeCount);
  const separator = nodes.some((node) => node.namespace ?? node.name.includes('/')) ? '/' : '.';
  const pathOf = ({ name, namespace }: NodeView) =>
    namespace ?? name.slice(0, Math.max(0, name.lastIndexOf(separator)));

  const prefixes = new Map<string, Prefix>();
  const intern = memoize((path: string): Prefix | null => {
    let prefix: Prefix | null = null;
    for (const part of path.split(separator).filter(Boolean).slice(0, DEEPEST)) {
      const longer: string = prefix ? prefix.path + separator + part : part;
      if (!prefixes.has(longer)) {
        prefixes.set(longer, { path: longer, parent: prefix, size: 0, largestChild: 0, group: null });
      }
      prefix = prefixes.get(longer)!;
    }
    return prefix;
  });
  const prefixOfNode = nodes.map((node) => intern(pathOf(node)));
  adoptStrays(
    prefixOfNode,
    (index) => nodes[index]!.namespace === undefined && !nodes[index]!.name.includes(separator),
  );
  prefixOfNode.forEach((prefix, index) => {
    if (prefix && nodes[index]!.op !== 'Constant') prefix.size++;
  });
  for (const { parent, size } of [...prefixes.values()].reverse()) {
    if (!parent) continue;
    parent.size += size;
    parent.largestChild = Math.max(parent.largestChild, size);
  }

  // A prefix with one node, or with nothing but one group, is not worth a level of its own.
  const groups: NameGroup[] = [];
  const total = nodes.reduce((sum, { op }) => sum + Number(op !== 'Constant'), 0);
  for (const prefix of prefixes.values()) {
    const { path, size } = prefix;
    const parent = (prefix.group = prefix.parent?.group ?? null);
    if (size < 2 || size === prefix.largestChild) continue;
    const label = parent ? path.slice(parent.path.length + 1) : path;
    const key = [...scopePath, path].join('\0');
    const depth = parent ? parent.depth + 1 : 0;
    const isWrapper = size > total * WRAPPER_SHARE;
    prefix.group = { id: groups.length, key, path, label, parent, depth, size, isWrapper };
    groups.push(prefix.group);
  }
  return { groups, innermost: (node) => prefixOfNode[node - firstNode]?.group ?? null };
}

/** An exporter gives its own helper nodes no path. They join the group that the nodes before and after share. */
function adoptStrays(prefixOfNode: (Prefix | null)[], isStray: (index: number) => boolean): void {
  let lastNamed = -1;
  prefixOfNode.forEach((prefix, index) => {
    if (!prefix && isStray(index)) return;
    if (index > lastNamed + 1) {
      let [before, after] = [prefixOfNode[lastNamed] ?? null, prefix];
      while (before && after && before !== after) {
        if (before.path.length > after.path.length) before = before.parent;
        else after = after.parent;
      }
      prefixOfNode.fill(before === after ? before : null, lastNamed + 1, index);
    }
    lastNamed = index;
  });
}
