/** Reads `IEngineInspector`'s JSON and `IProfiler`'s times, and ties each layer to the ONNX nodes in it. */
import { MAIN_SCOPE, type ModelIndex, type NodeId } from '../../../model/onnx/model-index.ts';
import type { EngineLayer, LayerOverhead, LayerTime } from './engine.ts';

interface InspectedTensor {
  readonly Name?: string;
  readonly 'Format/Datatype'?: string;
  /** 11 splits the field above. */
  readonly Datatype?: string;
}

interface InspectedLayer {
  readonly Name: string;
  readonly LayerType?: string;
  readonly Inputs?: readonly InspectedTensor[];
  readonly Outputs?: readonly InspectedTensor[];
  readonly TacticName?: string;
  readonly Metadata?: string;
  /** Of a Reformat: `QDQ`, `CAST`, `REFORMAT` and so on. */
  readonly Origin?: string;
}

/** The name of a reformat that the builder put beside another layer, which follows. */
const ADDED_REFORMAT = /^Reformatting CopyNode for (?:In|Out)put Tensor \d+ to (.*)$/s;

/** Kernels of the graph compiler say `Half` where the others say `FP16`. */
const PRECISIONS: readonly (readonly [RegExp, string])[] = [
  [/\b(BF16|BFloat16)\b/i, 'BF16'],
  [/\b(FP16|Half)\b/i, 'FP16'],
  [/\b(FP32|Float)\b/i, 'FP32'],
  [/\bFP8/i, 'FP8'],
  [/\bFP4/i, 'FP4'],
  [/\bInt8\b/i, 'INT8'],
];

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? 0;
}

/** An engine that was built without layer details gives names alone. Without `index`, no layer has nodes. */
export function readLayers(
  json: string,
  runs: readonly (readonly LayerTime[])[] = [],
  index?: ModelIndex,
): EngineLayer[] {
  const times = runs.map((run) => {
    // A layer inside a loop is reported once per turn.
    const sums = new Map<string, number>();
    for (const { name, milliseconds } of run) sums.set(name, (sums.get(name) ?? 0) + milliseconds);
    return sums;
  });
  const inspected = parseInspector(json);
  const byName = new Map(inspected.map((layer) => [layer.Name, layer]));
  // The inspector lists the layers of every profile, and the profiler only those that ran.
  const layers = times[0] ? [...times[0].keys()].map((Name) => byName.get(Name) ?? { Name }) : inspected;
  const nodes = nodesByKey(index);
  const nodesOf = (layer: InspectedLayer) => [
    ...new Set(keysOf(layer).flatMap((key) => nodes.get(key) ?? [])),
  ];
  return layers.map((layer) => {
    const served = ADDED_REFORMAT.exec(layer.Name)?.[1];
    const own = nodesOf(served === undefined ? layer : (byName.get(served) ?? { Name: served }));
    const ops = own.map((id) => index!.nodes[id]!.node.op);
    const overhead = overheadOf(layer, ops);
    return {
      name: layer.Name,
      type: layer.LayerType ?? null,
      precision: precisionOf(layer),
      nodes: !overhead ? (served === undefined ? own : []) : own.length ? own : nodesBeside(layer, index),
      milliseconds: times.length ? median(times.map((run) => run.get(layer.Name) ?? 0)) : null,
      overhead,
    };
  });
}

/** The graph compiler has no Reformat layers. There, a kernel that holds nothing but Q, DQ and Casts is the sign. */
function overheadOf(
  { Name, LayerType, Origin }: InspectedLayer,
  ops: readonly string[],
): LayerOverhead | null {
  if (LayerType === 'NoOp' || LayerType === 'Constant') return null;
  if (ADDED_REFORMAT.test(Name)) return 'reformat';
  const quantizing = ops.filter((op) => /^(Deq|Q)uantizeLinear$/.test(op));
  const onlyQuantizes = quantizing.length > 0 && ops.every((op) => op === 'Cast' || quantizing.includes(op));
  if (Origin === 'QDQ' || onlyQuantizes) return 'unfused-qdq';
  return LayerType === 'Reformat' ? 'reformat' : null;
}

/** For a layer that names no node: the readers of the model's tensor that it reads, or the writer of the one it writes. */
function nodesBeside({ Inputs = [], Outputs = [] }: InspectedLayer, index?: ModelIndex): readonly NodeId[] {
  const find = ([first]: readonly InspectedTensor[]) =>
    index?.tensors[index.scopes[MAIN_SCOPE]!.tensorsByName.get(first?.Name ?? '') ?? -1];
  const writer = find(Outputs)?.producer ?? null;
  return writer === null ? (find(Inputs)?.readers ?? []) : [writer];
}

function parseInspector(json: string): InspectedLayer[] {
  try {
    const { Layers = [] } = JSON.parse(json) as { Layers?: (InspectedLayer | string)[] };
    return Layers.map((layer) => (typeof layer === 'string' ? { Name: layer } : layer));
  } catch {
    // The profiler's names still give each layer's time.
    return [];
  }
}

function precisionOf({ Inputs = [], Outputs = [], TacticName = '' }: InspectedLayer): string | null {
  const [precision] = [...Inputs, ...Outputs].flatMap((tensor) => {
    const format = tensor.Datatype ?? tensor['Format/Datatype'] ?? '';
    return PRECISIONS.find(([pattern]) => pattern.test(format))?.[1] ?? [];
  });
  return precision === 'FP32' && /tf32/i.test(TacticName) ? 'TF32' : (precision ?? null);
}

/** `[ONNX Layer: key | caller (function)]`, once per node. Without it, names such as `a + PWN(b, c)` tell some. */
function keysOf({ Name, Metadata }: InspectedLayer): string[] {
  if (!Metadata) return Name.replace(/ \[profile \d+\]$/, '').split(/ \+ |PWN\(|, |\)/);
  const entries = Metadata.split('[ONNX Layer: ').slice(1);
  return entries.flatMap((entry) => {
    const [key = '', ...callers] = entry.replace(/\]\p{Cc}*$/u, '').split(' | ');
    return [key, ...callers.map((caller) => caller.replace(/ \([^()]*\)$/, ''))];
  });
}

/** A key that several nodes share is left out, since nothing tells which of them is meant. */
function nodesByKey(index?: ModelIndex): Map<string, NodeId | null> {
  const nodes = new Map<string, NodeId | null>();
  for (const { id, node } of index?.nodes ?? []) {
    const key = node.name || `node_of_${node.outputs[0] ?? ''}`;
    nodes.set(key, nodes.has(key) ? null : id);
  }
  return nodes;
}
