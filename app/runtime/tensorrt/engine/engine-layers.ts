/** Reads `IEngineInspector`'s JSON and `IProfiler`'s times, and ties each layer to the ONNX nodes in it. */
import type { ModelIndex, NodeId } from '../../../model/onnx/model-index.ts';
import type { EngineLayer, LayerTime } from './engine.ts';

interface InspectedTensor {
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
}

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
  return layers.map((layer) => ({
    name: layer.Name,
    type: layer.LayerType ?? null,
    precision: precisionOf(layer),
    nodes: [...new Set(keysOf(layer).flatMap((key) => nodes.get(key) ?? []))],
    milliseconds: times.length ? median(times.map((run) => run.get(layer.Name) ?? 0)) : null,
  }));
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
