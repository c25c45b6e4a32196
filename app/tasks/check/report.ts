/** What `trtscope check --json` prints. Released: fields may be added, never changed. See docs/report.schema.json. */
import type { ModelIndex, NodeId } from '../../model/onnx/model-index.ts';
import { NO_TENSOR } from '../../model/onnx/model-index.ts';
import { reportShape } from '../../model/shapes/expr/format.ts';
import type { Shapes } from '../../model/shapes/infer.ts';
import type {
  Blocker,
  CheckResult,
  NodeReference,
  NodeStatus,
  TensorRTType,
  UncheckedReason,
  Warning,
} from './result/contract.ts';
import { FIRST_UNCHECKED, nodeStatus, tensorrtType, uncheckedReason } from './result/result.ts';

type Shared =
  | 'tensorrt'
  | 'verdict'
  | 'parse'
  | 'build'
  | 'counts'
  | 'causes'
  | 'subgraphs'
  | 'parserSubgraphs'
  | 'usedVCPluginLibraries';

export interface CheckReport extends Pick<CheckResult, Shared> {
  readonly schemaVersion: 1;
  /** The path as it was given. */
  readonly model: string;
  readonly blockers: readonly ReportedBlocker[];
  readonly warnings: readonly (Omit<Warning, 'nodes' | 'tensors'> & {
    nodes: NodeReference[];
    tensors: string[];
  })[];
  readonly unchecked: readonly {
    kind: UncheckedReason['kind'];
    text: string;
    node: NodeReference | null;
    count: number;
  }[];
  readonly renames: readonly { input: string; name: string; explanation: string }[];
  readonly nodes?: readonly ReportedNode[];
}

export interface ReportedBlocker extends Omit<
  Blocker,
  'node' | 'relatedNodes' | 'owners' | 'tensors' | 'upstream'
> {
  readonly node: NodeReference | null;
  readonly relatedNodes: readonly NodeReference[];
  readonly owners: readonly NodeReference[];
  readonly tensors: readonly string[];
  readonly upstream: { readonly node: NodeReference; readonly text: string } | null;
}

export interface ReportedNode extends NodeReference {
  readonly status: NodeStatus;
  /** Why it is unchecked. */
  readonly reason?: string;
  readonly outputs: readonly {
    readonly name: string;
    readonly tensorrt: TensorRTType | null;
    readonly dtype: string | null;
    readonly shape: readonly (number | string)[] | null;
  }[];
}

export function nodeReference({ nodes, scopes }: ModelIndex, id: NodeId): NodeReference {
  const { node, scope, index } = nodes[id]!;
  return { name: node.name, op: node.op, scope: scopes[scope]!.path, index };
}

/** With `shapes`, the report lists every node. */
export function checkReport(
  model: string,
  index: ModelIndex,
  result: CheckResult,
  shapes?: Shapes,
): CheckReport {
  const reference = (id: NodeId) => nodeReference(index, id);
  const tensorName = (id: number) => index.tensors[id]!.name;
  const counts = result.uncheckedReasons.map(() => 0);
  for (const state of result.nodeStates) if (state >= FIRST_UNCHECKED) counts[state - FIRST_UNCHECKED]!++;
  return {
    schemaVersion: 1,
    model,
    tensorrt: result.tensorrt,
    verdict: result.verdict,
    parse: result.parse,
    build: result.build,
    counts: result.counts,
    blockers: result.blockers.map((blocker) => ({
      ...blocker,
      node: blocker.node === null ? null : reference(blocker.node),
      relatedNodes: blocker.relatedNodes.map(reference),
      owners: blocker.owners.map(reference),
      tensors: blocker.tensors.map(tensorName),
      upstream: blocker.upstream && { ...blocker.upstream, node: reference(blocker.upstream.node) },
    })),
    causes: result.causes,
    warnings: result.warnings.map((each) => ({
      ...each,
      nodes: each.nodes.map(reference),
      tensors: each.tensors.map(tensorName),
    })),
    unchecked: result.uncheckedReasons.flatMap(({ kind, text, node }, at) =>
      counts[at] ? { kind, text, node: node === null ? null : reference(node), count: counts[at] } : [],
    ),
    renames: result.renames.map(({ tensor, name, explanation }) => ({
      input: tensorName(tensor),
      name,
      explanation,
    })),
    subgraphs: result.subgraphs,
    parserSubgraphs: result.parserSubgraphs,
    usedVCPluginLibraries: result.usedVCPluginLibraries,
    nodes: shapes && index.nodes.map(({ id }) => reportedNode(index, result, shapes, id)),
  };
}

function reportedNode(index: ModelIndex, result: CheckResult, shapes: Shapes, id: NodeId): ReportedNode {
  const outputs = index.nodes[id]!.outputs.map((tensor) => {
    if (tensor === NO_TENSOR) return { name: '', tensorrt: null, dtype: null, shape: null };
    const { dtype, shape } = shapes.types[tensor]!;
    return {
      name: index.tensors[tensor]!.name,
      tensorrt: tensorrtType(result, tensor),
      dtype,
      shape: shape && reportShape(shape),
    };
  });
  return {
    ...nodeReference(index, id),
    status: nodeStatus(result, id),
    reason: uncheckedReason(result, id)?.text,
    outputs,
  };
}
